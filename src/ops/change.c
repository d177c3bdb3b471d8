#include "ops/change.h"

#include "features/python/catalog.h"
#include "platform/os.h"
#include "resolve/fit.h"
#include "resolve/parts.h"

ce_error *ce_check_changeable(ce_ctx *ctx, const ce_env *env)
{
    const char *prefix = ce_os_native_path(ctx->arena, env->prefix);
    if (env->adopted)
        return ce_hint(ce_fail(CE_UNSUPPORTED,
                               "%s is the adopted toolkit in %s, which cudaenv does not change",
                               env->name, prefix),
                       "install one of cudaenv's own beside it: `cudaenv install %s --name NAME`",
                       env->plan.toolkit);
    if (env->site)
        return ce_hint(ce_fail(CE_DENIED, "%s lies in %s, outside your home", env->name, prefix),
                       "make a copy of your own with `cudaenv freeze %s -o copy.lock` and `cudaenv "
                       "sync copy.lock`, and activate that",
                       env->name);
    return NULL;
}

/* The manifest lists what NVIDIA's archives hold on Linux. */
static ce_error *check_platform(ce_ctx *ctx, const ce_plan *plan, ce_additions things)
{
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    for (size_t i = 0; ce_platform_is_windows(plan->platform) && i < things.len; i++) {
        const char *thing = things.at[i].name;
        const ce_component *c = ce_component_find(inventory, ce_thing_component(ctx->arena, thing));
        if (ce_thing_is_static(thing) && ce_streq(c->group, "libraries"))
            return ce_hint(ce_fail(CE_UNAVAILABLE, "there is no static %s for Windows", c->title),
                           "link its DLL; `cudaenv ship` puts that beside your program");
    }
    return NULL;
}

static ce_error *check_file(ce_arena *arena, const ce_request *request, const ce_local_file *file)
{
    for (size_t i = 0; i < request->with.len; i++)
        if (ce_streq(ce_thing_component(arena, request->with.at[i].name), file->component))
            return NULL;
    const char *path = ce_os_native_path(arena, file->path);
    if (ce_streq(file->component, "toolkit"))
        return ce_hint(ce_fail(CE_USAGE, "%s holds a whole toolkit", path),
                       "give it to `cudaenv install`");
    return ce_hint(
        ce_fail(CE_USAGE, "%s holds %s, which is not being added", path, file->component),
        "name %s after `add`", file->component);
}

ce_error *ce_change_input(ce_ctx *ctx, const ce_env *env, const ce_change *change,
                          const ce_request *options, ce_machines machines, ce_plan_input *out)
{
    ce_request request = {.name = env->name,
                          .with = change->added,
                          .without = change->dropped,
                          .python = options->python,
                          .from = options->from,
                          .allow_unverified = options->allow_unverified,
                          .force = options->force};
    CE_TRY(ce_check_things(ctx, &request, "add", "drop"));
    CE_TRY(ce_check_changeable(ctx, env));
    CE_TRY(check_platform(ctx, &env->plan, change->added));
    /* It was made for another kind of machine, of which nothing more is known here. */
    if (!ce_streq(machines.at[0].platform, env->plan.platform)) {
        machines = (ce_machines){0};
        CE_PUSH(ctx->arena, machines, (ce_machine){.platform = env->plan.platform});
    }
    *out = ce_plan_input_of(ctx, &request, machines);
    out->change = change;
    CE_TRY(ce_identify_files(ctx, out));
    for (size_t i = 0; i < out->files.len; i++)
        CE_TRY(check_file(ctx->arena, &request, &out->files.at[i]));
    return NULL;
}

ce_error *ce_plan_add(ce_ctx *ctx, const ce_env *env, ce_additions things, ce_machines machines,
                      ce_plan *out)
{
    ce_change change = {.added = things};
    ce_plan_input input;
    const char *base = NULL;
    CE_TRY(ce_change_input(ctx, env, &change, &(ce_request){0}, machines, &input));
    return ce_plan_change(ctx, &input, out, &base);
}

/* Whether a later `install` would bring the thing back, unless it is left out by name. */
static bool comes_unasked(ce_arena *arena, const ce_inventory *inventory, const ce_plan *before,
                          const char *thing)
{
    if (ce_plan_has_binding(before, thing) || ce_streq(thing, "compat"))
        return false;
    if (!before->profile || before->request.targets.len || ce_streq(thing, CE_COMPILER_COMPONENT))
        return true;
    ce_plan_input profile = {.request.profile = before->profile};
    ce_strs parts = ce_parts_wanted(arena, inventory, &profile).parts;
    for (size_t i = 0; i < parts.len; i++)
        if (ce_streq(ce_part_thing(arena, parts.at[i]), thing))
            return true;
    return false;
}

static ce_error *note_dropped_bindings(ce_ctx *ctx, ce_change *change)
{
    if (!change->dropped.len || !change->before->python.bindings.len)
        return NULL;
    ce_catalog catalog;
    CE_TRY(ce_catalog_load(ctx, &catalog));
    for (size_t i = 0; i < catalog.frameworks.len; i++) {
        const ce_framework *binding = &catalog.frameworks.at[i];
        bool goes = ce_strs_has(change->dropped, binding->name) &&
                    ce_plan_has_binding(change->before, binding->name);
        for (size_t p = 0; goes && p < binding->parts.len; p++)
            CE_PUSH(ctx->arena, change->released, binding->parts.at[p]);
    }
    return NULL;
}

ce_error *ce_change_begin(ce_ctx *ctx, const ce_plan *before, ce_plan_input *input)
{
    ce_arena *arena = ctx->arena;
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    ce_change *change = CE_NEW(arena, ce_change);
    *change = *input->change;
    change->before = before;
    input->change = change;
    CE_TRY(note_dropped_bindings(ctx, change));
    if (change->upgrades)
        input->is_stored = NULL;
    /* The request is kept for later installs, and must lead to the same parts. */
    ce_strs lifted = {0};
    ce_strs fresh = ce_parts_adding(arena, inventory, NULL, before->parts, change->added).parts;
    fresh = ce_parts_without(arena, fresh, before->parts);
    for (size_t i = 0; i < fresh.len; i++)
        CE_PUSH(arena, lifted, ce_part_thing(arena, fresh.at[i]));
    for (size_t i = 0; !input->request.force && i < change->dropped.len; i++)
        if (!comes_unasked(arena, inventory, before, change->dropped.at[i]))
            CE_PUSH(arena, lifted, change->dropped.at[i]);
    /* Adding a thing again with no version leaves it held to the one that it had. */
    for (size_t i = 0; i < input->request.with.len; i++) {
        ce_addition *thing = &input->request.with.at[i];
        if (!thing->version)
            ce_request_wants(&before->request, thing->name, &thing->version);
    }
    input->request.without = ce_parts_without(arena, input->request.without, lifted);
    return NULL;
}
