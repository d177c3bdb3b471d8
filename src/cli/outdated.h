/* `list --outdated`. */
#pragma once

#include "cli/command.h"

ce_error *ce_list_outdated(ce_cli *cli);
