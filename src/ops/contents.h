/* What an environment holds, by the names that `add` and `drop` take. */
#pragma once

#include "prefix/sizes.h"

typedef struct {
    const char *name;
    ce_strs kinds;       /* as in COMPONENT:KIND; empty for what a feature adds, such as gcc */
    const char *version; /* NULL when only the toolkit's is known */
    ce_strs sources;
    int64_t bytes; /* negative when it has no archive of its own, or `size` is NULL */
} ce_held_component;

typedef CE_VEC(ce_held_component) ce_held_components;

ce_error *ce_env_contents(ce_ctx *ctx, const ce_env *env, const ce_env_size *size,
                          ce_held_components *out);
