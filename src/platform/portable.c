/* File operations that need nothing but the platform's primitives. */
#include "base/path.h"
#include "base/text.h"
#include "platform/os.h"
#include "platform/work_name.h"

bool ce_exists(const char *path)
{
    return ce_os_lstat(path).kind != CE_FILE_NONE;
}

bool ce_is_file(const char *path)
{
    return ce_os_stat(path).kind == CE_FILE_REGULAR;
}

bool ce_is_folder(const char *path)
{
    return ce_os_stat(path).kind == CE_FILE_FOLDER;
}

ce_file_info ce_os_stat(const char *path)
{
    ce_file_info info;
    ce_error_free(ce_os_examine(path, true, &info));
    return info;
}

ce_file_info ce_os_lstat(const char *path)
{
    ce_file_info info;
    ce_error_free(ce_os_examine(path, false, &info));
    return info;
}

ce_error *ce_check_visible(const char *path)
{
    ce_error *err = ce_os_examine(path, true, &(ce_file_info){0});
    if (err && err->code == CE_DENIED)
        ce_hint(err, "ask its owner to let you enter every folder on that path");
    return err;
}

const char *ce_nearest_existing(ce_arena *arena, const char *path)
{
    while (!ce_exists(path) && strlen(ce_path_parent(arena, path)) < strlen(path))
        path = ce_path_parent(arena, path);
    return path;
}

ce_error *ce_check_no_broken_link(const char *path)
{
    ce_arena *scratch = ce_arena_new();
    const char *link = ce_nearest_existing(scratch, path);
    char *target = NULL;
    ce_error *err = NULL;
    if (ce_os_lstat(link).kind == CE_FILE_LINK && ce_os_stat(link).kind == CE_FILE_NONE)
        err = ce_hint(ce_fail(CE_IO, "%s is a link to %s, which is not there",
                              ce_os_native_path(scratch, link),
                              ce_ok(ce_os_readlink(scratch, link, &target)) ? target : "a folder"),
                      "mount or restore that folder, or delete the link");
    ce_arena_free(scratch);
    return err;
}

ce_error *ce_list_if_present(ce_arena *arena, const char *folder, ce_strs *names)
{
    ce_error *err = ce_os_list(arena, folder, names);
    if (!err || err->code != CE_NOT_FOUND)
        return err;
    ce_error_free(err);
    return ce_check_no_broken_link(folder);
}

ce_error *ce_make_folders(const char *path)
{
    ce_error *err = ce_os_mkdir(path);
    if (err && err->code == CE_NOT_FOUND) {
        ce_arena *scratch = ce_arena_new();
        const char *parent = ce_path_parent(scratch, path);
        if (!ce_streq(parent, path)) {
            ce_error_free(err);
            err = ce_make_folders(parent);
            if (!err)
                err = ce_os_mkdir(path);
        }
        ce_arena_free(scratch);
    }
    if (!err || ce_is_folder(path)) {
        ce_error_free(err);
        return NULL;
    }
    /* Something has that name, so say why it is no folder. */
    if (err->code == CE_EXISTS)
        return ce_first(ce_first(ce_check_visible(path), ce_check_no_broken_link(path)), err);
    return err;
}

ce_error *ce_remove_tree(const char *path)
{
    enum { OWNER_MAY_ALL = 0700 };
    ce_file_info info;
    CE_TRY(ce_os_examine(path, false, &info));
    if (info.kind != CE_FILE_FOLDER)
        return info.kind == CE_FILE_NONE ? NULL : ce_os_remove(path);
    if ((info.mode & OWNER_MAY_ALL) != OWNER_MAY_ALL)
        CE_TRY(ce_os_chmod(path, info.mode | OWNER_MAY_ALL));
    ce_arena *scratch = ce_arena_new();
    ce_strs names = {0};
    ce_error *err = ce_os_list(scratch, path, &names);
    for (size_t i = 0; i < names.len; i++)
        err = ce_first(err, ce_remove_tree(ce_path(scratch, path, names.at[i])));
    ce_arena_free(scratch);
    return err ? err : ce_os_rmdir(path);
}

