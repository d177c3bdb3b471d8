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
    ce_made_files files;
    ce_error *err = ce_made_files_read(ctx->arena, env->folder, &files);
    if (err && err->code == CE_NEWER_FORMAT)
        return err;
    if (err) {
        ce_damage damage = err->code == CE_NOT_FOUND ? CE_DAMAGE_MISSING : CE_DAMAGE_CHANGED;
        CE_PUSH(ctx->arena, out->damaged,
                (ce_damaged_file){.path = CE_FILES_PATH, .damage = damage});
        ce_error_free(err);
        return NULL;
    }
    ce_damage *damage = NULL;
    CE_TRY(ce_check_files(ctx, env->folder, files, &damage));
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

/* Hard links share their permissions, so lost ones come back with no download. */
static void restore_modes(ce_ctx *ctx, const ce_entry *entry, ce_made_files files,
                          const ce_damage *damage)
{
    for (size_t i = 0; i < files.len; i++)
        if (damage[i] == CE_DAMAGE_NOT_EXECUTABLE || damage[i] == CE_DAMAGE_UNREADABLE)
            ce_error_free(ce_os_set_mode(ce_path(ctx->arena, entry->folder, files.at[i].path),
                                         false, files.at[i].executable));
}

typedef enum { SOUND, WRONG_MODES, WRONG_CONTENT } entry_state;

static entry_state state_of(ce_made_files files, const ce_damage *damage)
{
    entry_state state = SOUND;
    for (size_t i = 0; i < files.len; i++) {
        if (damage[i] == CE_DAMAGE_MISSING || damage[i] == CE_DAMAGE_CHANGED)
            return WRONG_CONTENT;
        if (damage[i] != CE_DAMAGE_NONE)
            state = WRONG_MODES;
    }
    return state;
}

static ce_error *check_entry(ce_ctx *ctx, const ce_artifact *artifact, bool *ruined)
{
    const ce_entry *entry = NULL;
    ce_error *err = ce_store_entry(ctx, artifact->entry, &entry);
    if (err && err->code == CE_NEWER_FORMAT)
        return err;
    *ruined = !ce_ok(err);
    if (*ruined)
        return NULL;
    ce_made_files files = ce_entry_files(ctx->arena, entry);
    ce_damage *damage = NULL;
    CE_TRY(ce_check_files(ctx, entry->folder, files, &damage));
    /* An installed wheel's libraries are the Python environment's own files too. */
    if (state_of(files, damage) == WRONG_MODES && !entry->site && !artifact->installed) {
        restore_modes(ctx, entry, files, damage);
        CE_TRY(ce_check_files(ctx, entry->folder, files, &damage));
    }
    *ruined = state_of(files, damage) != SOUND;
    if (*ruined && entry->site)
        return ce_hint(ce_fail(CE_DENIED, "the damage lies in the site's store, in %s",
                               ce_os_native_path(ctx->arena, entry->folder)),
                       "ask its administrator to run `cudaenv verify --repair` there");
    return NULL;
}

/* Linking anew takes every file from the store, so all of the environment's entries are read. */
static ce_error *discard_ruined(ce_ctx *ctx, const ce_env *env)
{
    ce_store *store = NULL;
    ce_error *err = ce_store_open(ctx, CE_LOCK_ALONE, &store);
    for (size_t i = 0; !err && i < env->plan.artifacts.len; i++) {
        const char *name = env->plan.artifacts.at[i].entry;
        bool is_ruined = false;
        if (name)
            err = check_entry(ctx, &env->plan.artifacts.at[i], &is_ruined);
        if (!err && is_ruined)
            err = ce_store_discard(store, name);
    }
    ce_store_close(store);
    return err;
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
    CE_TRY(discard_ruined(ctx, env));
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
