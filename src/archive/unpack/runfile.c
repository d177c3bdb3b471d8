/* makeself runfiles: a shell script, which is read and never run, and then tar streams. */
#include "archive/unpack/unpack.h"

#include <stdlib.h>

enum { LONGEST_SCRIPT = 1024 * 1024, MAX_PAYLOADS = 64 };

typedef struct {
    int64_t lines;
    ce_strs sizes; /* empty when the payload runs to the end */
} script;

bool ce_is_runfile(const ce_reader *input)
{
    char head[CE_HEAD_SIZE + 1] = {0};
    if (!ce_reader_starts_with(input, "#!", 2))
        return false;
    memcpy(head, input->at, CE_MIN(input->left, CE_HEAD_SIZE));
    return strstr(head, "Makeself") || strstr(head, "makeself");
}

static int64_t number_after(const char *line, const char *start)
{
    if (!line || !ce_starts_with(line, start) || !ce_is_digit(line[strlen(start)]))
        return 0;
    return strtoll(line + strlen(start), NULL, 10);
}

/* How many lines the script has, if this line says so. Each era of makeself has its own way. */
static int64_t stated_length(const char *line)
{
    if (ce_starts_with(line, "offset="))
        return number_after(strstr(line, "head -n "), "head -n ");
    int64_t first_of_payload = number_after(line, "skip=");
    return first_of_payload ? first_of_payload - 1 : number_after(line, "skip=\"");
}

/* Leaves the input at the first payload. */
static ce_error *read_script(ce_arena *scratch, ce_reader *input, script *out)
{
    CE_TRY(ce_reader_peek(input, LONGEST_SCRIPT));
    const char *start = (const char *)input->at, *at = start;
    const char *end = start + CE_MIN(input->left, LONGEST_SCRIPT);
    for (int64_t seen = 0; !out->lines || seen < out->lines; seen++) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        if (!line_end && input->ended)
            return ce_cut_short();
        if (!line_end)
            return ce_fail(CE_BAD_ARCHIVE, "its makeself header does not say where it ends");
        const char *line = ce_trim(scratch, ce_strndup(scratch, at, (size_t)(line_end - at)));
        if (!out->lines)
            out->lines = stated_length(line);
        if (!out->sizes.len && ce_starts_with(line, "filesizes="))
            out->sizes = ce_split(scratch, line + strlen("filesizes="), "\" ");
        at = line_end + 1;
    }
    ce_reader_drop(input, (size_t)(at - start));
    return NULL;
}

static ce_error *unpack_payloads(ce_unpacker u, ce_reader *input, ce_strs sizes)
{
    if (!sizes.len)
        return ce_unpack_tar(u, input);
    for (size_t i = 0; i < sizes.len; i++) {
        int64_t size = 0;
        if (i == MAX_PAYLOADS || !ce_parse_count(sizes.at[i], &size))
            return ce_fail(CE_BAD_ARCHIVE, "its makeself header has no usable sizes");
        ce_reader *payload = ce_reader_slice(input, size);
        ce_error *err = ce_unpack_tar(u, payload);
        while (!err && !payload->ended) {
            ce_reader_drop(payload, payload->left);
            err = ce_reader_peek(payload, 1);
        }
        ce_reader_close(payload);
        CE_TRY(err);
    }
    return NULL;
}

ce_error *ce_unpack_runfile(ce_unpacker u, ce_reader *input)
{
    if (!ce_is_runfile(input))
        return ce_fail(CE_BAD_ARCHIVE, "it is a script, but not an installer made by makeself");
    ce_arena *scratch = ce_arena_new();
    script header = {0};
    u.rules = CE_RULES_SYSTEM;
    u.depth++;
    ce_error *err = read_script(scratch, input, &header);
    if (!err)
        err = unpack_payloads(u, input, header.sizes);
    ce_arena_free(scratch);
    return err;
}
