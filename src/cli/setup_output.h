/* What `setup` prints, for people and for programs. */
#pragma once

#include "cli/output.h"
#include "setup/setup.h"

ce_error *ce_say_setup_plan(ce_cli *cli, const ce_setup *setup);
ce_error *ce_say_setup_done(ce_cli *cli, const ce_setup *setup, ce_strs proven);
