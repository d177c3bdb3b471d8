/* What an environment keeps from its receipt, because it must not or cannot be planned again: the
 * choices for a target or an interpreter that was deleted, and all that `add`, `drop` and `upgrade`
 * are not about. */
#pragma once

#include "resolve/input.h"

/* ce_make_plan() for the environment that holds `old`. The input's request is the whole one, and
 * `newer` is what was just typed. */
ce_error *ce_plan_over(ce_ctx *ctx, const ce_plan_input *input, const ce_request *newer,
                       const ce_plan *old, ce_plan *out);
