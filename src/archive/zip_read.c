#include "archive/zip_read.h"

#include "platform/file.h"

#include <archive.h>
#include <archive_entry.h>

static bool wanted(struct archive_entry *entry, ce_strs patterns, size_t room)
{
    const char *path = archive_entry_pathname(entry);
    la_int64_t size = archive_entry_size(entry);
    if (!path || archive_entry_filetype(entry) != AE_IFREG || size < 0 || (uint64_t)size > room)
        return false;
    for (size_t i = 0; i < patterns.len; i++)
        if (ce_glob(patterns.at[i], path))
            return true;
    return false;
}

static bool read_members(ce_arena *arena, struct archive *zip, ce_strs patterns, size_t room,
                         ce_zip_members *out)
{
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(zip, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        if (!wanted(entry, patterns, room))
            continue;
        size_t size = (size_t)archive_entry_size(entry);
        char *bytes = ce_alloc(arena, size + 1);
        if (archive_read_data(zip, bytes, size) != (la_ssize_t)size)
            return false;
        room -= size;
        CE_PUSH(arena, *out,
                (ce_zip_member){ce_strdup(arena, archive_entry_pathname(entry)), bytes, size});
    }
    return status == ARCHIVE_EOF;
}

ce_error *ce_zip_read(ce_arena *arena, const char *path, ce_strs patterns, size_t limit,
                      ce_zip_members *out)
{
    *out = (ce_zip_members){0};
    const unsigned char *bytes;
    size_t size;
    CE_TRY(ce_os_map(arena, path, &bytes, &size));
    struct archive *zip = archive_read_new();
    bool whole = zip && size && archive_read_support_format_zip_seekable(zip) == ARCHIVE_OK &&
                 archive_read_open_memory(zip, bytes, size) == ARCHIVE_OK &&
                 read_members(arena, zip, patterns, limit, out);
    archive_read_free(zip);
    if (whole)
        return NULL;
    return ce_hint(ce_fail(CE_BAD_ARCHIVE, "%s is cut short, damaged or not a zip file",
                           ce_os_native_path(arena, path)),
                   "download it again");
}
