/* The part of `add` that concerns Python packages. */
#pragma once

#include "cli/changing.h"
#include "extension/typed.h"

/* Adds them and prints the result. `things` is the change that the same command made to the
 * environment, which joins the JSON; it may be NULL. */
ce_error *ce_cli_add_packages(ce_cli *cli, const ce_typed_packages *typed,
                              const ce_cli_change *things);
