/* What `list` and `show` both say of an environment. */
#pragma once

#include "cli/output.h"
#include "ops/links.h"
#include "prefix/health.h"
#include "prefix/sizes.h"

typedef struct {
    bool active, is_default;
    ce_env_faults faults;
    ce_env_size size;
    ce_strs links;
} ce_env_state;

/* Sets the keys of one of `list`'s environments. */
void ce_env_to_json(ce_arena *arena, const ce_env *env, const ce_env_state *state, json_t *json);
