#include "resolve/parts.h"

bool ce_goes_with_nvcc(const ce_inventory *inventory, const char *component)
{
    return ce_streq(component, "nvcc") ||
           ce_strs_has(ce_component_find(inventory, "nvcc")->needs, component);
}

bool ce_parts_have_component(ce_strs parts, const char *component)
{
    for (size_t i = 0; i < parts.len; i++)
        if (ce_starts_with(parts.at[i], component) && parts.at[i][strlen(component)] == ':')
            return true;
    return false;
}

ce_strs ce_parts_common(ce_arena *arena, ce_strs a, ce_strs b)
{
    ce_strs common = {0};
    for (size_t i = 0; i < a.len; i++)
        if (ce_strs_has(b, a.at[i]))
            CE_PUSH(arena, common, a.at[i]);
    return common;
}

ce_strs ce_parts_without(ce_arena *arena, ce_strs parts, ce_strs others)
{
    ce_strs rest = {0};
    for (size_t i = 0; i < parts.len; i++)
        if (!ce_strs_has(others, parts.at[i]))
            CE_PUSH(arena, rest, parts.at[i]);
    return rest;
}

static void expand(ce_arena *arena, const ce_inventory *inventory, const char *selector,
                   ce_strs *parts)
{
    const char *name = ce_part_component(arena, selector), *kind = strchr(selector, ':');
    const ce_profile *profile = ce_profile_find(inventory, name);
    for (size_t i = 0; profile && i < profile->selectors.len; i++)
        expand(arena, inventory, profile->selectors.at[i], parts);
    for (size_t i = 0; i < inventory->components.len; i++) {
        const ce_component *component = &inventory->components.at[i];
        if (!ce_streq(component->name, name) && !ce_streq(component->group, name))
            continue;
        for (size_t k = 0; k < component->kinds.len; k++) {
            const char *has = component->kinds.at[k];
            if (kind ? ce_streq(kind + 1, has) : !ce_streq(has, "static"))
                ce_strs_add(arena, parts, ce_format(arena, "%s:%s", component->name, has));
        }
    }
}

ce_strs ce_parts_expand(ce_arena *arena, const ce_inventory *inventory, ce_strs selectors)
{
    ce_strs parts = {0};
    for (size_t i = 0; i < selectors.len; i++)
        expand(arena, inventory, selectors.at[i], &parts);
    return parts;
}

static const char *base_profile(const ce_plan_input *input)
{
    for (size_t i = 0; !input->request.profile && i < input->needs.len; i++)
        if (input->needs.at[i].parts.len && !input->needs.at[i].adds_parts)
            return NULL;
    return input->request.profile ? input->request.profile : "default";
}

ce_strs ce_part_needs(ce_arena *arena, const ce_inventory *inventory, const char *part)
{
    const ce_component *component = ce_component_find(inventory, ce_part_component(arena, part));
    bool is_static = ce_ends_with(part, ":static");
    ce_strs needed = {0};
    if (!component || !(is_static || ce_ends_with(part, ":lib") || ce_ends_with(part, ":bin")))
        return needed;
    for (size_t i = 0; i < component->needs.len; i++)
        if (ce_ends_with(component->needs.at[i], ":static") == is_static)
            expand(arena, inventory, component->needs.at[i], &needed);
    return needed;
}

/* A component named by itself gets the kinds that the profile gives to the others. */
static void add_named(ce_arena *arena, const ce_inventory *inventory, const char *thing,
                      bool compiles, ce_wanted *wanted)
{
    const char *name = ce_thing_component(arena, thing);
    const ce_component *component = ce_component_find(inventory, name);
    if (!component || ce_streq(component->group, "skipped"))
        return;
    ce_strs_add(arena, &wanted->named, name);
    bool is_static = ce_thing_is_static(thing);
    bool libraries_only = !compiles && !is_static && ce_strs_has(component->kinds, "lib");
    expand(arena, inventory, libraries_only ? ce_format(arena, "%s:lib", name) : name,
           &wanted->parts);
    if (is_static)
        ce_strs_add(arena, &wanted->named_static, name);
    if (is_static || ce_streq(wanted->profile, "full"))
        expand(arena, inventory, ce_format(arena, "%s:static", name), &wanted->parts);
}

static void add_all_named(ce_arena *arena, const ce_inventory *inventory, ce_strs things,
                          ce_wanted *wanted)
{
    bool compiles = ce_strs_has(wanted->parts, "cudart:dev") || ce_strs_has(things, "nvcc");
    for (size_t i = 0; i < things.len; i++)
        add_named(arena, inventory, things.at[i], compiles, wanted);
}

