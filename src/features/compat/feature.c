/* The resolver only waives its driver check. Here the archive is chosen, and its library is put on
 * the loader path only once it has been seen to work. */
#include "features/compat/feature.h"

#include "base/path.h"
#include "base/version.h"
#include "machine/readings.h"
#include "platform/os.h"
#include "resolve/compat.h"
#include "resolve/machines.h"

#define COMPAT_FOLDER "{prefix}/compat"

static ce_error *without_compat(ce_arena *arena, ce_plan *plan, const ce_fit *fit, const char *why)
{
    if (fit->level == CE_FIT_NO && !plan->request.force)
        return ce_hint(ce_fail(fit->refusal, "%s, and forward compatibility cannot help: %s",
                               fit->limits.at[0], why),
                       "update the driver; `cudaenv list --available` shows what runs as it is");
    ce_plan_warn(arena, plan, "forward compatibility is left out: %s", why);
    for (size_t i = 0; i < fit->limits.len; i++)
        ce_plan_warn(arena, plan, "%s", fit->limits.at[i]);
    return NULL;
}

/* The machine that changes an environment may not be the one that needs this. */
static void keep_as_it_is(ce_arena *arena, const ce_plan *before, ce_plan *plan)
{
    for (size_t i = 0; i < before->artifacts.len; i++)
        if (ce_streq(before->artifacts.at[i].component, "compat"))
            CE_PUSH(arena, plan->artifacts, before->artifacts.at[i]);
    plan->compat = before->compat;
    plan->compat_was_tried = true;
}

static ce_error *plan_compat(ce_ctx *ctx, const ce_planning *planning, ce_plan *plan)
{
    const ce_plan_input *input = &planning->input;
    ce_machines machines = input->machines;
    ce_toolkits toolkits;
    if (!ce_request_wants(&plan->request, "compat", NULL))
        return NULL;
    const ce_change *change = input->change;
    if (change && !ce_request_wants(&(ce_request){.with = change->added}, "compat", NULL)) {
        keep_as_it_is(ctx->arena, change->before, plan);
        return NULL;
    }
    CE_TRY(ce_toolkits_load(ctx, &toolkits));
    const ce_toolkit *toolkit = ce_toolkit_find(toolkits, plan->toolkit);
    if (!toolkit)
        return NULL;
    ce_fit fit = ce_toolkit_fit(ctx->arena, toolkit, machines);
    ce_compat_outlook outlook;
    CE_TRY(ce_compat_judge(ctx, machines, toolkit, &outlook));
    ce_artifact archive;
    CE_TRY(ce_compat_archive(ctx, machines, toolkit,
                             ce_routes_sources(ctx->arena, &input->routes, "compat"), &archive));
    bool useful = false;
    for (size_t i = 0; i < machines.len; i++)
        useful |= !machines.at[i].driver_cuda || ce_compat_needed(&machines.at[i], toolkit);
    const char *obstacle = outlook.obstacle;
    if (!useful)
        obstacle = ce_format(ctx->arena, "the driver runs CUDA %s by itself", toolkit->cuda);
    else if (!obstacle && !archive.path)
        obstacle = ce_format(ctx->arena, "the usable sources have none for CUDA %s and these GPUs",
                             toolkit->cuda);
    if (obstacle)
        return without_compat(ctx->arena, plan, &fit, obstacle);
    CE_PUSH(ctx->arena, plan->artifacts, archive);
    plan->compat = fit.level == CE_FIT_NO ? CE_COMPAT_REQUIRED : CE_COMPAT_OPTIONAL;
    ce_plan_reason(ctx->arena, plan,
                   "forward compatibility brings the library of driver %s, which is turned on "
                   "if it proves to work with the installed driver",
                   archive.version);
    return NULL;
}

static ce_error *add_names(ce_ctx *ctx, ce_strs *names)
{
    CE_PUSH(ctx->arena, *names, "compat");
    return NULL;
}

/* Each source keeps the libraries in a folder of its own naming. */
static ce_error *arrange(ce_ctx *ctx, const ce_env *env, ce_tree *tree)
{
    const char *folder = NULL;
    size_t count = tree->nodes.len;
    if (env->plan.compat == CE_COMPAT_UNUSED)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (ce_glob("compat/*/libcuda.so.1", tree->nodes.at[i].path))
            folder = ce_path_parent(ctx->arena, tree->nodes.at[i].path);
    for (size_t i = 0; folder && i < count; i++) {
        const char *path = tree->nodes.at[i].path, *name = ce_path_below(path, folder);
        if (name && !strchr(name, '/'))
            ce_tree_put(tree, (ce_node){.path = ce_path(ctx->arena, "compat", name),
                                        .link = ce_path_below(path, "compat")});
    }
    return NULL;
}

