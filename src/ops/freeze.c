#include "ops/freeze.h"

#include "base/path.h"
#include "features/feature.h"
#include "ops/provision.h"
#include "ops/write_lock.h"
#include "platform/os.h"
#include "platform/presence.h"
#include "source/python.h"

static ce_error *check_artifact(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact)
{
    const char *file = ce_path_name(artifact->path);
    const char *built = ce_built_wheels_folder(ctx->arena, ce_home_path(ctx, ""), plan);
    if (!artifact->sha256 && !artifact->md5)
        return ce_hint(ce_fail(CE_UNVERIFIED,
                               "%s took %s %s from a virtual environment, and no hash is known for "
                               "that wheel",
                               plan->name, artifact->name, artifact->version),
                       "`cudaenv lock --for` that environment takes the nearest known one");
    if (ce_source_of(artifact) == &ce_source_file)
        ce_warn(ctx, "%s is a file of your own: on another machine, put it beside the lock", file);
    else if (ce_is_file(ce_path(ctx->arena, built, artifact->path)))
        ce_warn(ctx,
                "%s was built here, so it reaches another machine only in a bundle or a mirror",
                file);
    return NULL;
}

ce_error *ce_freeze(ce_ctx *ctx, const ce_env *env, ce_lockfile *out)
{
    if (env->adopted)
        return ce_hint(ce_fail(CE_UNSUPPORTED,
                               "%s is an adopted toolkit, so cudaenv does not know its archives",
                               env->name),
                       "`cudaenv lock %s` locks the same release", env->plan.toolkit);
    ce_plan plan = ce_plan_copy(ctx->arena, &env->plan);
    plan.warnings.len = 0;
    /* A receipt lists every wheel that the bindings were given. */
    plan.python.pinned = plan.python.bindings.len > 0;
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->pin)
            CE_TRY((*feature)->pin(ctx, &plan));
    for (size_t i = 0; i < plan.warnings.len; i++)
        ce_warn(ctx, "%s", plan.warnings.at[i]);
    for (size_t i = 0; i < plan.artifacts.len; i++)
        CE_TRY(check_artifact(ctx, &plan, &plan.artifacts.at[i]));
    *out = (ce_lockfile){.request = ce_request_without_paths(ctx->arena, &plan.request)};
    return ce_lockfile_add(ctx, out, &plan, NULL);
}

ce_error *ce_check_freeze_output(ce_ctx *ctx, const ce_env *env, const char *path)
{
    static const char hint[] = "name another file with -o, or replace it with --force";
    const char *shown = ce_os_native_path(ctx->arena, path);
    ce_lockfile present;
    ce_error *err = ce_lockfile_read(ctx, path, path, &present);
    if (ce_is_read_failure(err) || (err && err->code == CE_NEWER_FORMAT))
        return err;
    if (!ce_ok(err))
        return ce_os_stat(path).size > 0
                   ? ce_hint(ce_fail(CE_EXISTS, "%s exists, and is not a lock", shown), hint)
                   : NULL;
    if (present.plans.len > 1 || !ce_streq(present.plans.at[0].plan.platform, env->plan.platform))
        return ce_hint(ce_fail(CE_EXISTS, "%s holds plans for other machines", shown), hint);
    return NULL;
}

ce_error *ce_keep_replaced(ce_ctx *ctx, const ce_env *env, const char **path, bool *is_new)
{
    ce_arena *arena = ctx->arena;
    ce_lockfile lock;
    CE_TRY(ce_freeze(ctx, env, &lock));
    CE_TRY(ce_home_prepare(ctx));
    const char *folder = ce_home_path(ctx, "replaced");
    CE_TRY(ce_make_folders(folder));
    for (int number = 1;; number++) {
        bool exists = false;
        *path = ce_format(arena, "%s/%s-%d.lock", folder, env->name, number);
        CE_TRY(ce_look_for(*path, &exists));
        if (!exists || ce_file_holds_lock(arena, *path, &lock))
            return ce_save_lock(ctx, &lock, *path, is_new);
    }
}
