/* What `add`, `drop` and `upgrade` share: their options, and showing a change. */
#pragma once

#include "cli/plan_output.h"
#include "ops/change.h"
#include "plan/compare.h"

#define CE_CHANGE_NAME_OPTION                                                                      \
    {                                                                                              \
        .name = "name", .value = "NAME", .letter = 'n', .complete = CE_COMPLETE_ENV,               \
        .help = "Change this environment instead of the one in use"                                \
    }
#define CE_CHANGE_DRY_RUN_OPTION                                                                   \
    {                                                                                              \
        .name = "dry-run", .help = "Show what would change, and change nothing"                    \
    }

/* One run of such a command. */
typedef struct {
    ce_change change;
    ce_env before;
    const char *variables; /* what it set before, if it is the active one */
    ce_plan_input input;
    ce_applied applied; /* with --dry-run, what would be */
    const char *undo;   /* a lock that holds `before`, or NULL */
} ce_cli_change;

/* Finds the environment and makes the input for `change`. `name` may be NULL. */
ce_error *ce_cli_change_start(ce_cli *cli, const char *name, ce_cli_change *run);
ce_error *ce_cli_change_plan(ce_cli *cli, ce_cli_change *run);
/* Applies it, or with --dry-run only plans it. */
ce_error *ce_cli_change_apply(ce_cli *cli, ce_cli_change *run);
/* `unchanged` is the line for people when there was nothing to do. */
ce_error *ce_cli_change_report(ce_cli *cli, const ce_cli_change *run, const char *unchanged);

json_t *ce_differences_to_json(ce_differences differences); /* a new reference */
