#include "plan/compare.h"

static json_t *contents(ce_arena *arena, const ce_plan *plan)
{
    json_t *json = ce_json_own(arena, ce_plan_to_json(plan, CE_PLAN_PORTABLE));
    json_object_del(json, "profile");
    json_object_del(json_object_get(json_object_get(json, "extras"), "python"), "pinned");
    return json;
}

static bool has_same_host(const ce_plan *a, const ce_plan *b)
{
    return a->host == b->host && ce_streq(a->host_compiler.kind, b->host_compiler.kind) &&
           ce_streq(a->host_compiler.version, b->host_compiler.version) &&
           ce_streq(a->host_compiler.path, b->host_compiler.path);
}

bool ce_plan_has_same_files(ce_arena *arena, const ce_plan *plan, const ce_plan *installed)
{
    /* The wheels that bindings need are not known before the plan is applied. */
    if (plan->python.bindings.len && !plan->python.pinned)
        return false;
    return (plan->host == CE_HOST_UNCHOSEN || has_same_host(plan, installed)) &&
           json_equal(contents(arena, plan), contents(arena, installed));
}

/* That of its largest archive, or else of the installer that holds it. */
static const char *version_of(const ce_plan *plan, const char *component)
{
    const ce_artifact *largest = NULL;
    if (ce_streq(component, CE_COMPILER_COMPONENT))
        return plan->managed_gcc;
    if (ce_plan_library(plan, component))
        return ce_plan_library(plan, component);
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        bool is_dependency = artifact->folder && ce_ends_with(artifact->folder, "/dependencies");
        if (ce_streq(artifact->component, component) && !is_dependency &&
            (!largest || artifact->size > largest->size))
            largest = artifact;
    }
    if (largest)
        return largest->version;
    return ce_plan_has_binding(plan, component) ? "" : plan->toolkit;
}

/* Its parts, and its other things as if each were a part. */
static ce_strs holdings(ce_arena *arena, const ce_plan *plan)
{
    ce_strs all = {0};
    for (size_t i = 0; i < plan->parts.len; i++)
        CE_PUSH(arena, all, plan->parts.at[i]);
    for (size_t i = 0; i < plan->python.bindings.len; i++)
        CE_PUSH(arena, all, plan->python.bindings.at[i].name);
    if (plan->managed_gcc)
        CE_PUSH(arena, all, CE_COMPILER_COMPONENT);
    if (plan->compat != CE_COMPAT_UNUSED)
        CE_PUSH(arena, all, "compat");
    return all;
}

static ce_strs parts_of(ce_arena *arena, ce_strs held, const char *thing)
{
    ce_strs parts = {0};
    for (size_t i = 0; i < held.len; i++)
        if (ce_streq(ce_part_thing(arena, held.at[i]), thing))
            CE_PUSH(arena, parts, held.at[i]);
    ce_strs_sort(parts);
    return parts;
}

ce_differences ce_plan_differences(ce_arena *arena, const ce_plan *before, const ce_plan *after)
{
    ce_differences found = {0};
    if (!ce_streq(before->toolkit, after->toolkit))
        CE_PUSH(arena, found,
                (ce_difference){.name = CE_TOOLKIT_PRODUCT,
                                .before = before->toolkit,
                                .after = after->toolkit});
    ce_strs had = holdings(arena, before), has = holdings(arena, after), things = {0};
    for (size_t i = 0; i < had.len + has.len; i++)
        ce_strs_add(arena, &things,
                    ce_part_thing(arena, i < had.len ? had.at[i] : has.at[i - had.len]));
    ce_strs_sort(things);
    for (size_t i = 0; i < things.len; i++) {
        const char *thing = things.at[i], *component = ce_thing_component(arena, thing);
        ce_strs old = parts_of(arena, had, thing), new = parts_of(arena, has, thing);
        ce_difference difference = {.name = thing,
                                    .before = old.len ? version_of(before, component) : NULL,
                                    .after = new.len ? version_of(after, component) : NULL};
        if (!ce_streq(difference.before, difference.after) ||
            !ce_streq(ce_join(arena, old, " "), ce_join(arena, new, " ")))
            CE_PUSH(arena, found, difference);
    }
    return found;
}
