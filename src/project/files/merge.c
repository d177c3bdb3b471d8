#include "project/files/merge.h"

#include "base/map.h"
#include "project/files/reading.h"
#include "requirement/specifier.h"

void ce_merge_list(ce_arena *arena, ce_stated_list *into, ce_stated_list more)
{
    for (size_t i = 0; i < more.len; i++)
        ce_stated_add(arena, into, more.at[i].value, more.at[i].origin);
}

void ce_merge_fact(ce_stated *fact, ce_stated more)
{
    ce_state(fact, more.value, more.origin);
}

static void add_new(ce_arena *arena, ce_strs *into, ce_strs more)
{
    for (size_t i = 0; i < more.len; i++)
        ce_strs_add(arena, into, more.at[i]);
}

void ce_merge_notes(ce_arena *arena, ce_declared *out, const ce_declared *more)
{
    add_new(arena, &out->files, more->files);
    add_new(arena, &out->reasons, more->reasons);
    add_new(arena, &out->warnings, more->warnings);
}

void ce_merge_indexes(ce_arena *arena, ce_declared *out, const ce_declared *more)
{
    ce_merge_list(arena, &out->extra_indexes, more->extra_indexes);
    ce_merge_list(arena, &out->find_links, more->find_links);
}

void ce_merge_build(ce_arena *arena, ce_declared *out, const ce_declared *more)
{
    ce_merge_fact(&out->compiler, more->compiler);
    ce_merge_fact(&out->cuda, more->cuda);
    ce_merge_fact(&out->cuda_at_least, more->cuda_at_least);
    ce_merge_fact(&out->default_architecture, more->default_architecture);
    ce_merge_list(arena, &out->architectures, more->architectures);
    ce_merge_list(arena, &out->cuda_targets, more->cuda_targets);
}

bool ce_required_is_pinned(ce_arena *arena, const ce_required *required)
{
    return required->location || ce_specifiers_pinned(arena, required->requirement.specifiers);
}

static const char *whole_text(ce_arena *arena, const ce_required *required)
{
    return required->location
               ? required->location
               : ce_format(arena, " %s", ce_requirement_text(arena, &required->requirement));
}

void ce_merge_dependencies(ce_arena *arena, ce_declared *out, ce_required_list more)
{
    ce_map settled = {.arena = arena};
    for (size_t i = 0; more.len && i < out->dependencies.len; i++) {
        const ce_required *one = &out->dependencies.at[i];
        ce_map_put(&settled, whole_text(arena, one), 0);
        if (one->requirement.name)
            ce_map_put(&settled, ce_format(arena, " %s", one->requirement.name), 0);
        if (one->requirement.name && ce_required_is_pinned(arena, one))
            ce_map_put(&settled, one->requirement.name, 0);
    }
    for (size_t i = 0; i < more.len; i++) {
        const char *name = more.at[i].requirement.name;
        if (!ce_map_get(&settled, whole_text(arena, &more.at[i]), NULL) &&
            !(name && ce_map_get(&settled, name, NULL)))
            CE_PUSH(arena, out->dependencies, more.at[i]);
    }
}
