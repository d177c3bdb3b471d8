#include "ops/remove.h"

#include "base/path.h"
#include "ops/kept_wheels.h"
#include "ops/links.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "prefix/transaction.h"
#include "shell/persist.h"

static void add_entries(ce_arena *arena, const ce_plan *plan, ce_strs *entries)
{
    for (size_t i = 0; i < plan->artifacts.len; i++)
        if (plan->artifacts.at[i].entry)
            ce_strs_add(arena, entries, plan->artifacts.at[i].entry);
}

/* The user's environments, including those with a damaged receipt. With `all`, a folder that cannot
 * be examined is an error. */
static ce_error *own_names(ce_ctx *ctx, bool all, ce_strs *names)
{
    ce_strs listed = {0};
    CE_TRY(ce_list_if_present(ctx->arena, ce_home_path(ctx, "envs"), &listed));
    for (size_t i = 0; i < listed.len; i++) {
        if (listed.at[i][0] == '.' || ce_streq(listed.at[i], "lost+found"))
            continue;
        ce_env_place place;
        ce_error *err = ce_env_place_of(ce_env_folder(ctx, listed.at[i]), &place);
        if (err && all)
            return err;
        if (!ce_ok(err) || place != CE_PLACE_FREE)
            CE_PUSH(ctx->arena, *names, listed.at[i]);
    }
    return NULL;
}

ce_error *ce_removable_names(ce_ctx *ctx, ce_strs *names)
{
    ce_strs listed = {0};
    CE_TRY(ce_transactions_recover(ctx));
    CE_TRY(own_names(ctx, true, &listed));
    for (size_t i = 0; i < listed.len; i++)
        if (ce_ok(ce_env_check_place(ce_env_folder(ctx, listed.at[i]))))
            CE_PUSH(ctx->arena, *names, listed.at[i]);
    return NULL;
}

/* Fails on a folder or a receipt that cannot be read, since then nobody knows what is in use. */
static ce_error *entries_in_use(ce_ctx *ctx, ce_strs taken_as_gone, ce_strs *used)
{
    CE_TRY(ce_transactions_recover(ctx));
    ce_strs names = {0};
    CE_TRY(own_names(ctx, true, &names));
    for (size_t i = 0; i < names.len; i++) {
        if (ce_strs_has(taken_as_gone, names.at[i]))
            continue;
        ce_env env;
        ce_error *err = ce_env_read(ctx, ce_env_folder(ctx, names.at[i]), &env);
        if (err && err->code != CE_NOT_FOUND)
            return err;
        if (ce_ok(err))
            add_entries(ctx->arena, &env.plan, used);
    }
    return NULL;
}

static void warn_administrator(ce_ctx *ctx, const ce_freed *freed)
{
    if (freed->entries && ce_setting_value(ctx, CE_SETTING_SITE_HOME) && !ce_site_home(ctx))
        ce_warn(ctx,
                "this is the site's home, so users' own environments may link to the files "
                "that %s freed; cudaenv tells those users to run `cudaenv verify --repair`, "
                "which downloads them again",
                ctx->dry_run ? "would be" : "were");
}

static ce_error *collect(ce_ctx *ctx, ce_strs taken_as_gone, const ce_strs *only, ce_freed *freed)
{
    ce_store *store = ce_store_view(ctx);
    ce_strs used = {0};
    ce_error *err = ctx->dry_run ? NULL : ce_store_open(ctx, CE_LOCK_ALONE, &store);
    if (!err)
        err = ce_context(entries_in_use(ctx, taken_as_gone, &used),
                         "cannot tell which store entries are in use");
    if (!err)
        err = ce_store_collect(store, used, only, freed);
    if (!err && !only)
        err = ce_transactions_clean(ctx, freed);
    if (!err && !only)
        err = ce_kept_wheels_collect(ctx, freed);
    ce_store_close(store);
    warn_administrator(ctx, freed);
    return err;
}

ce_error *ce_collect_garbage(ce_ctx *ctx, ce_freed *freed)
{
    *freed = (ce_freed){0};
    const char *home = ce_home_path(ctx, "");
    if (!ce_exists(home))
        return ce_first(ce_check_visible(home), ce_check_no_broken_link(home));
    ce_os_catch_interrupts();
    return collect(ctx, (ce_strs){0}, NULL, freed);
}

