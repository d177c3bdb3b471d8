/* The PTX target from which nvcc and NVRTC build a machine-code target. */
#pragma once

#include "config/context.h"

/* Both are written like "8.6". With few exceptions the answer is the target itself. */
ce_error *ce_virtual_target(ce_ctx *ctx, const char *target, const char **out);
