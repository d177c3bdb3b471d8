/* The names that --with, --without, `add` and `drop` take. */
#pragma once

#include "config/context.h"
#include "plan/request.h"

ce_error *ce_part_names(ce_ctx *ctx, ce_strs *names);

/* Whether the word is a thing, or so like a thing, a CUDA version or a framework that
 * ce_check_things() has advice for it. */
ce_error *ce_resembles_thing(ce_ctx *ctx, const char *name, bool *resembles);

/* Checks the request's `with` and `without`. Messages call them by the two words. */
ce_error *ce_check_things(ce_ctx *ctx, const ce_request *request, const char *with,
                          const char *without);
