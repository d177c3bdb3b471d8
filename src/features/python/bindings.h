/* Choosing the bindings of a plan, and reading them back from it. */
#pragma once

#include "features/python/supply.h"
#include "resolve/input.h"

/* Records the bindings among the wants, and adds the artifacts of those that conda-forge has. */
ce_error *ce_bindings_plan(ce_ctx *ctx, const ce_wants *wants, const ce_plan_input *input,
                           ce_plan *plan);

ce_error *ce_bindings_read(ce_arena *arena, const ce_catalog *catalog, const ce_plan *plan,
                           ce_bindings *out);

/* An installer for the plan's interpreter, which has no program where it is not known. */
ce_error *ce_bindings_installer(ce_ctx *ctx, const ce_plan *plan, ce_installer *out);
