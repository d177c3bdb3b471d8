/* An environment in the user's own variables on Windows, for programs that no shell starts.
 * HOME/persisted.json records what was changed, so that exactly that can be undone. */
#pragma once

#include "prefix/env.h"

/* Takes the place of the one persisted before. CE_UNSUPPORTED on other systems. */
ce_error *ce_env_persist(ce_ctx *ctx, const ce_env *env);

/* Restores the variables, keeping what the user changed meanwhile. Fine when there is none. */
ce_error *ce_env_unpersist(ce_ctx *ctx);

const char *ce_env_persisted_name(ce_ctx *ctx); /* NULL when there is none */
