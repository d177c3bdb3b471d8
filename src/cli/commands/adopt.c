#include "ops/adopt.h"
#include "cli/output.h"
#include "platform/os.h"
#include "prefix/survey.h"
#include "resolve/machines.h"

static void show(ce_cli *cli, const ce_env *env, json_t *all)
{
    const char *cudnn = ce_plan_library(&env->plan, "cudnn");
    const char *prefix = ce_os_native_path(cli->arena, env->prefix);
    json_t *json = ce_json_add_object(all);
    ce_json_set(json, "name", env->name);
    ce_json_set(json, "toolkit", env->plan.toolkit);
    ce_json_set(json, "prefix", prefix);
    ce_json_set_opt(ce_json_set_object(json, "libraries"), "cudnn", cudnn);
    ce_json_set_strs(json, "warnings", env->plan.warnings);
    if (cli->json)
        return;
    for (size_t i = 0; i < env->plan.warnings.len; i++)
        ce_warn(cli->ctx, "%s", env->plan.warnings.at[i]);
    ce_say(cli, "Adopted CUDA %s%s%s in %s. Use it with `cudaenv activate %s`.", env->plan.toolkit,
           cudnn ? " and cuDNN " : "", cudnn ? cudnn : "", prefix, env->name);
}

static ce_error *run(ce_cli *cli)
{
    ce_strs paths = cli->args.len ? cli->args : ce_usual_toolkits(cli->arena);
    const char *name = ce_value(cli, "name");
    if (!paths.len)
        return ce_hint(ce_fail(CE_NOT_FOUND, "there is no CUDA toolkit in the usual places"),
                       "name its folder: `cudaenv adopt PATH`");
    if (name && paths.len > 1)
        return ce_hint(ce_fail(CE_USAGE, "--name fits one toolkit, and there are %zu", paths.len),
                       "name one: `cudaenv adopt PATH --name NAME`");
    ce_machines machines;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    json_t *json = ce_json_own(cli->arena, json_object());
    json_t *adopted = ce_json_set_array(json, "adopted"),
           *failed = ce_json_set_array(json, "failed");
    for (size_t i = 0; i < paths.len; i++) {
        ce_env env;
        ce_error *err = ce_adopt(cli->ctx, paths.at[i], name, machines, &env);
        if (err && paths.len == 1)
            return err;
        if (!err) {
            show(cli, &env, adopted);
            continue;
        }
        /* Uninstallers leave empty folders behind, which must not stop the rest. */
        ce_warn(cli->ctx, "%s is not adopted: %s%s%s", paths.at[i], err->message,
                err->hint ? "; " : "", err->hint ? err->hint : "");
        json_array_append_new(failed, ce_json_string(paths.at[i]));
        ce_error_free(err);
    }
    cli->status = json_array_size(failed) && (cli->args.len || !json_array_size(adopted));
    if (cli->json)
        ce_say_json(cli, json);
    return NULL;
}

static const ce_option options[] = {
    {.name = "name",
     .value = "NAME",
     .help = "The environment's name, instead of major.minor",
     .letter = 'n'},
    {0},
};

const ce_command ce_cmd_adopt = {
    .name = "adopt",
    .group = CE_GROUP_INSTALL,
    .arguments = "[PATH...]",
    .summary = "Register a toolkit that is already installed",
    .description =
        "The toolkit becomes an environment that you can activate and test like any "
        "other, together with a cuDNN inside it or beside it. With no path, every "
        "toolkit in the usual places is adopted.\n"
        "cudaenv never changes an adopted toolkit's files, and `remove` only forgets it.",
    .examples = "cudaenv adopt\ncudaenv adopt /usr/local/cuda-11.8 --name system",
    .options = options,
    .max_args = CE_ANY_NUMBER,
    .complete = CE_COMPLETE_FOLDER,
    .run = run,
};
