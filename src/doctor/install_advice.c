#include "doctor/install_advice.h"

#include "base/version.h"
#include "config/command_word.h"
#include "doctor/trial.h"
#include "features/python/hook.h"
#include "features/python/makers.h"
#include "features/python/project_wants.h"
#include "ops/install.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "resolve/resolve.h"

/* The plan that `install` is about to make, without its slow questions to compilers and mirrors. */
static ce_error *plan_roughly(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                              ce_plan *plan, bool *is_new)
{
    ce_plan_input input = ce_plan_input_of(ctx, request, machines);
    input.leaves_compiler_open = true;
    *input.routes.mirror_is_silent = true;
    const char *base = NULL;
    CE_TRY(ce_plan_change(ctx, &input, plan, &base));
    *is_new = ce_is_empty(base);
    return NULL;
}

static const char *root_word(ce_arena *arena, const ce_python *python)
{
    return ce_command_word(arena, ce_os_native_path(arena, python->root));
}

static ce_error *check_active_python(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                                     ce_strs *advice)
{
    ce_arena *arena = ctx->arena;
    const char *active = ce_python_active(arena);
    if (!active || !ce_is_folder(active) || !ce_streq(machines.at[0].platform, ce_os_platform()))
        return NULL;
    ce_python python;
    ce_catalog catalog;
    ce_found_frameworks found;
    CE_TRY(ce_python_open(ctx, active, CE_PYTHON_FILES_ONLY, &python));
    CE_TRY(ce_catalog_load(ctx, &catalog));
    CE_TRY(ce_python_frameworks(ctx, &catalog, &python, &found));
    if (!found.len || !python.root)
        return NULL;
    ce_plan plan;
    bool is_new = false;
    CE_TRY(plan_roughly(ctx, request, machines, &plan, &is_new));
    /* An environment that is named keeps its toolkit, so nothing was chosen for the user. */
    if (request->name && !is_new)
        return NULL;
    const char *cuda = ce_version_head(arena, plan.toolkit, 2);
    for (size_t i = 0; i < found.len; i++) {
        const ce_found_framework *one = &found.at[i];
        if (one->cpu_only || one->framework->incidental || ce_strs_has(one->need.toolkits, cuda) ||
            ce_plan_has_binding(&plan, one->framework->name))
            continue;
        CE_PUSH(arena, *advice,
                ce_format(arena,
                          "%s in the active Python environment %s CUDA %s; `cudaenv install --for "
                          "%s` makes what it needs",
                          one->need.who,
                          one->need.own_libraries ? "cannot build extensions with"
                                                  : "does not work with",
                          cuda, root_word(arena, &python)));
    }
    return NULL;
}

/* The best installed environment that meets every need, or NULL. */
static ce_error *find_serving(ce_ctx *ctx, const ce_plan_input *input, const ce_env **out)
{
    ce_diagnosis d = {.ctx = ctx, .arena = ctx->arena, .machines = input->machines};
    ce_strs toolkits;
    *out = NULL;
    CE_TRY(ce_library_names_load(ctx, &d.names));
    CE_TRY(ce_inventory_load(ctx, &d.inventory));
    CE_TRY(ce_envs_list(ctx, &d.envs));
    CE_TRY(ce_resolve_candidates(ctx, input, &toolkits));
    for (size_t t = 0; t < toolkits.len && !*out; t++) {
        for (size_t e = 0; e < d.envs.len && !*out; e++) {
            const ce_plan *plan = &d.envs.at[e].plan;
            bool serves = ce_version_in(plan->toolkit, toolkits.at[t]) &&
                          ce_streq(plan->platform, input->machines.at[0].platform);
            for (size_t n = 0; serves && n < input->needs.len; n++) {
                ce_goal goal = {.need = input->needs.at[n], .on_loader_path = true};
                serves = ce_ok(ce_goal_check(&d, &goal, plan));
            }
            *out = serves ? &d.envs.at[e] : NULL;
        }
    }
    return NULL;
}

static const char *commands_to_use(ce_arena *arena, const ce_wants *wants, const ce_env *env)
{
    ce_strs commands = {0};
    for (size_t i = 0; i < wants->wants.len; i++) {
        const ce_want *want = &wants->wants.at[i];
        ce_library_needs libraries = ce_build_recommended(arena, want->chosen, want->version);
        for (size_t n = 0; n < libraries.len; n++)
            if (!ce_plan_library(&env->plan, libraries.at[n].name))
                ce_strs_add(arena, &commands,
                            ce_format(arena, "`cudaenv add %s --name %s`", libraries.at[n].name,
                                      env->name));
    }
    bool linkable = wants->python_named && ce_ok(ce_link_check(arena, &wants->python));
    CE_PUSH(arena, commands,
            linkable ? ce_format(arena, "`cudaenv link %s --python %s`", env->name,
                                 root_word(arena, &wants->python))
                     : ce_format(arena, "`cudaenv activate %s`", env->name));
    return ce_join_prose(arena, commands, "and");
}

/* An optional library does not count, since an installed environment would have to add it too. */
static bool downloads_more(ce_ctx *ctx, const ce_plan *plan)
{
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        if (!artifact->optional && !artifact->installed &&
            !ce_artifact_is_stored(ctx, plan, artifact))
            return true;
    }
    return false;
}

static ce_error *check_installed(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                                 ce_strs *advice)
{
    ce_arena *arena = ctx->arena;
    ce_plan_input input = ce_plan_input_of(ctx, request, machines);
    ce_wants wants;
    CE_TRY(ce_request_enter_projects(ctx, &input.request));
    CE_TRY(ce_wants_read(ctx, &input.request, machines, &wants));
    CE_TRY(ce_wants_choose(ctx, &input.request, machines, &wants));
    ce_strs names = {0};
    for (size_t i = 0; i < wants.wants.len; i++) {
        const ce_want *want = &wants.wants.at[i];
        ce_need need = ce_want_need(arena, want);
        /* An open release may be any build. Extensions need the framework's very libraries. */
        if (!want->version || need.own_libraries)
            return NULL;
        CE_PUSH(arena, input.needs, need);
        CE_PUSH(arena, names, need.who);
    }
    const ce_env *env = NULL;
    for (size_t i = 0; i < wants.projects.len; i++)
        CE_TRY(ce_project_needs(ctx, wants.projects.at[i], machines, &wants, &input.needs));
    CE_TRY(names.len ? find_serving(ctx, &input, &env) : NULL);
    if (!env)
        return NULL;
    ce_plan plan;
    bool is_new = false;
    CE_TRY(plan_roughly(ctx, request, machines, &plan, &is_new));
    if (is_new && downloads_more(ctx, &plan))
        CE_PUSH(arena, *advice,
                ce_format(arena,
                          "the environment %s already serves %s; to use it instead of making %s, "
                          "run %s",
                          env->name, ce_join_prose(arena, names, "and"), plan.name,
                          commands_to_use(arena, &wants, env)));
    return NULL;
}

void ce_advise_install(ce_ctx *ctx, const ce_request *request, ce_machines machines)
{
    if (request->version || request->from.len)
        return;
    ce_strs advice = {0};
    /* `install` is about to say all that planning says, and to report whatever fails here. */
    void (*listener)(void *, const ce_event *) = ctx->listener;
    ctx->listener = NULL;
    if (!request->targets.len)
        ce_error_free(check_active_python(ctx, request, machines, &advice));
    else if (!request->with.len && !request->profile)
        ce_error_free(check_installed(ctx, request, machines, &advice));
    ctx->listener = listener;
    for (size_t i = 0; i < advice.len; i++)
        ce_warn(ctx, "%s", advice.at[i]);
}
