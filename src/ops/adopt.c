#include "ops/adopt.h"

#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "features/compiler/feature.h"
#include "manifest/library_names.h"
#include "platform/os.h"
#include "prefix/shared_libraries.h"
#include "prefix/survey.h"
#include "prefix/transaction.h"
#include "resolve/fit.h"
#include "shell/activation.h"

static ce_error *list_parts(ce_ctx *ctx, const ce_survey *survey, ce_plan *plan)
{
    ce_library_names known;
    CE_TRY(ce_library_names_load(ctx, &known));
    for (size_t i = 0; i < survey->library_folders.len; i++) {
        ce_strs files = {0};
        CE_TRY(ce_list_if_present(ctx->arena, survey->library_folders.at[i], &files));
        for (size_t j = 0; j < files.len; j++) {
            ce_library_name name;
            if (ce_library_identify(ctx->arena, &known, files.at[j], &name) && name.component &&
                name.suffix &&
                ce_is_file(ce_path(ctx->arena, survey->library_folders.at[i], files.at[j])))
                ce_strs_add(ctx->arena, &plan->parts,
                            ce_format(ctx->arena, "%s:lib", name.component));
        }
    }
    if (survey->has_nvcc)
        CE_PUSH(ctx->arena, plan->parts, "nvcc:bin");
    if (survey->cudnn)
        ce_strs_add(ctx->arena, &plan->parts, "cudnn:lib");
    ce_strs_sort(plan->parts);
    if (survey->cudnn)
        CE_PUSH(ctx->arena, plan->libraries,
                (ce_library_choice){.name = "cudnn", .version = survey->cudnn});
    return NULL;
}

/* Activation knows lib64 and targets. Another folder joins the loader path unless that would
 * bring a C++ library along, as in a conda environment or a system's own folder. */
static void add_library_paths(ce_arena *arena, const ce_survey *survey, ce_env *env)
{
    const char *variable = survey->windows ? "PATH" : "LD_LIBRARY_PATH";
    const char *runtime = ce_shared_library_find(arena, survey->library_folders, "cudart");
    const char *folder = runtime ? ce_path_parent(arena, runtime) : NULL;
    const char *below = folder ? ce_path_below(folder, survey->prefix) : NULL;
    if (below && (ce_streq(below, "lib") || ce_starts_with(below, "lib/")) &&
        !ce_exists(ce_path(arena, folder, "libstdc++.so.6")))
        ce_variables_add(
            arena, &env->variables,
            (ce_variable){.name = variable, .value = folder, .action = CE_VARIABLE_LIBRARY});
    if (survey->cudnn_folder)
        ce_variables_add(arena, &env->variables,
                         (ce_variable){.name = variable,
                                       .value = ce_os_native_path(arena, survey->cudnn_folder),
                                       .action = CE_VARIABLE_LIBRARY});
    env->system_cudnn = survey->system_cudnn;
    env->library_folders = survey->library_folders;
}

static ce_error *judge(ce_ctx *ctx, const ce_survey *survey, ce_machines machines, ce_env *env)
{
    ce_plan *plan = &env->plan;
    ce_toolkits toolkits;
    CE_TRY(ce_toolkits_load(ctx, &toolkits));
    const ce_toolkit *toolkit = ce_toolkit_find(toolkits, survey->version);
    if (!toolkit) {
        ce_plan_warn(ctx->arena, plan,
                     "cudaenv knows nothing about CUDA %s; `cudaenv update` may help",
                     survey->version);
        return NULL;
    }
    ce_fit fit = ce_toolkit_fit(ctx->arena, toolkit, machines);
    for (size_t i = 0; i < fit.limits.len; i++)
        ce_plan_warn(ctx->arena, plan, "%s", fit.limits.at[i]);
    if (survey->has_nvcc && !survey->windows && !survey->debian)
        ce_name_host_compiler(ctx, toolkit, env);
    return NULL;
}

static ce_error *check_name_is_free(ce_ctx *ctx, const ce_env *env)
{
    ce_env_place place;
    CE_TRY(ce_env_place_of(env->folder, &place));
    if (place == CE_PLACE_FREE)
        return NULL;
    ce_env there;
    CE_TRY(ce_env_read(ctx, env->folder, &there));
    if (there.adopted && ce_streq(there.prefix, env->prefix))
        return NULL;
    return ce_hint(ce_fail(CE_EXISTS, "there is already an environment named %s", env->name),
                   "give this one another name, as in `--name %s-system`", env->name);
}

static ce_error *publish(ce_ctx *ctx, ce_transaction *transaction, const ce_env *env)
{
    ce_tree tree = {.index.arena = ctx->arena};
    CE_TRY(check_name_is_free(ctx, env));
    ce_env_add_scripts(ctx, env, &tree);
    const char *receipt = ce_json_text(ctx->arena, ce_env_receipt(ctx->arena, env));
    ce_tree_put(&tree, (ce_node){.path = CE_RECEIPT_PATH, .text = receipt});
    return ce_transaction_publish(transaction, &tree, NULL);
}

static ce_error *check_adoptable(ce_ctx *ctx, const ce_survey *survey)
{
    const char *shown = ce_os_native_path(ctx->arena, survey->prefix);
    CE_TRY(ce_check_storable(survey->prefix));
    if (survey->windows != ce_os_is_windows())
        return ce_hint(ce_fail(CE_CONFLICT, "%s is a toolkit for %s", shown,
                               survey->windows ? "Windows" : "Linux"),
                       "its programs cannot run here; `cudaenv install %s` gets this system's",
                       ce_version_head(ctx->arena, survey->version, 2));
    /* Removing the environment that holds it would delete an adopted toolkit's files. */
    const char *envs = ce_os_realpath(ctx->arena, ce_home_path(ctx, "envs"));
    if (envs && ce_path_below(survey->prefix, envs))
        return ce_hint(ce_fail(CE_EXISTS, "%s lies among cudaenv's own environments", shown),
                       "`cudaenv list` shows them");
    return NULL;
}

ce_error *ce_adopt(ce_ctx *ctx, const char *path, const char *name, ce_machines machines,
                   ce_env *out)
{
    ce_survey survey;
    CE_TRY(ce_survey_toolkit(ctx, path, &survey));
    CE_TRY(check_adoptable(ctx, &survey));
    bool jetson = ce_streq(ce_os_platform(), "linux-sbsa") &&
                  ce_is_folder(ce_path(ctx->arena, survey.prefix, "targets/aarch64-linux"));
    ce_plan plan = {.name = name ? name : ce_version_head(ctx->arena, survey.version, 2),
                    .toolkit = survey.version,
                    .platform = jetson ? "linux-aarch64" : ce_os_platform(),
                    .source = "adopted"};
    CE_TRY(ce_check_name(plan.name));
    CE_TRY(list_parts(ctx, &survey, &plan));
    *out = ce_env_for_plan(ctx, &plan);
    out->adopted = true;
    out->prefix = survey.prefix;
    add_library_paths(ctx->arena, &survey, out);
    CE_TRY(judge(ctx, &survey, machines, out));
    /* The receipt holds more paths, such as those of cuDNN and of the host compiler. */
    CE_TRY(ce_json_check_storable(ce_env_receipt(ctx->arena, out)));
    CE_TRY(ce_env_check_usable(ctx, out));
    CE_TRY(ce_home_prepare(ctx));
    ce_transaction *transaction = NULL;
    CE_TRY(ce_transaction_open(ctx, plan.name, &transaction));
    ce_error *err = publish(ctx, transaction, out);
    ce_transaction_close(transaction);
    return err;
}
