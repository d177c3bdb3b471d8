/* Doing without a library that a framework only recommends, when it cannot be downloaded. */
#pragma once

#include "ops/install.h"

/* Applies the plan less that library, and warns if that succeeds. Takes `cause`, the error of the
 * attempt with it. If more than the library is out of reach, the error is that of the rest. */
ce_error *ce_apply_without(ce_ctx *ctx, const ce_plan *plan, const char *library,
                           const ce_apply_options *options, ce_error *cause, ce_applied *out);
