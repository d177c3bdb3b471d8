/* The parts that an environment is to have after `add` or `drop`. */
#include "resolve/resolver.h"

/* The parts of `held` that a name after `drop` stands for. */
static ce_strs parts_named(ce_arena *arena, ce_strs held, const char *thing)
{
    const char *component = ce_thing_component(arena, thing);
    ce_strs parts = {0};
    for (size_t i = 0; i < held.len; i++)
        if (ce_streq(ce_part_component(arena, held.at[i]), component) &&
            (!ce_thing_is_static(thing) || ce_ends_with(held.at[i], ":static")))
            CE_PUSH(arena, parts, held.at[i]);
    return parts;
}

static ce_strs all_of(ce_arena *arena, ce_strs a, ce_strs b)
{
    ce_strs all = {0};
    for (size_t i = 0; i < a.len + b.len; i++)
        ce_strs_add(arena, &all, i < a.len ? a.at[i] : b.at[i - a.len]);
    return all;
}

static ce_strs needs_of_all(const ce_resolver *r, ce_strs parts)
{
    ce_strs needed = {0};
    for (size_t i = 0; i < parts.len; i++)
        needed = all_of(r->arena, needed, ce_part_needs(r->arena, r->inventory, parts.at[i]));
    return needed;
}

static bool needs_any(const ce_resolver *r, const ce_need *need, ce_strs parts)
{
    if (need->own_libraries || need->is_optional)
        return false;
    for (size_t i = 0; i < need->libraries.len; i++)
        if (ce_strs_has(parts, ce_format(r->arena, "%s:lib", need->libraries.at[i].name)))
            return true;
    ce_strs needed = ce_parts_expand(r->arena, r->inventory, need->parts);
    return ce_parts_common(r->arena, needed, parts).len > 0;
}

static ce_error *check_droppable(const ce_resolver *r, const char *thing, ce_strs left)
{
    ce_strs parts = parts_named(r->arena, r->change->before->parts, thing);
    ce_strs users = {0}, things = CE_STRS(r->arena, thing);
    for (size_t i = 0; i < left.len; i++) {
        ce_strs needed = ce_part_needs(r->arena, r->inventory, left.at[i]);
        const char *user = ce_part_thing(r->arena, left.at[i]);
        if (ce_parts_common(r->arena, needed, parts).len) {
            ce_strs_add(r->arena, &users, user);
            ce_strs_add(r->arena, &things, user);
        }
    }
    for (size_t i = 0; i < r->input->needs.len; i++)
        if (needs_any(r, &r->input->needs.at[i], parts))
            ce_strs_add(r->arena, &users, r->input->needs.at[i].who);
    if (!users.len)
        return NULL;
    ce_error *err = ce_fail(CE_CONFLICT, "%s cannot be dropped, because %s need%s it", thing,
                            ce_join_prose(r->arena, users, "and"), users.len > 1 ? "" : "s");
    if (things.len <= users.len)
        return ce_hint(err, "--force drops it anyway");
    return ce_hint(err, "drop them together with `cudaenv drop %s --name %s`, or add --force",
                   ce_join(r->arena, things, " "), r->change->before->name);
}

/* What came only for a dropped thing goes with it. `requested` is all that the request explains. */
static ce_strs without_orphans(const ce_resolver *r, ce_strs left, ce_strs gone, ce_strs requested)
{
    ce_strs released = ce_parts_expand(r->arena, r->inventory, r->change->released);
    for (;;) {
        released = all_of(r->arena, released, needs_of_all(r, gone));
        ce_strs orphans = ce_parts_common(r->arena, released, left);
        orphans = ce_parts_without(r->arena, orphans, requested);
        orphans = ce_parts_without(r->arena, orphans,
                                   needs_of_all(r, ce_parts_without(r->arena, left, orphans)));
        if (!orphans.len)
            return left;
        left = ce_parts_without(r->arena, left, orphans);
        gone = orphans;
    }
}

ce_error *ce_want_change(ce_resolver *r)
{
    const ce_change *change = r->change;
    const ce_plan *before = change->before;
    ce_strs requested = r->wanted.parts, gone = {0};
    for (size_t i = 0; i < change->dropped.len; i++)
        gone = all_of(r->arena, gone, parts_named(r->arena, before->parts, change->dropped.at[i]));
    ce_strs left = ce_parts_without(r->arena, before->parts, gone);
    left = without_orphans(r, left, gone, requested);
    for (size_t i = 0; !r->request->force && i < change->dropped.len; i++)
        CE_TRY(check_droppable(r, change->dropped.at[i], left));
    r->wanted = ce_parts_adding(r->arena, r->inventory, before->profile, left, change->added);
    /* A binding's parts are among the needs, and so in what the request explains. */
    for (size_t i = 0; i < change->added.len; i++)
        if (!ce_component_find(r->inventory,
                               ce_thing_component(r->arena, change->added.at[i].name)))
            r->wanted.parts = all_of(r->arena, r->wanted.parts, requested);
    return NULL;
}
