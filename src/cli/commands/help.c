#include "cli/help.h"

static ce_error *run(ce_cli *cli)
{
    const ce_command *command = NULL;
    if (cli->args.len)
        CE_TRY(ce_command_find(cli->arena, cli->args.at[0], &command));
    ce_show_help(cli, command);
    return NULL;
}

const ce_command ce_cmd_help = {
    .name = "help",
    .group = CE_GROUP_SETUP,
    .arguments = "[COMMAND]",
    .summary = "List the commands, or describe one",
    .max_args = 1,
    .complete = CE_COMPLETE_COMMAND,
    .ignores_bad_settings = true,
    .run = run,
};