static ce_variables without_compat_folder(ce_arena *arena, ce_variables variables)
{
    ce_variables kept = {0};
    for (size_t i = 0; i < variables.len; i++)
        if (!ce_streq(variables.at[i].value, COMPAT_FOLDER))
            CE_PUSH(arena, kept, variables.at[i]);
    return kept;
}

/* `problem` is NULL when the library starts and finds a GPU. */
static ce_error *try_library(ce_ctx *ctx, ce_trial *trial, const char **problem)
{
    ce_arena *arena = ctx->arena;
    const char *folder = NULL;
    CE_TRY(ce_trial_folder(trial, "compat", &folder));
    const char *path = ce_os_getenv(arena, "LD_LIBRARY_PATH");
    const char *change = ce_format(arena, "LD_LIBRARY_PATH=%s%s%s", folder,
                                   ce_is_empty(path) ? "" : ":", path ? path : "");
    ce_probe probe;
    CE_TRY(ce_probe_cuda(ctx, CE_STRS(arena, change), &probe));
    *problem = NULL;
    if (probe.outcome == CE_PROBE_HUNG || probe.outcome == CE_PROBE_CRASHED)
        *problem = probe.outcome == CE_PROBE_HUNG ? "its library hangs" : "its library crashes";
    else if (!probe.path || !ce_path_below(probe.path, folder))
        *problem = "its library does not load";
    else if (!ce_probe_works(&probe))
        *problem = ce_format(arena, "the installed driver refuses it with error %d", probe.status);
    return NULL;
}

static ce_error *keep_verdict(ce_ctx *ctx, ce_env *env)
{
    ce_env before;
    CE_TRY(ce_env_read(ctx, env->folder, &before));
    for (size_t i = 0; i < before.variables.len; i++)
        if (ce_streq(before.variables.at[i].value, COMPAT_FOLDER))
            ce_variables_add(ctx->arena, &env->variables, before.variables.at[i]);
    return NULL;
}

static ce_error *probe_compat(ce_ctx *ctx, ce_env *env, ce_trial *trial)
{
    if (env->plan.compat == CE_COMPAT_UNUSED)
        return NULL;
    if (env->plan.compat_was_tried)
        return keep_verdict(ctx, env);
    ce_machine here;
    CE_TRY(ce_machine_detect(ctx, &here));
    const char *cuda = ce_version_head(ctx->arena, env->plan.toolkit, 2), *problem = NULL;
    if (!ce_probe_works(&here.readings->cuda)) {
        /* A repair on a login node keeps what a GPU node proved. */
        ce_warn(ctx,
                "forward compatibility cannot be tried without a usable GPU. To turn it on, run "
                "`cudaenv install %s --name %s --force` on a GPU node",
                cuda, env->name);
        return NULL;
    }
    env->variables = without_compat_folder(ctx->arena, env->variables);
    if (here.driver_cuda && ce_version_compare(here.driver_cuda, cuda) >= 0) {
        ce_note(ctx, "Forward compatibility stays off: this driver runs CUDA %s by itself.", cuda);
        return NULL;
    }
    CE_TRY(try_library(ctx, trial, &problem));
    if (problem && env->plan.compat == CE_COMPAT_REQUIRED)
        return ce_hint(ce_fail(CE_DRIVER_OLD, "CUDA %s needs forward compatibility here, but %s",
                               cuda, problem),
                       "update the driver; `cudaenv list --available` shows what runs as it is");
    if (problem) {
        ce_warn(ctx, "forward compatibility stays off: %s", problem);
        return NULL;
    }
    ce_variables_add(ctx->arena, &env->variables,
                     (ce_variable){.name = "LD_LIBRARY_PATH",
                                   .value = COMPAT_FOLDER,
                                   .action = CE_VARIABLE_LIBRARY});
    ce_note(ctx, "Forward compatibility works with this driver, and is turned on.");
    return NULL;
}

const ce_feature ce_compat_feature = {
    .names = add_names,
    .plan = plan_compat,
    .arrange = arrange,
    .probe = probe_compat,
};
