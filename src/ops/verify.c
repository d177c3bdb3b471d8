#include "ops/verify.h"

#include "base/path.h"
#include "ops/adopt.h"
#include "ops/install.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "resolve/machines.h"

ce_error *ce_verify(ce_ctx *ctx, const ce_env *env, ce_verification *out)
{
    *out = (ce_verification){0};
    ce_env_faults faults = ce_env_find_faults(ctx, env);
    for (size_t i = 0; i < faults.len; i++)
        if (faults.at[i].tolerated)
            CE_PUSH(ctx->arena, out->tolerated, faults.at[i]);
        else if (faults.at[i].kind != CE_FAULT_NVCC)
            CE_PUSH(ctx->arena, out->faults, faults.at[i]);
    ce_made_files files;
    ce_error *err = ce_made_files_read(ctx->arena, env->folder, &files);
    if (err && err->code != CE_NOT_FOUND && err->code != CE_BAD_INPUT)
        return err;
    if (err) {
        ce_damage damage = err->code == CE_NOT_FOUND ? CE_DAMAGE_MISSING : CE_DAMAGE_CHANGED;
        CE_PUSH(ctx->arena, out->damaged,
                (ce_damaged_file){.path = CE_FILES_PATH, .damage = damage});
        ce_error_free(err);
        return NULL;
    }
    ce_damage *damage = NULL;
    CE_TRY(ce_check_files(ctx, env, files, &damage));
    out->files = files.len;
    for (size_t i = 0; i < files.len; i++) {
        out->bytes += files.at[i].size;
        if (damage[i] != CE_DAMAGE_NONE)
            CE_PUSH(ctx->arena, out->damaged,
                    (ce_damaged_file){.path = files.at[i].path,
                                      .damage = damage[i],
                                      .origin = files.at[i].entry});
    }
    return NULL;
}

static bool shares_an_entry(const ce_env *a, const ce_env *b)
{
    for (size_t i = 0; i < a->plan.artifacts.len; i++)
        for (size_t j = 0; a->plan.artifacts.at[i].entry && j < b->plan.artifacts.len; j++)
            if (ce_streq(a->plan.artifacts.at[i].entry, b->plan.artifacts.at[j].entry))
                return true;
    return false;
}

/* Damage of another environment's own may be its user's edit, and is not ours to undo. */
static bool shares_damage(const ce_verification *a, const ce_verification *b)
{
    for (size_t i = 0; i < a->damaged.len; i++)
        for (size_t j = 0; a->damaged.at[i].origin && j < b->damaged.len; j++)
            if (ce_streq(a->damaged.at[i].origin, b->damaged.at[j].origin))
                return true;
    return false;
}

static ce_error *rebuild(ce_ctx *ctx, const ce_env *env, ce_strs *repaired)
{
    CE_TRY(ce_context(ce_rebuild_env(ctx, env), "repairing %s", env->name));
    CE_PUSH(ctx->arena, *repaired, env->name);
    return NULL;
}

static ce_error *adopt_again(ce_ctx *ctx, const ce_env *env, ce_strs *repaired)
{
    ce_machines machines;
    ce_env renewed;
    CE_TRY(ce_machines_load(ctx, &machines));
    CE_TRY(ce_adopt(ctx, env->prefix, env->name, machines, &renewed));
    CE_PUSH(ctx->arena, *repaired, env->name);
    return NULL;
}

ce_error *ce_repair(ce_ctx *ctx, const ce_env *env, const ce_verification *found, ce_strs *repaired)
{
    if (env->site)
        return ce_hint(ce_fail(CE_DENIED, "%s belongs to the site, and is read-only", env->name),
                       "ask its administrator to run `cudaenv verify %s --repair`", env->name);
    if (env->adopted)
        return adopt_again(ctx, env, repaired);
    ce_envs envs;
    CE_TRY(ce_envs_list(ctx, &envs));
    /* The environment that was asked for comes last: should the repair be cut short, it is still
     * damaged, and repeating the command finds the others too. */
    for (size_t i = 0; i < envs.len; i++) {
        const ce_env *other = &envs.at[i];
        ce_verification state;
        if (other->site || ce_streq(other->name, env->name) || !shares_an_entry(other, env))
            continue;
        CE_TRY(ce_verify(ctx, other, &state));
        if (shares_damage(&state, found))
            CE_TRY(rebuild(ctx, other, repaired));
    }
    return rebuild(ctx, env, repaired);
}