/* Walks the list as it grows, so what a dependency needs is added too. */
static ce_strs close_over_needs(ce_arena *arena, const ce_inventory *inventory, ce_strs without,
                                ce_strs parts)
{
    ce_strs kept = {0};
    for (size_t i = 0; i < parts.len; i++) {
        const char *part = parts.at[i], *name = ce_part_component(arena, part);
        if (!ce_component_find(inventory, name) || ce_strs_has(without, name) ||
            ce_strs_has(without, ce_part_thing(arena, part)))
            continue;
        CE_PUSH(arena, kept, part);
        ce_strs needed = ce_part_needs(arena, inventory, part);
        for (size_t n = 0; n < needed.len; n++)
            ce_strs_add(arena, &parts, needed.at[n]);
    }
    return kept;
}

ce_wanted ce_parts_wanted(ce_arena *arena, const ce_inventory *inventory,
                          const ce_plan_input *input)
{
    ce_wanted wanted = {.profile = base_profile(input)};
    if (wanted.profile)
        expand(arena, inventory, wanted.profile, &wanted.parts);
    for (size_t i = 0; i < input->needs.len; i++)
        for (size_t n = 0; n < input->needs.at[i].parts.len; n++)
            expand(arena, inventory, input->needs.at[i].parts.at[n], &wanted.parts);
    ce_strs names = {0};
    for (size_t i = 0; i < input->needs.len; i++)
        for (size_t n = 0; n < input->needs.at[i].libraries.len; n++)
            CE_PUSH(arena, names, input->needs.at[i].libraries.at[n].name);
    for (size_t i = 0; i < input->request.with.len; i++)
        CE_PUSH(arena, names, input->request.with.at[i].name);
    for (size_t i = 0; i < input->files.len; i++)
        CE_PUSH(arena, names, input->files.at[i].component);
    add_all_named(arena, inventory, ce_parts_without(arena, names, input->request.without),
                  &wanted);
    wanted.parts = close_over_needs(arena, inventory, input->request.without, wanted.parts);
    return wanted;
}

ce_wanted ce_parts_adding(ce_arena *arena, const ce_inventory *inventory, const char *profile,
                          ce_strs held, ce_additions things)
{
    ce_wanted wanted = {.profile = profile};
    ce_strs names = {0};
    for (size_t i = 0; i < held.len; i++)
        CE_PUSH(arena, wanted.parts, held.at[i]);
    for (size_t i = 0; i < things.len; i++)
        CE_PUSH(arena, names, things.at[i].name);
    add_all_named(arena, inventory, names, &wanted);
    ce_strs fresh = close_over_needs(arena, inventory, (ce_strs){0},
                                     ce_parts_without(arena, wanted.parts, held));
    for (size_t i = 0; i < fresh.len; i++)
        ce_strs_add(arena, &wanted.parts, fresh.at[i]);
    return wanted;
}

/* Names them when others are there. */
static const char *static_libraries(ce_arena *arena, ce_strs titles, ce_strs have)
{
    for (size_t i = 0; i < have.len; i++)
        if (ce_ends_with(have.at[i], ":static") && !ce_streq(have.at[i], "nvcc:static"))
            return ce_format(arena, "the static libraries of %s", ce_join(arena, titles, ", "));
    return "static libraries";
}

ce_strs ce_parts_lacking(ce_arena *arena, const ce_inventory *inventory, ce_strs wanted,
                         ce_strs have)
{
    ce_strs whole = {0}, kinds = {0}, statics = {0};
    bool has_headers = ce_strs_has(have, "cudart:dev");
    for (size_t i = 0; i < wanted.len; i++) {
        const char *part = wanted.at[i];
        const ce_component *component =
            ce_component_find(inventory, ce_part_component(arena, part));
        if (!component || ce_strs_has(have, part))
            continue;
        if (ce_ends_with(part, ":static"))
            ce_strs_add(arena, &statics, component->title);
        else if (ce_ends_with(part, ":dev") && !has_headers)
            ce_strs_add(arena, &kinds, "headers");
        else if (ce_ends_with(part, ":dev") && ce_parts_have_component(have, component->name))
            ce_strs_add(arena, &kinds, ce_format(arena, "the headers of %s", component->title));
        else
            ce_strs_add(arena, &whole, component->title);
    }
    for (size_t i = 0; i < kinds.len; i++)
        CE_PUSH(arena, whole, kinds.at[i]);
    if (statics.len)
        CE_PUSH(arena, whole, static_libraries(arena, statics, have));
    return whole;
}

ce_strs ce_parts_notable(ce_arena *arena, const ce_inventory *inventory, ce_strs parts)
{
    ce_strs notable = {0};
    for (size_t i = 0; i < parts.len; i++) {
        const ce_component *c = ce_component_find(inventory, ce_part_component(arena, parts.at[i]));
        if (c && (!ce_streq(c->group, "core") || c->share > 1 || ce_streq(c->name, "cudart")))
            CE_PUSH(arena, notable, parts.at[i]);
    }
    return notable;
}
