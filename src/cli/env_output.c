#include "cli/env_output.h"

#include "platform/os.h"

static void set_size(json_t *json, const char *key, const ce_env_size *size, int64_t bytes)
{
    if (size->known)
        ce_json_set_int(json, key, bytes);
    else
        ce_json_set(json, key, NULL);
}

void ce_env_to_json(ce_arena *arena, const ce_env *env, const ce_env_state *state, json_t *json)
{
    ce_json_set(json, "name", env->name);
    ce_json_set(json, "toolkit", env->plan.toolkit);
    ce_json_set(json, "platform", env->plan.platform);
    ce_json_set(json, "source", env->plan.source);
    ce_json_set(json, "profile", env->plan.profile);
    ce_json_set(json, "prefix", ce_os_native_path(arena, env->prefix));
    json_t *libraries = ce_json_set_object(json, "libraries");
    for (size_t i = 0; i < env->plan.libraries.len; i++)
        ce_json_set(libraries, env->plan.libraries.at[i].name, env->plan.libraries.at[i].version);
    ce_json_set_bool(json, "active", state->active);
    ce_json_set_bool(json, "default", state->is_default);
    ce_json_set_bool(json, "adopted", env->adopted);
    ce_json_set_bool(json, "site", env->site);
    ce_strs faults = {0};
    for (size_t i = 0; i < state->faults.len; i++)
        CE_PUSH(arena, faults, state->faults.at[i].summary);
    ce_json_set_strs(json, "faults", faults);
    ce_json_set_strs(json, "parts", env->plan.parts);
    ce_json_set_strs(json, "links", state->links);
    set_size(json, "size_bytes", &state->size, state->size.bytes);
    set_size(json, "unshared_bytes", &state->size, state->size.unshared);
}
