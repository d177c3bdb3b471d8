/* Bindings in a plan. `extras.python` records them:
 *
 *   {"tag": "cp311", "version": "3.11", "glibc": "2.36", "pinned": true,
 *    "bindings": {"cupy": {"choices": ["cupy-cuda12x>=14.0.0,<15", ...], "prebuilt": false}}}
 *
 * With "pinned", the plan's artifacts already hold every wheel. */
#pragma once

#include "features/python/supply.h"
#include "resolve/input.h"

/* Records the bindings among the wants, and adds the artifacts of those that conda-forge has. */
ce_error *ce_bindings_plan(ce_ctx *ctx, const ce_wants *wants, const ce_plan_input *input,
                           ce_plan *plan);

/* The record, or NULL when the plan has no bindings. */
json_t *ce_bindings_record(const ce_plan *plan);
ce_error *ce_bindings_read(ce_arena *arena, const ce_catalog *catalog, const ce_plan *plan,
                           ce_bindings *out);

/* An installer for the plan's interpreter, which has no program where it is not known. */
ce_error *ce_bindings_installer(ce_ctx *ctx, const ce_plan *plan, ce_installer *out);
