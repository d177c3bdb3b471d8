/* `add`, `drop` and `upgrade`: changing part of an environment, and keeping the rest as it is. */
#pragma once

#include "ops/install.h"

/* Refuses an environment that is adopted, or is not in the user's home. */
ce_error *ce_check_changeable(ce_ctx *ctx, const ce_env *env);

/* The input for ce_plan_change() and ce_install_input(). Of `options`, only `python`, `from`,
 * `allow_unverified` and `force` count. The change must outlive the input. */
ce_error *ce_change_input(ce_ctx *ctx, const ce_env *env, const ce_change *change,
                          const ce_request *options, ce_machines machines, ce_plan_input *out);

/* What `add` with these things would make of the environment. Changes nothing. */
ce_error *ce_plan_add(ce_ctx *ctx, const ce_env *env, ce_additions things, ce_machines machines,
                      ce_plan *out);

/* For ce_plan_change(): ties the input's change to the plan that the environment holds now, which
 * must outlive the input. */
ce_error *ce_change_begin(ce_ctx *ctx, const ce_plan *before, ce_plan_input *input);
