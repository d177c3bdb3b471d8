#include "cli/switching.h"

static ce_error *run(ce_cli *cli)
{
    if (!cli->rest.len || cli->args.len > 1)
        return ce_hint(ce_fail(CE_USAGE, "`cudaenv run` needs `--` and then a command"),
                       "usage: cudaenv run [NAME] -- COMMAND...");
    ce_env env;
    CE_TRY(ce_cli_select(cli, &env));
    return ce_cli_exec(cli, &env, cli->rest);
}

static const ce_option options[] = {CE_NO_LIBS_OPTION, {0}};

const ce_command ce_cmd_run = {
    .name = "run",
    .group = CE_GROUP_USE,
    .arguments = "[NAME] -- COMMAND...",
    .summary = "Run one command inside an environment",
    .description = "The exit status is the command's. Without NAME, the active environment is "
                   "meant, then the nearest .cuda-version, the default, or the only one.",
    .examples = "cudaenv run -- nvcc --version\n"
                "cudaenv run 11.0 -- python train.py",
    .options = options,
    .max_args = CE_ANY_NUMBER,
    .complete = CE_COMPLETE_ENV,
    .takes_command = true,
    .run = run,
};
