/* File operations that need nothing but the platform's primitives. */
#include "base/path.h"
#include "base/text.h"
#include "platform/os.h"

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

ce_error *ce_check_visible(const char *path)
{
    if (ce_os_stat(path).kind != CE_FILE_NONE)
        return NULL;
    ce_file *file = NULL;
    ce_error *err = ce_os_open(&file, path, CE_OPEN_READ);
    if (err && err->code == CE_DENIED)
        return ce_hint(err, "ask its owner to let you enter every folder on that path");
    ce_error_free(ce_first(err, ce_os_close(file)));
    return NULL;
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
    if (!err || !ce_is_folder(path))
        return err;
    ce_error_free(err);
    return NULL;
}

ce_error *ce_remove_tree(const char *path)
{
    ce_file_kind kind = ce_os_lstat(path).kind;
    if (kind != CE_FILE_FOLDER)
        return kind == CE_FILE_NONE ? NULL : ce_os_remove(path);
    ce_arena *scratch = ce_arena_new();
    ce_strs names = {0};
    ce_error *err = ce_os_list(scratch, path, &names);
    for (size_t i = 0; i < names.len; i++)
        err = ce_first(err, ce_remove_tree(ce_path(scratch, path, names.at[i])));
    ce_arena_free(scratch);
    return err ? err : ce_os_rmdir(path);
}

static char *unique_name(ce_arena *arena, const char *start, int attempt)
{
    return ce_format(arena, "%s%llx-%llx", start, (unsigned long long)ce_os_pid(),
                     (unsigned long long)ce_os_now_ms() % 0x100000 + (unsigned)attempt);
}

ce_error *ce_make_temp_folder(ce_arena *arena, const char *parent, const char *stem, char **out)
{
    CE_TRY(ce_make_folders(parent));
    for (int attempt = 0;; attempt++) {
        *out = unique_name(arena, ce_path(arena, parent, stem), attempt);
        ce_error *err = ce_os_mkdir(*out);
        if (!err || err->code != CE_EXISTS || attempt == 1000)
            return err;
        ce_error_free(err);
    }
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

ce_error *ce_read_text(ce_arena *arena, const char *path, size_t limit, char **text)
{
    size_t size = 0;
    CE_TRY(ce_read_file(arena, path, limit, text, &size));
    ce_error *err = decode_file(arena, *text, size, text);
    if (err && !err->hint)
        ce_hint(err, "save it as UTF-8");
    return err ? ce_context(err, "%s", ce_os_native_path(arena, path)) : NULL;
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
    const char *staged = unique_name(scratch, ce_format(scratch, "%s.new-", path), 0);
    ce_error *err = write_file(staged, bytes, size, true);
    if (!err)
        err = ce_os_rename(staged, path);
    if (err)
        ce_error_free(ce_os_remove(staged));
    ce_arena_free(scratch);
    return err;
}
