/* Locks of what is installed. */
#pragma once

#include "plan/lock.h"
#include "prefix/env.h"

/* A lock of exactly the environment's archives. It warns of what cannot travel in a lock. */
ce_error *ce_freeze(ce_ctx *ctx, const ce_env *env, ce_lockfile *out);

/* Refuses a file whose content would be lost: one that is no lock, or a lock of other machines. */
ce_error *ce_check_freeze_output(ce_ctx *ctx, const ce_env *env, const char *path);

/* Freezes an environment into the home before an upgrade. `is_new` is false when the very same lock
 * was kept before. */
ce_error *ce_keep_replaced(ce_ctx *ctx, const ce_env *env, const char **path, bool *is_new);
