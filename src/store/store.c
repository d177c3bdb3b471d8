/* The store's lock, looking things up, and collecting what is unused. fetch.c fills it. */
#include "base/hash.h"
#include "base/path.h"
#include "store/entry.h"

static ce_store describe(ce_ctx *ctx)
{
    const char *site = ce_setting_value(ctx, CE_SETTING_SITE_HOME);
    return (ce_store){.ctx = ctx,
                      .folder = ce_home_path(ctx, "store"),
                      .downloads = ce_home_path(ctx, "downloads"),
                      .locks = ce_home_path(ctx, "locks"),
                      .site_folder = site ? ce_path(ctx->arena, site, "store") : NULL,
                      .keep_archives =
                          ce_streq(ce_setting_value(ctx, CE_SETTING_KEEP_ARCHIVES), "on")};
}

ce_error *ce_store_open(ce_ctx *ctx, ce_lock_mode mode, ce_store **out)
{
    *out = NULL;
    ce_store *store = CE_NEW(ctx->arena, ce_store);
    *store = describe(ctx);
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(store->locks));
    CE_TRY(ce_make_folders(store->folder));
    const char *path = ce_path(ctx->arena, store->locks, "store");
    ce_error *err = ce_os_lock(&store->lock, path, mode, false);
    if (err && err->code == CE_BUSY) {
        ce_error_free(err);
        ce_note(ctx, "Waiting for another cudaenv that is using the store");
        err = ce_os_lock(&store->lock, path, mode, true);
    }
    *out = err ? NULL : store;
    return err;
}

void ce_store_close(ce_store *store)
{
    if (!store)
        return;
    ce_os_unlock(store->lock);
    store->lock = NULL;
}

ce_error *ce_store_lock_archive(ce_arena *arena, const ce_store *store, const char *key, bool wait,
                                ce_file_lock **out)
{
    return ce_os_lock(out, ce_format(arena, "%s/archive-%s", store->locks, key), CE_LOCK_ALONE,
                      wait);
}

ce_error *ce_store_lock_client(ce_store *store, const char *source, ce_file_lock **out)
{
    if (ce_ok(ce_store_lock_archive(store->ctx->arena, store, source, false, out)))
        return NULL;
    ce_note(store->ctx, "Waiting for another cudaenv that is downloading %s packages", source);
    return ce_store_lock_archive(store->ctx->arena, store, source, true, out);
}

void ce_store_find(ce_ctx *ctx, ce_item *item)
{
    ce_store store = describe(ctx);
    item->entry = ce_entry_find(ctx->arena, &store, item);
}

bool ce_store_seems_to_have(ce_ctx *ctx, const ce_item *item)
{
    ce_store store = describe(ctx);
    ce_arena *scratch = ce_arena_new();
    store.trusting = true;
    bool found = ce_entry_find(scratch, &store, item) != NULL;
    ce_arena_free(scratch);
    return found;
}

static ce_error *check_name(const char *name)
{
    if (ce_path_is_contained(name) && !strchr(name, '/') && name[0] != '.')
        return NULL;
    return ce_fail(CE_BAD_INPUT, "'%s' is not the name of a store entry", name);
}

ce_error *ce_store_entry(ce_ctx *ctx, const char *name, const ce_entry **out)
{
    CE_TRY(check_name(name));
    ce_store store = describe(ctx);
    bool site = store.site_folder && !ce_exists(ce_path(ctx->arena, store.folder, name));
    ce_entry *entry = CE_NEW(ctx->arena, ce_entry);
    CE_TRY(ce_entry_read(ctx->arena, site ? store.site_folder : store.folder, name, entry));
    entry->site = site;
    *out = entry;
    return NULL;
}

ce_error *ce_store_discard(ce_store *store, const char *name)
{
    CE_TRY(check_name(name));
    return ce_entry_remove(store->ctx->arena, store, name);
}

void ce_store_release(ce_store *store, ce_item *item)
{
    ce_arena *arena = store->ctx->arena;
    if (!item->held || store->keep_archives)
        return;
    const char *folder = ce_path_parent(arena, item->held);
    ce_file_lock *lock = NULL;
    /* Whoever holds the lock is using the download, and will dispose of it. */
    if (ce_ok(ce_store_lock_archive(arena, store, ce_path_name(folder), false, &lock)))
        ce_error_free(ce_remove_tree(folder));
    ce_os_unlock(lock);
    item->held = NULL;
}

