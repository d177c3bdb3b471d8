/* The options that `install` and `lock` share. */
#pragma once

#include "cli/command.h"
#include "plan/request.h"

extern const ce_option ce_request_options[];

/* Reads those options, and the first argument as the version. */
ce_request ce_request_from_cli(const ce_cli *cli);
