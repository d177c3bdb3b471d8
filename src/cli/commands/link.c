#include "cli/output.h"
#include "ops/python.h"
#include "prefix/environments.h"
#include "shell/activation.h"

static const ce_option options[] = {
    {.name = "python",
     .value = "PATH",
     .help = "The virtual or conda environment, or its interpreter (default: the active one)",
     .complete = CE_COMPLETE_FILE},
    CE_DRY_RUN_OPTION,
    {0},
};

static ce_error *run(ce_cli *cli)
{
    ce_env env;
    ce_python python;
    CE_TRY(ce_python_linkable(cli->ctx, ce_value(cli, "python"), &python));
    CE_TRY(ce_env_select(cli->ctx, ce_arg(cli, 0), &env));
    bool dry_run = ce_flag(cli, "dry-run");
    CE_TRY(dry_run ? ce_env_check_usable(cli->ctx, &env) : ce_python_link(cli->ctx, &env, &python));
    const char *root = ce_os_native_path(cli->arena, python.root);
    if (!cli->json) {
        if (dry_run)
            ce_say(cli, "Would link %s to %s.", root, env.name);
        else
            ce_say(cli, "Linked %s to %s. Restart the interpreters and kernels that run there.",
                   root, env.name);
        return NULL;
    }
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set(json, "name", env.name);
    ce_json_set(json, "python", root);
    ce_say_json(cli, json);
    return NULL;
}

const ce_command ce_cmd_link = {
    .name = "link",
    .group = CE_GROUP_USE,
    .arguments = "[NAME]",
    .summary = "Tie a virtual environment to an environment, for editors and notebooks",
    .description = "Its interpreter then finds the libraries, the bindings, nvcc and the variables "
                   "however it is started, with no shell. The link follows later changes of the "
                   "environment, and does nothing once that is removed.",
    .examples = "cudaenv link 11.0 --python .venv\n"
                "cudaenv install --for .venv --link",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
