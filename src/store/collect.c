#include "store/collect.h"

#include "base/hash.h"
#include "base/path.h"
#include "platform/work_name.h"
#include "store/entry.h"

/* Only for the report, so what cannot be seen counts as nothing. */
static int64_t size_of_tree(const char *path)
{
    ce_file_info file = ce_os_lstat(path);
    if (file.kind != CE_FILE_FOLDER)
        return file.size;
    ce_arena *scratch = ce_arena_new();
    ce_strs names = {0};
    ce_error_free(ce_os_list(scratch, path, &names));
    int64_t size = 0;
    for (size_t i = 0; i < names.len; i++)
        size += size_of_tree(ce_path(scratch, path, names.at[i]));
    ce_arena_free(scratch);
    return size;
}

void ce_sweep(ce_ctx *ctx, const char *path, ce_freed *freed)
{
    int64_t size = size_of_tree(path);
    if (ctx->dry_run) {
        freed->bytes += size;
        return;
    }
    ce_error *err = ce_remove_tree(path);
    freed->bytes += size - size_of_tree(path);
    if (!err)
        return;
    const char *cure = "run `cudaenv gc` again when no program has its files open";
    if (err->code == CE_DENIED)
        cure = "its owner must delete it, or give it to you with chown";
    ce_warn(ctx, "%s is no longer used, but stays (%s); %s", ce_os_native_path(ctx->arena, path),
            err->message, cure);
    CE_PUSH(ctx->arena, freed->stuck, path);
    ce_error_free(err);
}

/* ".KEY.new" and ".ENTRY.gone", as work names or, from the first release, as they stand. */
static bool is_debris(ce_arena *arena, const char *name)
{
    const char *start = ce_work_name_start(arena, name);
    if (ce_streq(start, CE_PROBE_NAME))
        return true;
    ce_strs pieces = ce_split_all(arena, start ? start : name, '.');
    if (pieces.len != 3 || *pieces.at[0])
        return false;
    if (ce_streq(pieces.at[2], "new"))
        return ce_is_hex(pieces.at[1], CE_KEY_DIGITS);
    return ce_streq(pieces.at[2], "gone") && ce_is_entry_name(arena, pieces.at[1]);
}

void ce_store_sweep_abandoned(ce_store *store)
{
    ce_arena *arena = store->ctx->arena;
    ce_strs names = {0};
    ce_error_free(ce_os_list(arena, store->folder, &names));
    for (size_t i = 0; i < names.len; i++)
        if (names.at[i][0] == '.' && is_debris(arena, names.at[i]) &&
            ce_work_is_abandoned(names.at[i]))
            ce_error_free(ce_remove_tree(ce_path(arena, store->folder, names.at[i])));
}

static ce_error *is_live_alias(ce_arena *arena, const char *path, ce_strs entries, bool *live)
{
    char *sha256 = NULL;
    *live = false;
    ce_error *err = ce_read_file(arena, path, CE_SHA256_DIGITS, &sha256, NULL);
    if (err && err->code != CE_BAD_INPUT)
        return err;
    bool read = ce_ok(err);
    for (size_t i = 0; read && !*live && i < entries.len; i++)
        *live = strncmp(entries.at[i], sha256, CE_KEY_DIGITS) == 0;
    return NULL;
}

static ce_error *sweep_aliases(ce_store *store, ce_strs entries, ce_freed *freed)
{
    ce_arena *arena = store->ctx->arena;
    const char *folder = ce_path(arena, store->folder, CE_ALIASES_FOLDER);
    ce_strs names = {0};
    CE_TRY(ce_list_if_present(arena, folder, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *path = ce_path(arena, folder, names.at[i]);
        const char *key = ce_strndup(arena, names.at[i], strcspn(names.at[i], "."));
        const char *ending = names.at[i] + strlen(key);
        bool live = false;
        if (!ce_is_hex(key, CE_KEY_DIGITS) || (*ending && !ce_starts_with(ending, ".new-"))) {
            CE_PUSH(arena, freed->foreign, path);
            continue;
        }
        if (store->ctx->dry_run)
            continue;
        CE_TRY(*ending ? NULL : is_live_alias(arena, path, entries, &live));
        CE_TRY(live ? NULL : ce_os_remove(path));
    }
    if (!store->ctx->dry_run)
        ce_error_free(ce_os_rmdir(folder));
    return NULL;
}

static ce_error *is_kept_archive(const ce_store *store, const char *folder, bool *kept)
{
    ce_arena *arena = store->ctx->arena;
    ce_strs files = {0};
    CE_TRY(store->keep_archives ? ce_os_list(arena, folder, &files) : NULL);
    *kept = files.len == 1 && !ce_ends_with(files.at[0], ".part");
    return NULL;
}

static ce_error *sweep_downloads(ce_store *store, ce_freed *freed)
{
    ce_arena *arena = store->ctx->arena;
    ce_strs names = {0};
    CE_TRY(ce_list_if_present(arena, store->downloads, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.at[i], *folder = ce_path(arena, store->downloads, name);
        bool is_archive = ce_is_hex(name, CE_KEY_DIGITS), kept = false;
        bool is_work = ce_work_name_start(arena, name) || ce_ends_with(name, CE_CLIENT_ENDING);
        if (!(is_archive || is_work) || ce_os_lstat(folder).kind != CE_FILE_FOLDER) {
            CE_PUSH(arena, freed->foreign, folder);
            continue;
        }
        CE_TRY(is_archive ? is_kept_archive(store, folder, &kept) : NULL);
        if (!kept)
            ce_sweep(store->ctx, folder, freed);
    }
    return NULL;
}

/* Archives are locked only by those who share the store's lock, so nobody holds these. */
static ce_error *sweep_locks(ce_store *store)
{
    static const char start[] = "archive-";
    ce_arena *arena = store->ctx->arena;
    ce_strs names = {0};
    CE_TRY(ce_os_list(arena, store->locks, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *name = ce_replace(arena, names.at[i], CE_HOLDERS_ENDING, "");
        if (ce_starts_with(name, start) && ce_is_hex(name + strlen(start), CE_KEY_DIGITS))
            ce_error_free(ce_remove_tree(ce_path(arena, store->locks, names.at[i])));
    }
    return NULL;
}

ce_error *ce_store_collect(ce_store *store, ce_strs used, const ce_strs *only, ce_freed *freed)
{
    ce_arena *arena = store->ctx->arena;
    ce_strs names = {0}, remaining = {0};
    CE_TRY(ce_list_if_present(arena, store->folder, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.at[i], *path = ce_path(arena, store->folder, name);
        if (is_debris(arena, name)) {
            ce_sweep(store->ctx, path, freed);
        } else if (!ce_is_entry_name(arena, name)) {
            if (!ce_streq(name, CE_ALIASES_FOLDER))
                CE_PUSH(arena, freed->foreign, path);
        } else if (ce_strs_has(used, name) || (only && !ce_strs_has(*only, name))) {
            CE_PUSH(arena, remaining, name);
        } else {
            CE_TRY(store->ctx->dry_run ? NULL : ce_entry_withdraw(arena, store, name, &path));
            ce_sweep(store->ctx, path, freed);
            freed->entries++;
        }
    }
    CE_TRY(sweep_aliases(store, remaining, freed));
    if (only)
        return NULL;
    CE_TRY(store->ctx->dry_run ? NULL : sweep_locks(store));
    return sweep_downloads(store, freed);
}
