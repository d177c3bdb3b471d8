#include "doctor/explain/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MOST_STEPS = 200000, MESSAGE_SIZE = 128 };

struct ce_regex {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    PCRE2_SPTR names; /* each entry is a group's number in two bytes, then its name */
    uint32_t name_count, name_size;
};

static void release(void *object)
{
    ce_regex *regex = object;
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
}

ce_error *ce_regex_compile(ce_arena *arena, const char *pattern, ce_regex **out)
{
    ce_regex *regex = CE_NEW(arena, ce_regex);
    int status = 0;
    PCRE2_SIZE offset = 0;
    regex->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_DUPNAMES, &status,
                                &offset, NULL);
    if (!regex->code) {
        PCRE2_UCHAR message[MESSAGE_SIZE];
        pcre2_get_error_message(status, message, sizeof message);
        return ce_fail(CE_BAD_INPUT, "%s in the pattern %s", (const char *)message, pattern);
    }
    ce_arena_defer(arena, release, regex);
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        return ce_fail(CE_FAILED, "out of memory");
    pcre2_set_match_limit(regex->limits, MOST_STEPS);
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE); /* where it fails, PCRE2 interprets */
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, (void *)&regex->names);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &regex->name_count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &regex->name_size);
    *out = regex;
    return NULL;
}

bool ce_regex_find(ce_regex *regex, const char *text, ce_range within, ce_range *match)
{
    if (pcre2_match(regex->code, (PCRE2_SPTR)text, within.end, within.start, PCRE2_NOTEMPTY,
                    regex->match, regex->limits) <= 0)
        return false;
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);
    *match = (ce_range){.start = offsets[0], .end = offsets[1]};
    return true;
}

size_t ce_regex_group_count(const ce_regex *regex)
{
    return regex->name_count;
}

bool ce_regex_group(const ce_regex *regex, size_t index, const char **name, ce_range *range)
{
    PCRE2_SPTR entry = regex->names + index * regex->name_size;
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);
    size_t number = (size_t)entry[0] << 8 | entry[1];
    *name = (const char *)entry + 2;
    *range = (ce_range){.start = offsets[2 * number], .end = offsets[2 * number + 1]};
    return range->start != PCRE2_UNSET && range->end > range->start;
}
