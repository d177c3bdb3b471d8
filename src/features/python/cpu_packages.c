#include "features/python/cpu_packages.h"

#include "requirement/specifier.h"

const char *ce_index_variant(ce_arena *arena, const char *url)
{
    ce_strs pieces = url ? ce_split(arena, ce_lower(arena, url), "/") : (ce_strs){0};
    /* The first two pieces are the scheme and the host. */
    for (size_t i = pieces.len; i-- > 2;) {
        const char *piece = pieces.at[i];
        if (ce_streq(piece, "cpu") || (ce_starts_with(piece, "cu") && ce_is_digit(piece[2])))
            return piece;
    }
    return NULL;
}

ce_stated ce_line_variant(ce_arena *arena, const ce_declared *project, const ce_required *line)
{
    if (line->index || !project)
        return (ce_stated){.value = ce_index_variant(arena, line->index), .origin = line->origin};
    ce_stated_list all = {0};
    CE_PUSH(arena, all, project->index);
    for (size_t i = 0; i < project->extra_indexes.len; i++)
        CE_PUSH(arena, all, project->extra_indexes.at[i]);
    for (size_t i = 0; i < project->find_links.len; i++)
        CE_PUSH(arena, all, project->find_links.at[i]);
    ce_stated found = {0};
    for (size_t i = 0; i < all.len; i++) {
        const char *variant = ce_index_variant(arena, all.at[i].value);
        if (variant && (!found.value || ce_streq(found.value, "cpu")))
            found = (ce_stated){.value = variant, .origin = all.at[i].origin};
    }
    return found;
}

static bool names_cuda(ce_arena *arena, const ce_requirement *requirement)
{
    bool named = ce_cuda_in_name(arena, requirement->local) != NULL;
    for (size_t i = 0; i < requirement->extras.len; i++)
        named |= strstr(requirement->extras.at[i], "cuda") != NULL;
    return named;
}

/* Whether every release that the line allows is among the row's. */
static bool is_within(ce_arena *arena, const ce_cpu_package *row, ce_strs specifiers)
{
    for (size_t i = 0; i < row->releases.len; i++) {
        const char *bound = ce_specifier_version(row->releases.at[i]);
        const char *beyond = ce_starts_with(row->releases.at[i], "<") ? ">=" : "!=";
        if (ce_specifiers_agree(arena, specifiers,
                                CE_STRS(arena, ce_format(arena, "%s%s", beyond, bound))))
            return false;
    }
    return ce_specifiers_agree(arena, specifiers, row->releases);
}

const ce_cpu_package *ce_cpu_package_of(ce_arena *arena, const ce_package_rules *rules,
                                        const ce_declared *project, const ce_required *line)
{
    const ce_requirement *requirement = &line->requirement;
    for (size_t i = 0; i < rules->cpu_packages.len; i++) {
        const ce_cpu_package *row = &rules->cpu_packages.at[i];
        if (!ce_streq(row->package, requirement->name) || names_cuda(arena, requirement))
            continue;
        const char *local =
            requirement->local ? requirement->local : ce_line_variant(arena, project, line).value;
        if ((!row->local || (local && ce_starts_with(local, row->local))) &&
            is_within(arena, row, requirement->specifiers))
            return row;
    }
    return NULL;
}
