#include "features/python/cpu_packages.h"

#include "features/python/brought.h"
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

const ce_cpu_package *ce_want_cpu_package(ce_arena *arena, const ce_package_rules *rules,
                                          const ce_want *want)
{
    const ce_cpu_package *found = NULL;
    bool plain = true;
    for (size_t i = 0; i < want->lines.len; i++) {
        const ce_required *line = &want->lines.at[i];
        const ce_cpu_package *row = ce_cpu_package_of(arena, rules, want->project, line);
        if (row && row->local)
            return row;
        plain &= row != NULL;
        found = found ? found : row;
    }
    for (size_t i = 0; i < want->bringers.len; i++) {
        ce_bringers rows = ce_bringers_of(arena, rules, &want->bringers.at[i].requirement);
        ce_required brought = {0};
        ce_bringer_asks(arena, rows.at[0], want->framework, &brought.requirement);
        const ce_cpu_package *row = ce_cpu_package_of(arena, rules, want->project, &brought);
        /* rembg[gpu] brings onnxruntime-gpu, whatever else names onnxruntime. */
        if (found && !ce_streq(brought.requirement.name, want->framework->name))
            plain = false;
        if (!want->lines.len && row)
            found = row;
    }
    return plain ? found : NULL;
}

const char *ce_cpu_package_text(ce_arena *arena, const ce_want *want, const ce_cpu_package *row)
{
    if (want->lines.len)
        return ce_line_text(arena, want->project, &want->lines.at[0]);
    return ce_format(arena, "the %s that %s brings", row->package,
                     ce_line_text(arena, want->project, &want->bringers.at[0]));
}

void ce_settle_cpu_packages(ce_arena *arena, ce_wants *wants, size_t start)
{
    const ce_cpu_package *first = NULL;
    size_t others = 0, kept = start;
    for (size_t i = start; i < wants->wants.len; i++) {
        const ce_cpu_package *row = ce_want_cpu_package(arena, &wants->rules, &wants->wants.at[i]);
        if (row && row->on_purpose)
            first = first && first < row ? first : row;
        else
            others += !wants->wants.at[i].framework->incidental;
    }
    for (size_t i = start; i < wants->wants.len; i++) {
        ce_want want = wants->wants.at[i];
        const ce_cpu_package *row = ce_want_cpu_package(arena, &wants->rules, &want);
        if (row && row->on_purpose && (others || row != first)) {
            ce_strs_add(arena, &wants->reasons,
                        ce_format(arena,
                                  "%s is a build without CUDA, and stays so beside another "
                                  "framework; add --for %s to use it on the GPU",
                                  ce_cpu_package_text(arena, &want, row), row->gpu_package));
            continue;
        }
        want.was_cpu = row != NULL;
        want.optional = row && others > 1;
        wants->wants.at[kept++] = want;
    }
    wants->wants.len = kept;
}
