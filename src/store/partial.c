#include "store/partial.h"

#include "platform/os.h"

#include <stdio.h>

/* A line for each extent, with its start and its end, stands between these. The list is overwritten
 * in place, so the rest of a longer one may follow. */
static const char first_line[] = "cudaenv-ranges 1", last_line[] = "end";
enum { LINE_SIZE = 48, LIST_SIZE = (CE_EXTENT_LIMIT + 2) * LINE_SIZE };

static bool parse_list(ce_arena *arena, const char *text, int64_t file_size, ce_extents *out)
{
    ce_strs lines = ce_split(arena, text, "\n");
    if (!lines.len || !ce_streq(lines.at[0], first_line))
        return false;
    for (size_t i = 1; i < lines.len; i++) {
        if (ce_streq(lines.at[i], last_line))
            return true;
        ce_strs cells = ce_split(arena, lines.at[i], " ");
        ce_extent extent;
        if (cells.len != 2 || !ce_parse_count(cells.at[0], &extent.start) ||
            !ce_parse_count(cells.at[1], &extent.end) || extent.end > file_size)
            return false;
        ce_extents_add(out, extent);
    }
    return false;
}

static ce_error *save_list(ce_partial *partial)
{
    if (!partial->list)
        CE_TRY(ce_os_open(&partial->list, partial->list_path, CE_OPEN_UPDATE));
    char text[LIST_SIZE];
    size_t size = (size_t)snprintf(text, sizeof text, "%s\n", first_line);
    for (size_t i = 0; i < partial->held.len; i++)
        size += (size_t)snprintf(text + size, sizeof text - size, "%lld %lld\n",
                                 (long long)partial->held.at[i].start,
                                 (long long)partial->held.at[i].end);
    size += (size_t)snprintf(text + size, sizeof text - size, "%s\n", last_line);
    return ce_os_write_at(partial->list, 0, text, size);
}

static int64_t end_of(const ce_extents *extents)
{
    return extents->len ? extents->at[extents->len - 1].end : 0;
}

ce_error *ce_partial_open(ce_arena *arena, const char *path, bool resume, ce_partial *out)
{
    *out = (ce_partial){.list_path = ce_format(arena, "%s.ranges", path)};
    int64_t size = 0;
    CE_TRY(ce_os_open(&out->file, path, CE_OPEN_UPDATE));
    CE_TRY(ce_os_size(out->file, &size));
    char *text = NULL;
    ce_error *err = ce_read_file(arena, out->list_path, LIST_SIZE, &text, NULL);
    if (err && err->code != CE_NOT_FOUND && err->code != CE_BAD_INPUT)
        return ce_hint(err, "run the same command again, and the download starts afresh");
    bool listed = !err || err->code != CE_NOT_FOUND, readable = ce_ok(err);
    /* A list that is damaged or of a newer format only costs the bytes that it stood for. */
    if (resume && !listed)
        ce_extents_add(&out->held, (ce_extent){.start = 0, .end = size});
    else if (resume && (!readable || !parse_list(arena, text, size, &out->held)))
        out->held.len = 0;
    if (size > end_of(&out->held))
        CE_TRY(ce_os_truncate(out->file, end_of(&out->held)));
    return listed ? save_list(out) : NULL;
}

/* The list is there before the first hole, and names only bytes that have been written, so a kill
 * at any moment leaves it true. After a power cut, the hash decides. */
ce_error *ce_partial_write(ce_partial *partial, int64_t offset, const void *bytes, size_t size)
{
    if (!partial->list && offset > ce_extents_prefix(&partial->held))
        CE_TRY(save_list(partial));
    CE_TRY(ce_os_write_at(partial->file, offset, bytes, size));
    ce_extents_add(&partial->held, (ce_extent){.start = offset, .end = offset + (int64_t)size});
    return partial->list ? save_list(partial) : NULL;
}

ce_error *ce_partial_close(ce_partial *partial)
{
    int64_t size = -1;
    ce_error *err = partial->list ? ce_os_size(partial->file, &size) : NULL;
    err = ce_first(err, ce_os_close(partial->file));
    err = ce_first(err, ce_os_close(partial->list));
    if (!err && size == ce_extents_prefix(&partial->held))
        err = ce_os_remove(partial->list_path);
    return err;
}
