#include "cli/switching.h"

static ce_error *run(ce_cli *cli)
{
    ce_env env;
    CE_TRY(ce_cli_select(cli, &env));
    const char *program = ce_value(cli, "shell");
    ce_note(cli->ctx, "Starting a shell in %s (CUDA %s); `exit` leaves it", env.name,
            env.plan.toolkit);
    return ce_cli_exec(cli, &env,
                       CE_STRS(cli->arena, program ? program : ce_shell_program(cli->arena)));
}

static const ce_option options[] = {
    {.name = "shell",
     .value = "PROGRAM",
     .help = "Start this shell instead of the one that you are in",
     .complete = CE_COMPLETE_SHELL},
    CE_NO_LIBS_OPTION,
    {0},
};

const ce_command ce_cmd_shell = {
    .name = "shell",
    .group = CE_GROUP_USE,
    .arguments = "[NAME]",
    .summary = "Start a new shell inside an environment",
    .description = "It needs no hook and runs no script, so it also works where PowerShell's "
                   "execution policy blocks scripts.",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
