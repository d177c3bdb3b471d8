#include "source/installed_wheel.h"

#include "base/path.h"
#include "config/command_word.h"
#include "store/borrow.h"

enum { LARGEST_RECORD = 8 * 1024 * 1024, BASE64_BITS = 6, HEX_BITS = 4 };

/* RECORD has its hashes in URL-safe base64. NULL for another kind of hash, or none. */
static const char *hex_of(ce_arena *arena, const char *field)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    if (!ce_starts_with(field, "sha256="))
        return NULL;
    ce_buf hex = {.arena = arena};
    unsigned value = 0;
    int bits = 0;
    for (const char *c = field + strlen("sha256="); *c && strchr(digits, *c); c++) {
        value = value << BASE64_BITS | (unsigned)(strchr(digits, *c) - digits);
        for (bits += BASE64_BITS; bits >= HEX_BITS; bits -= HEX_BITS)
            ce_buf_format(&hex, "%x", value >> (bits - HEX_BITS) & 0xFU);
    }
    return ce_buf_text(&hex);
}

/* A row is PATH,HASH,SIZE. What the installer added itself was never in the wheel: compiled
 * modules, and launchers outside site-packages. */
static ce_error *read_record(ce_arena *arena, const char *info, ce_lent_files *out)
{
    *out = (ce_lent_files){0};
    char *text = NULL;
    CE_TRY(ce_read_text(arena, ce_path(arena, info, "RECORD"), LARGEST_RECORD, &text));
    ce_strs lines = ce_split(arena, text, "\n");
    for (size_t i = 0; i < lines.len; i++) {
        ce_strs cells = ce_split_all(arena, lines.at[i], ',');
        if (cells.len != 3)
            return ce_fail(CE_BAD_INPUT, "its RECORD is not understood");
        ce_lent_file file = {.path = cells.at[0], .sha256 = hex_of(arena, cells.at[1])};
        if (!ce_parse_count(cells.at[2], &file.size))
            file.size = -1;
        if (ce_path_is_contained(file.path) && !ce_ends_with(file.path, ".pyc"))
            CE_PUSH(arena, *out, file);
    }
    return out->len ? NULL : ce_fail(CE_BAD_INPUT, "its RECORD lists no files");
}

static ce_error *check_sizes(ce_arena *arena, const char *site, ce_lent_files files)
{
    for (size_t i = 0; i < files.len; i++) {
        const ce_lent_file *file = &files.at[i];
        /* NVIDIA's wheels share this one, so removing any of them takes it away. */
        if (ce_streq(ce_path_name(file->path), "__init__.py"))
            continue;
        ce_file_info info = ce_os_stat(ce_path(arena, site, file->path));
        if (info.kind != CE_FILE_REGULAR)
            return ce_fail(CE_NOT_FOUND, "%s is missing", file->path);
        if (file->size >= 0 && info.size != file->size)
            return ce_fail(CE_WRONG_HASH, "%s has been changed", file->path);
    }
    return NULL;
}

const char *ce_installed_wheel_fault(ce_arena *arena, const char *info)
{
    ce_lent_files files;
    ce_error *err = read_record(arena, info, &files);
    if (!err)
        err = check_sizes(arena, ce_path_parent(arena, info), files);
    const char *fault = err ? ce_strdup(arena, err->message) : NULL;
    ce_error_free(err);
    return fault;
}

static ce_error *borrow(ce_arena *arena, ce_store *store, const char *info, ce_item *item)
{
    ce_lent_files files;
    CE_TRY(read_record(arena, info, &files));
    return ce_store_borrow(store, item, ce_path_parent(arena, info), files);
}

ce_error *ce_take_installed_wheel(const ce_fetcher *fetcher, const ce_artifact *artifact,
                                  ce_item *item)
{
    ce_ctx *ctx = fetcher->ctx;
    ce_store *store = fetcher->store;
    CE_TRY(ce_store_look_up(store, item));
    if (!item->entry)
        CE_TRY(ce_store_find_borrowed(store, item));
    ce_error *err = item->entry ? NULL : borrow(ctx->arena, store, artifact->installed, item);
    if (!err || err->code == CE_INTERRUPTED || err->code == CE_NO_SPACE)
        return err;
    const char *site = ce_path_parent(ctx->arena, artifact->installed);
    err =
        ce_context(err, "cannot take %s from %s", item->label, ce_os_native_path(ctx->arena, site));
    bool allowed = ce_routes_allow(ctx->arena, fetcher->routes, ce_source_of(artifact), NULL);
    if (!artifact->sha256 || !allowed)
        return ce_hint(err,
                       "%s, so it is not downloaded; put it back with "
                       "`%s --no-deps --force-reinstall %s==%s`",
                       allowed ? "no hash is known for that wheel" : "`sources` leaves out wheels",
                       ce_pip_install_words_at(ctx->arena, site), artifact->name,
                       artifact->version);
    ce_warn(ctx, "%s; the wheel is downloaded instead", err->message);
    ce_error_free(err);
    return NULL;
}
