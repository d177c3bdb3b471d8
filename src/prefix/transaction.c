#include "prefix/transaction.h"

#include "base/path.h"
#include "platform/desktop.h"
#include "platform/os.h"

/* Beside envs/NAME lie .NAME.new while it is staged, .NAME.old between the two renames of a
 * replacement, and .NAME.gone while what it replaced is deleted. Since .NAME.old appears only
 * after staging is complete, it is the record of the intent to publish. */
struct ce_transaction {
    ce_ctx *ctx;
    ce_file_lock *lock;
    const char *name, *target, *staged, *old, *gone;
};

static ce_transaction *new_transaction(ce_ctx *ctx, const char *name)
{
    ce_transaction *transaction = CE_NEW(ctx->arena, ce_transaction);
    const char *envs = ce_home_path(ctx, "envs");
    *transaction = (ce_transaction){.ctx = ctx,
                                    .name = name,
                                    .target = ce_path(ctx->arena, envs, name),
                                    .staged = ce_format(ctx->arena, "%s/.%s.new", envs, name),
                                    .old = ce_format(ctx->arena, "%s/.%s.old", envs, name),
                                    .gone = ce_format(ctx->arena, "%s/.%s.gone", envs, name)};
    return transaction;
}

static ce_error *lock_name(ce_transaction *transaction, bool wait)
{
    const char *locks = ce_home_path(transaction->ctx, "locks");
    CE_TRY(ce_make_folders(locks));
    return ce_os_lock(&transaction->lock,
                      ce_format(transaction->ctx->arena, "%s/env-%s", locks, transaction->name),
                      CE_LOCK_ALONE, wait);
}

/* What cannot be deleted now, such as a loaded DLL, stays as debris for a later run. */
static ce_error *discard(const ce_transaction *transaction, const char *folder)
{
    CE_TRY(ce_remove_tree(transaction->gone));
    CE_TRY(ce_os_rename(folder, transaction->gone));
    ce_error_free(ce_remove_tree(transaction->gone));
    return NULL;
}

static ce_error *settle(const ce_transaction *transaction)
{
    if (ce_exists(transaction->old) && !ce_exists(transaction->target))
        CE_TRY(ce_os_rename(ce_exists(transaction->staged) ? transaction->staged : transaction->old,
                            transaction->target));
    if (ce_exists(transaction->old))
        CE_TRY(discard(transaction, transaction->old));
    ce_error_free(ce_remove_tree(transaction->gone));
    return ce_remove_tree(transaction->staged);
}

static ce_error *explain_busy(const ce_transaction *transaction, ce_error *err)
{
    if (!err || err->code != CE_BUSY)
        return err;
    return ce_hint(ce_context(err, "the environment %s is in use", transaction->name),
                   "close the programs that use it and try again; nothing was changed");
}

ce_error *ce_transaction_open(ce_ctx *ctx, const char *name, ce_transaction **out)
{
    *out = NULL;
    if (!ce_path_is_contained(name) || strchr(name, '/') || name[0] == '.')
        return ce_fail(CE_USAGE, "'%s' cannot name an environment", name);
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(ce_home_path(ctx, "envs")));
    ce_transaction *transaction = new_transaction(ctx, name);
    ce_error *err = lock_name(transaction, false);
    if (err && err->code == CE_BUSY) {
        ce_error_free(err);
        ce_note(ctx, "Waiting for another cudaenv that is changing %s", name);
        err = lock_name(transaction, true);
    }
    if (!err)
        err = explain_busy(transaction, settle(transaction));
    if (err)
        ce_os_unlock(transaction->lock);
    else
        *out = transaction;
    return err;
}

void ce_transaction_close(ce_transaction *transaction)
{
    if (!transaction || !transaction->lock)
        return;
    ce_error_free(settle(transaction));
    ce_os_unlock(transaction->lock);
    transaction->lock = NULL;
}

ce_error *ce_transaction_stage(ce_transaction *transaction, const char **folder)
{
    *folder = transaction->staged;
    CE_TRY(explain_busy(transaction, ce_os_check_unused(transaction->target)));
    CE_TRY(ce_remove_tree(transaction->staged));
    return ce_os_mkdir(transaction->staged);
}

static ce_error *rename_twice(const ce_transaction *transaction)
{
    CE_TRY(ce_os_rename(transaction->target, transaction->old));
    ce_error *err = ce_os_rename(transaction->staged, transaction->target);
    ce_error_free(err ? ce_os_rename(transaction->old, transaction->target)
                      : discard(transaction, transaction->old));
    return err;
}

ce_error *ce_transaction_publish(ce_transaction *transaction)
{
    if (!ce_exists(transaction->target))
        return ce_os_rename(transaction->staged, transaction->target);
    CE_TRY(explain_busy(transaction, ce_os_check_unused(transaction->target)));
    ce_error *err = ce_os_exchange(transaction->staged, transaction->target);
    if (!err) {
        ce_error_free(ce_remove_tree(transaction->staged));
    } else if (err->code == CE_UNSUPPORTED) {
        ce_error_free(err);
        err = rename_twice(transaction);
    }
    return explain_busy(transaction, err);
}

ce_error *ce_transaction_remove(ce_transaction *transaction)
{
    if (!ce_exists(transaction->target))
        return NULL;
    CE_TRY(explain_busy(transaction, ce_os_check_unused(transaction->target)));
    return explain_busy(transaction, discard(transaction, transaction->target));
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
        ce_transaction *transaction =
            new_transaction(ctx, ce_strndup(ctx->arena, name + 1, (size_t)(dot - name) - 1));
        if (ce_ok(lock_name(transaction, false)))
            ce_transaction_close(transaction);
    }
}

void ce_transactions_recover(ce_ctx *ctx)
{
    settle_all(ctx, ".old");
}

void ce_transactions_clean(ce_ctx *ctx)
{
    settle_all(ctx, ".old");
    settle_all(ctx, ".new");
    settle_all(ctx, ".gone");
}