/* Deleting is too final for a guess, so another spelling of a version must give the exact name. */
static ce_error *find_own(ce_ctx *ctx, const char *typed, const char **name)
{
    ce_strs names = {0};
    CE_TRY(own_names(ctx, false, &names));
    *name = ce_strs_has(names, typed) ? typed : ce_version_typed(ctx->arena, typed);
    if (*name && ce_strs_has(names, *name))
        return ce_env_check_place(ce_env_folder(ctx, *name));
    ce_env env;
    bool found = ce_ok(ce_env_select(ctx, typed, &env));
    if (found && env.site)
        return ce_hint(ce_fail(CE_DENIED, "%s belongs to the site's home", env.name),
                       "ask its administrator");
    const char *guess = found ? env.name : ce_suggest(typed, names);
    ce_error *err = ce_fail(CE_NO_ENVIRONMENT, "there is no environment named %.100s", typed);
    return guess ? ce_hint(err, "did you mean `cudaenv remove %s`?", guess)
                 : ce_hint(err, "`cudaenv list` shows what is installed");
}

/* Adds the store entries that it used. */
static ce_removed_env describe(ce_ctx *ctx, const char *name, ce_live_links links, ce_strs *entries)
{
    ce_env env;
    const char *folder = ce_env_folder(ctx, name);
    if (!ce_ok(ce_env_read(ctx, folder, &env)))
        env = (ce_env){.name = name, .folder = folder};
    add_entries(ctx->arena, &env.plan, entries);
    return (ce_removed_env){.name = name,
                            .adopted = env.adopted ? env.prefix : NULL,
                            .links = ce_env_links(ctx, links, &env)};
}

static void forget_choices(ce_ctx *ctx, const char *name)
{
    ce_error *err = NULL;
    if (ce_streq(ce_env_default_name(ctx), name))
        err = ce_env_set_default(ctx, NULL);
    if (!err && ce_streq(ce_env_persisted_name(ctx), name))
        err = ce_env_unpersist(ctx);
    if (err)
        ce_warn(ctx, "%s; run `cudaenv default --unset`", err->message);
    ce_error_free(err);
}

static ce_error *remove_one(ce_ctx *ctx, const char *name, ce_live_links links, ce_strs *entries,
                            ce_removed *out)
{
    if (ctx->dry_run) {
        CE_PUSH(ctx->arena, out->envs, describe(ctx, name, links, entries));
        return NULL;
    }
    if (ce_os_interrupted())
        return ce_fail(CE_INTERRUPTED, "interrupted");
    CE_TRY(ce_home_prepare(ctx));
    ce_transaction *transaction = NULL;
    CE_TRY(ce_transaction_open(ctx, name, &transaction));
    ce_removed_env removed = describe(ctx, name, links, entries);
    ce_error *err = ce_transaction_remove(transaction);
    ce_transaction_close(transaction);
    if (err)
        return err;
    CE_PUSH(ctx->arena, out->envs, removed);
    forget_choices(ctx, name);
    return NULL;
}

ce_error *ce_remove_envs(ce_ctx *ctx, ce_strs names, ce_removed *out)
{
    *out = (ce_removed){0};
    CE_TRY(ce_transactions_recover(ctx));
    ce_strs exact = {0}, entries = {0};
    for (size_t i = 0; i < names.len; i++) {
        const char *name = NULL;
        CE_TRY(find_own(ctx, names.at[i], &name));
        ce_strs_add(ctx->arena, &exact, name);
    }
    ce_live_links links = ce_links_load(ctx);
    ce_os_catch_interrupts();
    ce_error *err = NULL;
    for (size_t i = 0; i < exact.len && !err; i++)
        err = remove_one(ctx, exact.at[i], links, &entries, out);
    if (!out->envs.len || !entries.len)
        return err;
    ce_error *unfreed = collect(ctx, ctx->dry_run ? exact : (ce_strs){0}, &entries, &out->freed);
    if (unfreed)
        ce_warn(ctx, "%s; `cudaenv gc` frees the space later", unfreed->message);
    ce_error_free(unfreed);
    return err;
}
