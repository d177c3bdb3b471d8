#pragma once

#include "cli/command.h"

/* Help for one command, or with NULL the list of commands. */
void ce_show_help(ce_cli *cli, const ce_command *command);

/* "-o, --output FILE" */
char *ce_option_usage(ce_arena *arena, const ce_option *option);

/* Says which other names the command has; NULL when it has none. */
const char *ce_aliases_sentence(ce_arena *arena, const ce_command *command);
