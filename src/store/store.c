/* The store's lock, and looking things up. fetch.c fills it. */
#include "base/path.h"
#include "store/entry.h"
#include "store/entry_check.h"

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

ce_error *ce_lock_or_wait(ce_ctx *ctx, const char *path, ce_lock_mode mode, const char *activity,
                          ce_file_lock **out)
{
    ce_error *err = ce_os_lock(out, path, mode, false);
    if (!err || err->code != CE_BUSY)
        return err;
    if (err->hint)
        ce_warn(ctx, "waiting for another cudaenv that is %s; %s", activity, err->hint);
    else
        ce_note(ctx, "Waiting for another cudaenv that is %s", activity);
    ce_error_free(err);
    return ce_os_lock(out, path, mode, true);
}

ce_error *ce_store_open(ce_ctx *ctx, ce_lock_mode mode, ce_store **out)
{
    *out = NULL;
    ce_store *store = ce_store_view(ctx);
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(store->locks));
    CE_TRY(ce_make_folders(store->folder));
    const char *path = ce_path(ctx->arena, store->locks, "store");
    CE_TRY(ce_lock_or_wait(ctx, path, mode, "using the store", &store->lock));
    *out = store;
    return NULL;
}

ce_store *ce_store_view(ce_ctx *ctx)
{
    ce_store *store = CE_NEW(ctx->arena, ce_store);
    *store = describe(ctx);
    return store;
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
    ce_arena *arena = store->ctx->arena;
    return ce_lock_or_wait(store->ctx, ce_format(arena, "%s/client-%s", store->locks, source),
                           CE_LOCK_ALONE, ce_format(arena, "downloading %s packages", source), out);
}

ce_error *ce_store_look_up(ce_store *store, ce_item *item)
{
    return ce_entry_find(store->ctx->arena, store, item);
}

void ce_store_find(ce_ctx *ctx, ce_item *item)
{
    ce_store store = describe(ctx);
    ce_error_free(ce_entry_find(ctx->arena, &store, item));
}

bool ce_store_seems_to_have(ce_ctx *ctx, const ce_item *item)
{
    ce_store store = describe(ctx);
    ce_arena *scratch = ce_arena_new();
    ce_item copy = *item;
    store.trusting = true;
    bool found = ce_ok(ce_entry_find(scratch, &store, &copy)) && copy.entry;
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

const char *ce_store_member_path(ce_arena *arena, const char *home, const char *entry,
                                 const char *member)
{
    return ce_path(arena, home, "store", entry, "files", member);
}

bool ce_store_has_doubts(ce_ctx *ctx, const char *name, int64_t linked_ns)
{
    const char *folder = ce_path(ctx->arena, ce_home_path(ctx, "store"), name);
    if (ce_os_lstat(ce_path(ctx->arena, folder, "list")).modified_ns > linked_ns)
        return true;
    if (!ce_entry_is_in_doubt(folder))
        return false;
    const ce_entry *entry = NULL;
    const char *damaged = NULL;
    return !ce_ok(ce_store_entry(ctx, name, &entry)) ||
           !ce_ok(
               ce_entry_check(entry, (ce_entry_scrutiny){.take_notes = !ctx->dry_run}, &damaged)) ||
           damaged;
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
