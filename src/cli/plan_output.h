/* Plans for people and for programs. */
#pragma once

#include "cli/output.h"
#include "ops/install.h"

/* The plan's JSON form, owned by the arena. `cost` may be NULL for a plan that was applied. */
ce_error *ce_plan_report(ce_cli *cli, const ce_plan *plan, const ce_cost *cost, json_t **out);

/* What --dry-run shows: the choices, their reasons, the archives and the cost. */
void ce_say_plan(ce_cli *cli, const ce_plan *plan, const ce_cost *cost);

/* A titled list after an empty line, or nothing when it is empty. */
void ce_say_list(ce_cli *cli, const char *title, ce_strs lines);

/* "cudnn 8.0.5, nccl 2.9.9" */
const char *ce_plan_libraries_text(ce_arena *arena, const ce_plan *plan);
