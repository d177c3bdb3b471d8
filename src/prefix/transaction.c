#include "prefix/transaction.h"

#include "base/path.h"
#include "platform/desktop.h"
#include "platform/os.h"

/* Beside envs/NAME lie .NAME.new while it is staged, .NAME.old between the two renames of a
 * replacement, and .NAME.gone while what it replaced is deleted. Since .NAME.old appears only
 * after staging is complete, it is the record of the intent to publish. */
struct ce_slot {
    ce_ctx *ctx;
    ce_lock *lock;
    const char *name, *target, *staged, *old, *gone;
};

static ce_slot *new_slot(ce_ctx *ctx, const char *name)
{
    ce_slot *slot = CE_NEW(ctx->arena, ce_slot);
    const char *envs = ce_home_path(ctx, "envs");
    *slot = (ce_slot){.ctx = ctx,
                      .name = name,
                      .target = ce_path(ctx->arena, envs, name),
                      .staged = ce_format(ctx->arena, "%s/.%s.new", envs, name),
                      .old = ce_format(ctx->arena, "%s/.%s.old", envs, name),
                      .gone = ce_format(ctx->arena, "%s/.%s.gone", envs, name)};
    return slot;
}

static ce_error *lock_slot(ce_slot *slot, bool wait)
{
    const char *locks = ce_home_path(slot->ctx, "locks");
    CE_TRY(ce_make_folders(locks));
    return ce_os_lock(&slot->lock, ce_format(slot->ctx->arena, "%s/env-%s", locks, slot->name),
                      CE_LOCK_ALONE, wait);
}

/* What cannot be deleted now, such as a loaded DLL, stays as debris for a later run. */
static ce_error *discard(const ce_slot *slot, const char *folder)
{
    CE_TRY(ce_remove_tree(slot->gone));
    CE_TRY(ce_os_rename(folder, slot->gone));
    ce_error_free(ce_remove_tree(slot->gone));
    return NULL;
}

static ce_error *settle(const ce_slot *slot)
{
    if (ce_exists(slot->old) && !ce_exists(slot->target))
        CE_TRY(ce_os_rename(ce_exists(slot->staged) ? slot->staged : slot->old, slot->target));
    if (ce_exists(slot->old))
        CE_TRY(discard(slot, slot->old));
    ce_error_free(ce_remove_tree(slot->gone));
    return ce_remove_tree(slot->staged);
}

static ce_error *explain_busy(const ce_slot *slot, ce_error *err)
{
    if (!err || err->code != CE_BUSY)
        return err;
    return ce_hint(ce_context(err, "the environment %s is in use", slot->name),
                   "close the programs that use it and try again; nothing was changed");
}

ce_error *ce_slot_open(ce_ctx *ctx, const char *name, ce_slot **out)
{
    *out = NULL;
    if (!ce_path_is_contained(name) || strchr(name, '/') || name[0] == '.')
        return ce_fail(CE_USAGE, "'%s' cannot name an environment", name);
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(ce_home_path(ctx, "envs")));
    ce_slot *slot = new_slot(ctx, name);
    ce_error *err = lock_slot(slot, false);
    if (err && err->code == CE_BUSY) {
        ce_error_free(err);
        ce_note(ctx, "Waiting for another cudaenv that is changing %s", name);
        err = lock_slot(slot, true);
    }
    if (!err)
        err = explain_busy(slot, settle(slot));
    if (err)
        ce_os_unlock(slot->lock);
    else
        *out = slot;
    return err;
}

void ce_slot_close(ce_slot *slot)
{
    if (!slot || !slot->lock)
        return;
    ce_error_free(settle(slot));
    ce_os_unlock(slot->lock);
    slot->lock = NULL;
}

ce_error *ce_slot_stage(ce_slot *slot, const char **folder)
{
    *folder = slot->staged;
    CE_TRY(explain_busy(slot, ce_os_check_unused(slot->target)));
    CE_TRY(ce_remove_tree(slot->staged));
    return ce_os_mkdir(slot->staged);
}

static ce_error *rename_twice(const ce_slot *slot)
{
    CE_TRY(ce_os_rename(slot->target, slot->old));
    ce_error *err = ce_os_rename(slot->staged, slot->target);
    ce_error_free(err ? ce_os_rename(slot->old, slot->target) : discard(slot, slot->old));
    return err;
}

ce_error *ce_slot_publish(ce_slot *slot)
{
    if (!ce_exists(slot->target))
        return ce_os_rename(slot->staged, slot->target);
    CE_TRY(explain_busy(slot, ce_os_check_unused(slot->target)));
    ce_error *err = ce_os_exchange(slot->staged, slot->target);
    if (!err) {
        ce_error_free(ce_remove_tree(slot->staged));
    } else if (err->code == CE_UNSUPPORTED) {
        ce_error_free(err);
        err = rename_twice(slot);
    }
    return explain_busy(slot, err);
}

ce_error *ce_slot_remove(ce_slot *slot)
{
    if (!ce_exists(slot->target))
        return NULL;
    CE_TRY(explain_busy(slot, ce_os_check_unused(slot->target)));
    return explain_busy(slot, discard(slot, slot->target));
}

static void settle_all(ce_ctx *ctx, const char *ending)
{
    ce_strs names = {0};
    if (!ce_ok(ce_os_list(ctx->arena, ce_home_path(ctx, "envs"), &names)))
        return;
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.at[i], *dot = strrchr(name, '.');
        if (name[0] != '.' || dot <= name + 1 || !ce_streq(dot, ending))
            continue;
        ce_slot *slot = new_slot(ctx, ce_strndup(ctx->arena, name + 1, (size_t)(dot - name) - 1));
        if (ce_ok(lock_slot(slot, false)))
            ce_slot_close(slot);
    }
}

void ce_slots_recover(ce_ctx *ctx)
{
    settle_all(ctx, ".old");
}

void ce_slots_clean(ce_ctx *ctx)
{
    settle_all(ctx, ".old");
    settle_all(ctx, ".new");
    settle_all(ctx, ".gone");
}
