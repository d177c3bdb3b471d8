/* `install` and `lock` plan from what is typed. These say so when `add` or `freeze` was probably
 * meant, and change nothing. */
#pragma once

#include "cli/command.h"
#include "plan/lock.h"

/* Refuses a version that is really the name of a part or of an environment. */
ce_error *ce_check_version_argument(ce_cli *cli, const ce_request *request);

/* These take the request as it was typed. */
void ce_point_to_add(ce_cli *cli, const ce_request *typed, const ce_request *request,
                     ce_machines machines);
void ce_point_to_freeze(ce_cli *cli, const ce_request *typed, const ce_lockfile *lock);
