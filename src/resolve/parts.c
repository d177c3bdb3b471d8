#include "resolve/parts.h"

const char *ce_part_component(ce_arena *arena, const char *part)
{
    return ce_strndup(arena, part, strcspn(part, ":"));
}

bool ce_part_brings_needs(const char *part)
{
    return ce_ends_with(part, ":lib") || ce_ends_with(part, ":bin");
}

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

/* A component named by itself gets the kinds that the profile gives to the others. */
static void add_named(ce_arena *arena, const ce_inventory *inventory, const char *name,
                      ce_wanted *wanted)
{
    const ce_component *component = ce_component_find(inventory, name);
    if (!component || ce_streq(component->group, "skipped"))
        return;
    ce_strs_add(arena, &wanted->named, name);
    bool libraries_only =
        !ce_strs_has(wanted->parts, "cudart:dev") && ce_strs_has(component->kinds, "lib");
    expand(arena, inventory, libraries_only ? ce_format(arena, "%s:lib", name) : name,
           &wanted->parts);
    if (ce_streq(wanted->profile, "full"))
        expand(arena, inventory, ce_format(arena, "%s:static", name), &wanted->parts);
}

/* Walks the list as it grows, so what a dependency needs is added too. */
static void close_over_needs(ce_arena *arena, const ce_inventory *inventory, ce_strs without,
                             ce_wanted *wanted)
{
    ce_strs kept = {0};
    for (size_t i = 0; i < wanted->parts.len; i++) {
        const char *part = wanted->parts.at[i], *name = ce_part_component(arena, part);
        const ce_component *component = ce_component_find(inventory, name);
        if (!component || ce_strs_has(without, name))
            continue;
        CE_PUSH(arena, kept, part);
        if (!ce_part_brings_needs(part))
            continue;
        for (size_t n = 0; n < component->needs.len; n++)
            expand(arena, inventory, component->needs.at[n], &wanted->parts);
    }
    wanted->parts = kept;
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
    for (size_t i = 0; i < names.len; i++)
        if (!ce_strs_has(input->request.without, names.at[i]))
            add_named(arena, inventory, names.at[i], &wanted);
    close_over_needs(arena, inventory, input->request.without, &wanted);
    return wanted;
}

ce_strs ce_parts_lacking(ce_arena *arena, const ce_inventory *inventory, ce_strs wanted,
                         ce_strs have)
{
    ce_strs whole = {0}, kinds = {0};
    bool has_headers = ce_strs_has(have, "cudart:dev");
    for (size_t i = 0; i < wanted.len; i++) {
        const char *part = wanted.at[i];
        const ce_component *component =
            ce_component_find(inventory, ce_part_component(arena, part));
        if (!component || ce_strs_has(have, part))
            continue;
        if (ce_ends_with(part, ":static"))
            ce_strs_add(arena, &kinds, "static libraries");
        else if (ce_ends_with(part, ":dev") && !has_headers)
            ce_strs_add(arena, &kinds, "headers");
        else if (ce_ends_with(part, ":dev") && ce_parts_have_component(have, component->name))
            ce_strs_add(arena, &kinds, ce_format(arena, "the headers of %s", component->title));
        else
            ce_strs_add(arena, &whole, component->title);
    }
    for (size_t i = 0; i < kinds.len; i++)
        CE_PUSH(arena, whole, kinds.at[i]);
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
