#include "cli/switching.h"
#include "platform/os.h"
#include "prefix/environments.h"

static ce_error *run(ce_cli *cli)
{
    const char *active = ce_env_active_name(cli->ctx);
    if (active && ce_is_empty(ce_os_getenv(cli->arena, CE_RECORD_VARIABLE)))
        return ce_hint(ce_fail(CE_FAILED, "%.100s was not activated by cudaenv", active),
                       "if it came from a module, unload that");
    CE_TRY(ce_cli_switch(cli, NULL, (ce_strs){0}));
    if (!active && ce_os_is_terminal(CE_STDERR))
        ce_note(cli->ctx, "No environment is active");
    return NULL;
}

static const ce_option options[] = {
    {.name = "shell",
     .value = "SHELL",
     .help = "Print the code for this shell to evaluate",
     .complete = CE_COMPLETE_SHELL},
    {0},
};

const ce_command ce_cmd_deactivate = {
    .name = "deactivate",
    .group = CE_GROUP_USE,
    .summary = "Stop using the active environment",
    .description = "Gives each variable back what it had, and keeps what you changed meanwhile.",
    .options = options,
    .ignores_bad_settings = true,
    .changes_shell = true,
    .run = run,
};
