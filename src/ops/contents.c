#include "ops/contents.h"

#include "features/python/interpreter.h"
#include "manifest/library_names.h"
#include "ops/things.h"

static ce_strs kinds_held(ce_arena *arena, const ce_plan *plan, const char *component)
{
    const char *start = ce_format(arena, "%s:", component);
    ce_strs kinds = {0};
    for (size_t i = 0; i < plan->parts.len; i++)
        if (ce_starts_with(plan->parts.at[i], start))
            CE_PUSH(arena, kinds, plan->parts.at[i] + strlen(start));
    return kinds;
}

/* Of a component's archives, the one that gives it its version. A binding's may be a dependency's,
 * so the name counts first, and then the size. */
static bool outranks(const ce_artifact *a, const ce_artifact *b)
{
    bool a_named = strstr(a->name, a->component), b_named = strstr(b->name, b->component);
    return a_named == b_named ? a->size > b->size : a_named;
}

static int64_t bytes_from(const ce_env_size *size, ce_strs entries)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < size->entries.len; i++)
        if (ce_strs_has(entries, size->entries.at[i].entry))
            bytes += size->entries.at[i].bytes;
    return bytes;
}

static ce_held_component describe(ce_arena *arena, const ce_plan *plan, const ce_env_size *size,
                                  const char *name)
{
    ce_held_component held = {.name = name, .kinds = kinds_held(arena, plan, name), .bytes = -1};
    const ce_artifact *main = NULL, *installer = ce_plan_installer(plan);
    ce_strs entries = {0};
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        if (!ce_streq(artifact->component, name))
            continue;
        ce_strs_add(arena, &held.sources, artifact->source);
        ce_strs_add(arena, &entries, artifact->entry);
        if (!main || outranks(artifact, main))
            main = artifact;
    }
    held.version = main ? main->version : ce_plan_library(plan, name);
    if (ce_streq(name, CE_COMPILER_COMPONENT))
        held.version = plan->managed_gcc;
    if (!main && held.kinds.len)
        CE_PUSH(arena, held.sources, installer ? installer->source : plan->source);
    if (main && size && size->known)
        held.bytes = bytes_from(size, entries);
    return held;
}

/* An adopted toolkit has no archives, but on Linux its libraries' full names hold their versions.
 */
static ce_error *find_versions(ce_ctx *ctx, const ce_env *env, ce_held_components held)
{
    ce_library_names known;
    CE_TRY(ce_library_names_load(ctx, &known));
    for (size_t i = 0; i < env->library_folders.len; i++) {
        ce_strs files = ce_list_matching(ctx->arena, env->library_folders.at[i], "*.so.*.*.*");
        for (size_t j = 0; j < files.len; j++) {
            ce_library_name name;
            /* NVVM's own version is not nvcc's. */
            if (!ce_library_identify(ctx->arena, &known, files.at[j], &name) ||
                ce_streq(name.component, "nvcc"))
                continue;
            for (size_t k = 0; k < held.len; k++)
                if (!held.at[k].version && ce_streq(held.at[k].name, name.component))
                    held.at[k].version =
                        strstr(ce_lower(ctx->arena, files.at[j]), ".so.") + strlen(".so.");
        }
    }
    return NULL;
}

ce_error *ce_env_contents(ce_ctx *ctx, const ce_env *env, const ce_env_size *size,
                          ce_held_components *out)
{
    ce_strs names;
    *out = (ce_held_components){0};
    CE_TRY(ce_part_names(ctx, &names));
    for (size_t i = 0; i < names.len; i++) {
        ce_held_component held = describe(ctx->arena, &env->plan, size, names.at[i]);
        if (held.sources.len || ce_plan_has_binding(&env->plan, held.name))
            CE_PUSH(ctx->arena, *out, held);
    }
    return env->adopted ? find_versions(ctx, env, *out) : NULL;
}
