/* Environment markers: the condition after a requirement's semicolon. */
#include "base/version.h"
#include "machine/machine.h"
#include "requirement/requirement.h"
#include "requirement/specifier.h"

enum { DEEPEST_NESTING = 32 };

typedef struct {
    ce_arena *arena;
    const ce_marker_facts *facts;
    const char *at;
    int depth;
    bool bad;
} reader;

typedef struct {
    const char *text; /* NULL when unknown */
    bool is_extra;
} operand;

static bool take(reader *r, const char *token)
{
    r->at += strspn(r->at, " \t");
    if (!ce_starts_with_case(r->at, token))
        return false;
    r->at += strlen(token);
    return true;
}

static const char *variable(const reader *r, const char *name)
{
    const char *python = r->facts->python, *platform = r->facts->platform;
    bool windows = platform && ce_platform_is_windows(platform);
    if (ce_streq(name, "python-version"))
        return python ? ce_version_head(r->arena, python, 2) : NULL;
    if (ce_streq(name, "python-full-version") || ce_streq(name, "implementation-version"))
        return python;
    if (ce_streq(name, "implementation-name") || ce_ends_with(name, "python-implementation"))
        return "cpython";
    if (!platform)
        return NULL;
    if (ce_streq(name, "sys-platform"))
        return windows ? "win32" : "linux";
    if (ce_streq(name, "platform-system"))
        return windows ? "windows" : "linux";
    if (ce_streq(name, "os-name"))
        return windows ? "nt" : "posix";
    if (ce_streq(name, "platform-machine"))
        return windows ? "amd64" : ce_wheel_processor(platform);
    return NULL;
}

static operand read_operand(reader *r)
{
    r->at += strspn(r->at, " \t");
    const char *start = r->at;
    if (*start == '"' || *start == '\'') {
        const char *end = strchr(start + 1, *start);
        r->bad |= !end;
        r->at = end ? end + 1 : start;
        size_t length = end ? (size_t)(end - start - 1) : 0;
        return (operand){.text = ce_lower(r->arena, ce_strndup(r->arena, start + 1, length))};
    }
    while (ce_is_alpha(*r->at) || *r->at == '_' || *r->at == '.')
        r->at++;
    r->bad |= r->at == start;
    const char *name =
        ce_package_name(r->arena, ce_strndup(r->arena, start, (size_t)(r->at - start)));
    return (operand){.text = variable(r, name), .is_extra = ce_streq(name, "extra")};
}

static bool read_comparison(reader *r)
{
    static const char *const signs[] = {"===", "==", "!=", "<=", ">=", "~=", "<", ">", "in", "not"};
    operand left = read_operand(r);
    size_t i = 0;
    while (i < CE_COUNT(signs) && !take(r, signs[i]))
        i++;
    const char *sign = i < CE_COUNT(signs) ? signs[i] : NULL;
    r->bad |= !sign || (ce_streq(sign, "not") && !take(r, "in"));
    operand right = read_operand(r);
    if (r->bad)
        return false;
    bool negated = ce_streq(sign, "!=") || ce_streq(sign, "not");
    const char *named = left.is_extra ? right.text : right.is_extra ? left.text : NULL;
    if (named)
        return ce_strs_has(r->facts->extras, ce_package_name(r->arena, named)) != negated;
    if (!left.text || !right.text)
        return true;
    if (ce_streq(sign, "in") || ce_streq(sign, "not"))
        return (strstr(right.text, left.text) != NULL) != negated;
    const char *specifier = ce_format(r->arena, "%s%s", sign, right.text);
    if (ce_py_version_valid(left.text) && ce_specifier_valid(specifier))
        return ce_specifiers_allow(CE_STRS(r->arena, specifier), left.text);
    return ce_streq(left.text, right.text) != negated;
}

static bool read_alternatives(reader *r);

static bool read_term(reader *r)
{
    if (!take(r, "("))
        return read_comparison(r);
    r->bad |= ++r->depth > DEEPEST_NESTING;
    bool holds = !r->bad && read_alternatives(r);
    r->depth--;
    r->bad |= !take(r, ")");
    return holds;
}

static bool read_alternatives(reader *r)
{
    bool any = false;
    do {
        bool all = read_term(r);
        while (!r->bad && take(r, "and"))
            all = read_term(r) && all;
        any = any || all;
    } while (!r->bad && take(r, "or"));
    return any;
}

ce_error *ce_marker_holds(ce_arena *arena, const char *marker, const ce_marker_facts *facts,
                          bool *holds)
{
    *holds = true;
    if (ce_is_empty(marker))
        return NULL;
    reader r = {.arena = arena, .facts = facts, .at = marker};
    *holds = read_alternatives(&r);
    if (!r.bad && !r.at[strspn(r.at, " \t")])
        return NULL;
    return ce_hint(ce_fail(CE_BAD_INPUT, "\"%.100s\" is not a marker", marker),
                   "write it as pip takes it, such as python_version < \"3.9\"");
}
