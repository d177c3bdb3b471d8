#include "archive/zip_read.h"

#include "archive/zip.h"

static bool matches(const char *path, ce_strs patterns)
{
    for (size_t i = 0; i < patterns.len; i++)
        if (ce_glob(patterns.at[i], path))
            return true;
    return false;
}

static ce_error *read_content(ce_spool *spool, const ce_zip_entry *entry, char *bytes)
{
    ce_reader *content = NULL;
    ce_error *err = ce_zip_open_entry(spool, entry, NULL, &content);
    if (!err)
        err = ce_reader_take(content, bytes, entry->size);
    /* Reading up to the end checks the CRC. */
    if (!err)
        err = ce_reader_peek(content, 1);
    if (!err && content->left)
        err = ce_fail(CE_BAD_ARCHIVE, "an entry's content is not of its stated size");
    ce_reader_close(content);
    return err;
}

static ce_error *read_members(ce_arena *arena, ce_spool *spool, ce_strs patterns, size_t room,
                              ce_zip_members *out)
{
    ce_zip_entries entries;
    CE_TRY(ce_zip_list(arena, spool, &entries));
    for (size_t i = 0; i < entries.len; i++) {
        const ce_zip_entry *entry = &entries.at[i];
        size_t size = (size_t)entry->size;
        if (entry->kind != CE_INCOMING_FILE || size > room || !matches(entry->path, patterns))
            continue;
        char *bytes = ce_alloc(arena, size + 1);
        CE_TRY(read_content(spool, entry, bytes));
        room -= size;
        CE_PUSH(arena, *out, (ce_zip_member){.path = entry->path, .bytes = bytes, .size = size});
    }
    return NULL;
}

ce_error *ce_zip_read(ce_arena *arena, const char *path, ce_strs patterns, size_t limit,
                      ce_zip_members *out)
{
    *out = (ce_zip_members){0};
    ce_file *file = NULL;
    CE_TRY(ce_os_open(&file, path, CE_OPEN_READ));
    ce_spool *spool = ce_spool_new();
    ce_spool_state state = {.complete = true};
    ce_error *err = ce_os_size(file, &state.written);
    ce_spool_start(spool, file, state);
    if (!err)
        err = read_members(arena, spool, patterns, limit, out);
    ce_spool_free(spool);
    if (err && err->code == CE_BAD_ARCHIVE)
        err = ce_hint(ce_context(err, "%s is cut short, damaged or not a zip file",
                                 ce_os_native_path(arena, path)),
                      "download it again");
    return ce_first(err, ce_os_close(file));
}