ce_error *ce_make_temp_folder(ce_arena *arena, const char *parent, const char *stem, char **out)
{
    CE_TRY(ce_make_folders(parent));
    *out = ce_work_name(arena, ce_path(arena, parent, stem));
    return ce_os_mkdir(*out);
}

ce_error *ce_read_file(ce_arena *arena, const char *path, size_t limit, char **bytes, size_t *size)
{
    ce_file *file = NULL;
    ce_buf content = {.arena = arena};
    char chunk[16 * 1024];
    size_t got = sizeof chunk;
    ce_error *err = ce_os_open(&file, path, CE_OPEN_READ);
    int64_t expected = 0;
    if (!err && ce_ok(ce_os_size(file, &expected)) && (uint64_t)expected <= limit)
        ce_buf_reserve(&content, (size_t)expected);
    while (!err && got == sizeof chunk) {
        err = ce_os_read(file, chunk, sizeof chunk, &got);
        if (!err && content.len + got > limit)
            err = ce_hint(ce_fail(CE_BAD_INPUT, "%s is larger than the limit of %s", path,
                                  ce_human_size(arena, (int64_t)limit)),
                          "check that this is the file you meant");
        if (!err)
            ce_buf_add_bytes(&content, chunk, got);
    }
    *bytes = ce_buf_text(&content);
    if (size)
        *size = content.len;
    return ce_first(err, ce_os_close(file));
}

ce_encoding ce_declared_encoding(const void *bytes, size_t size)
{
    if (size >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0)
        return CE_UTF16_LE;
    if (size >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0)
        return CE_UTF16_BE;
    return CE_UTF8;
}

static ce_error *decode_file(ce_arena *arena, const char *bytes, size_t size, char **text)
{
    ce_encoding encoding = ce_declared_encoding(bytes, size);
    if (encoding != CE_UTF8) {
        ce_buf converted = {.arena = arena};
        CE_TRY(ce_os_to_utf8(encoding, bytes, size, &converted));
        bytes = ce_buf_text(&converted);
        size = converted.len;
    }
    if (memchr(bytes, '\0', size))
        return ce_fail(CE_BAD_INPUT,
                       "it holds NUL bytes, so it is not text, or is UTF-16 without a "
                       "byte-order mark");
    *text = ce_text_decode(arena, bytes, size);
    return NULL;
}

ce_error *ce_decode_text(ce_arena *arena, const char *path, const char *bytes, size_t size,
                         char **text)
{
    ce_error *err = decode_file(arena, bytes, size, text);
    if (err && !err->hint)
        ce_hint(err, "save it as UTF-8");
    return err ? ce_context(err, "%s", ce_os_native_path(arena, path)) : NULL;
}

ce_error *ce_read_text(ce_arena *arena, const char *path, size_t limit, char **text)
{
    size_t size = 0;
    CE_TRY(ce_read_file(arena, path, limit, text, &size));
    return ce_decode_text(arena, path, *text, size, text);
}

static ce_error *write_file(const char *path, const void *bytes, size_t size, bool sync)
{
    ce_file *file = NULL;
    ce_error *err = ce_os_open(&file, path, CE_OPEN_NEW);
    if (!err)
        err = ce_os_write(file, bytes, size);
    if (!err && sync)
        err = ce_os_sync(file);
    return ce_first(err, ce_os_close(file));
}

ce_error *ce_write_file(const char *path, const void *bytes, size_t size)
{
    return write_file(path, bytes, size, false);
}

ce_error *ce_replace_file(const char *path, const void *bytes, size_t size)
{
    ce_arena *scratch = ce_arena_new();
    const char *staged = ce_work_name(scratch, ce_format(scratch, "%s.new-", path));
    ce_error *err = write_file(staged, bytes, size, true);
    if (!err)
        err = ce_os_rename(staged, path);
    if (err)
        ce_error_free(ce_os_remove(staged));
    else
        err = ce_os_sync_paths(CE_STRS(scratch, ce_path_parent(scratch, path)));
    ce_arena_free(scratch);
    return err;
}