static ce_strs names_in(ce_arena *arena, const char *folder)
{
    ce_strs names = {0};
    ce_error_free(ce_os_list(arena, folder, &names));
    return names;
}

static int64_t size_of_tree(const char *path)
{
    ce_file_info file = ce_os_lstat(path);
    if (file.kind != CE_FILE_FOLDER)
        return file.size;
    ce_arena *scratch = ce_arena_new();
    ce_strs names = names_in(scratch, path);
    int64_t size = 0;
    for (size_t i = 0; i < names.len; i++)
        size += size_of_tree(ce_path(scratch, path, names.at[i]));
    ce_arena_free(scratch);
    return size;
}

static ce_error *sweep(const char *path, ce_freed *freed)
{
    int64_t size = size_of_tree(path);
    ce_error *err = ce_remove_tree(path);
    /* Windows keeps a library that is loaded, through whichever of its names. */
    if (err && err->code != CE_BUSY)
        return err;
    freed->bytes += ce_ok(err) ? size : 0;
    return NULL;
}

static ce_error *sweep_aliases(ce_store *store, ce_strs entries)
{
    ce_arena *arena = store->ctx->arena;
    const char *folder = ce_path(arena, store->folder, ".aliases");
    ce_strs names = names_in(arena, folder);
    for (size_t i = 0; i < names.len; i++) {
        const char *path = ce_path(arena, folder, names.at[i]);
        char *sha256 = NULL;
        bool live = false;
        if (ce_ok(ce_read_file(arena, path, CE_SHA256_DIGITS, &sha256, NULL)))
            for (size_t j = 0; !live && j < entries.len; j++)
                live = strncmp(entries.at[j], sha256, strcspn(entries.at[j], "-")) == 0;
        CE_TRY(live ? NULL : ce_remove_tree(path));
    }
    ce_error_free(ce_os_rmdir(folder));
    return NULL;
}

static ce_error *sweep_downloads(ce_store *store, ce_freed *freed)
{
    ce_arena *arena = store->ctx->arena;
    ce_strs keys = names_in(arena, store->downloads);
    for (size_t i = 0; i < keys.len; i++) {
        const char *folder = ce_path(arena, store->downloads, keys.at[i]);
        ce_strs files = names_in(arena, folder);
        bool finished = files.len == 1 && !ce_ends_with(files.at[0], ".part") &&
                        ce_is_file(ce_path(arena, folder, files.at[0]));
        CE_TRY(finished && store->keep_archives ? NULL : sweep(folder, freed));
    }
    return NULL;
}

/* Archives are locked only by those who share the store's lock, so nobody holds these. */
static void sweep_locks(ce_store *store)
{
    ce_arena *arena = store->ctx->arena;
    ce_strs names = names_in(arena, store->locks);
    for (size_t i = 0; i < names.len; i++)
        if (ce_starts_with(names.at[i], "archive-"))
            ce_error_free(ce_os_remove(ce_path(arena, store->locks, names.at[i])));
}

ce_error *ce_store_collect(ce_store *store, ce_strs used, const ce_strs *only, ce_freed *freed)
{
    ce_arena *arena = store->ctx->arena;
    ce_strs names = names_in(arena, store->folder), remaining = {0};
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.at[i], *path = ce_path(arena, store->folder, name);
        if (name[0] == '.') {
            CE_TRY(ce_streq(name, ".aliases") ? NULL : sweep(path, freed));
        } else if (ce_strs_has(used, name) || (only && !ce_strs_has(*only, name))) {
            CE_PUSH(arena, remaining, name);
        } else {
            int64_t size = size_of_tree(path);
            CE_TRY(ce_entry_remove(arena, store, name));
            freed->bytes += size;
            freed->entries++;
        }
    }
    CE_TRY(sweep_aliases(store, remaining));
    if (only)
        return NULL;
    sweep_locks(store);
    return sweep_downloads(store, freed);
}
