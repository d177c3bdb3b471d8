#include "features/python/brought.h"

#include "base/version.h"
#include "requirement/specifier.h"

static bool concerns(const ce_bringer *row, const ce_requirement *requirement)
{
    bool has_extra = !row->extras.len;
    for (size_t i = 0; i < requirement->extras.len; i++)
        has_extra |= ce_strs_has(row->extras, requirement->extras.at[i]);
    return has_extra && ce_streq(row->package, requirement->name);
}

static const ce_bringer *without_versions(ce_arena *arena, const ce_bringer *row)
{
    ce_bringer *open = CE_NEW(arena, ce_bringer);
    *open = *row;
    open->releases = open->brings = (ce_strs){0};
    for (size_t i = 0; i < row->brings.len; i++)
        CE_PUSH(arena, open->brings,
                ce_strndup(arena, row->brings.at[i], strcspn(row->brings.at[i], "<>=!~")));
    return open;
}

ce_bringers ce_bringers_of(ce_arena *arena, const ce_package_rules *rules,
                           const ce_requirement *requirement)
{
    ce_bringers rows = {0};
    const ce_bringer *newest = NULL;
    for (size_t i = 0; i < rules->bringers.len; i++) {
        const ce_bringer *row = &rules->bringers.at[i];
        if (!concerns(row, requirement))
            continue;
        newest = newest ? newest : row;
        if (ce_specifiers_agree(arena, row->releases, requirement->specifiers))
            CE_PUSH(arena, rows, row);
    }
    if (newest && !rows.len)
        CE_PUSH(arena, rows, without_versions(arena, newest));
    for (size_t i = 0; !rows.len && requirement->name && i < rules->bringers.len; i++) {
        const ce_bringer *row = &rules->bringers.at[i];
        if (strchr(row->package, '*') && ce_glob(row->package, requirement->name))
            CE_PUSH(arena, rows, row);
    }
    return rows;
}

bool ce_bringer_asks(ce_arena *arena, const ce_bringer *row, const ce_framework *framework,
                     ce_requirement *out)
{
    for (size_t i = 0; i < row->brings.len; i++)
        if (ce_ok(ce_requirement_parse(arena, row->brings.at[i], out)) &&
            ce_matches_any(framework->packages, out->name))
            return true;
    return false;
}

const ce_bringer *ce_bringer_for(ce_arena *arena, const ce_package_rules *rules,
                                 const ce_requirement *package, const ce_framework *framework,
                                 const char *release)
{
    ce_bringers rows = ce_bringers_of(arena, rules, package);
    ce_strs pin = CE_STRS(
        arena, ce_format(arena, "==%s%s", release, ce_version_parts(release) < 3 ? ".*" : ""));
    for (size_t i = 0; i < rows.len; i++) {
        ce_requirement asked;
        if (ce_bringer_asks(arena, rows.at[i], framework, &asked) &&
            ce_specifiers_agree(arena, asked.specifiers, pin))
            return rows.at[i];
    }
    return NULL;
}

/* A package that is named twice keeps the place of the line that has a version. */
static void add_once(ce_arena *arena, const ce_required *line, ce_want *want)
{
    ce_strs unnamed = {0};
    for (size_t i = 0; i < want->unnamed.len; i++)
        if (!ce_streq(want->unnamed.at[i], line->requirement.name))
            CE_PUSH(arena, unnamed, want->unnamed.at[i]);
    bool was_unnamed = unnamed.len < want->unnamed.len;
    want->unnamed = unnamed;
    for (size_t i = 0; i < want->bringers.len; i++) {
        ce_required *earlier = &want->bringers.at[i];
        ce_strs had = earlier->requirement.specifiers, more = line->requirement.specifiers;
        if (!ce_streq(earlier->requirement.name, line->requirement.name))
            continue;
        if (was_unnamed || (!had.len && more.len)) {
            ce_strs extras = earlier->requirement.extras;
            *earlier = *line;
            earlier->requirement.extras = extras.len ? extras : line->requirement.extras;
        } else if (ce_specifiers_agree(arena, had, more)) {
            earlier->requirement.specifiers = ce_specifiers_without_local(arena, had);
            for (size_t j = 0; j < more.len; j++)
                ce_strs_add(arena, &earlier->requirement.specifiers, more.at[j]);
        }
        return;
    }
    CE_PUSH(arena, want->bringers, *line);
}

void ce_want_add_bringer(ce_arena *arena, const ce_package_rules *rules, const ce_required *line,
                         ce_want *want)
{
    ce_bringers rows = ce_bringers_of(arena, rules, &line->requirement);
    ce_requirement asked;
    if (!rows.len || !ce_bringer_asks(arena, rows.at[0], want->framework, &asked))
        return;
    const ce_bringer *row = rows.at[0];
    add_once(arena, line, want);
    if (row->needs_nvcc)
        want->compiles = row->package;
    bool closed = want->project && want->project->closed;
    for (size_t i = 0; !closed && i < row->brings.len; i++) {
        ce_required along = {.requirement.name = row->brings.at[i]};
        ce_bringers its = ce_bringers_of(arena, rules, &along.requirement);
        bool is_there = false;
        for (size_t j = 0; j < want->bringers.len; j++)
            is_there |= ce_streq(want->bringers.at[j].requirement.name, along.requirement.name);
        if (!is_there && its.len && ce_bringer_asks(arena, its.at[0], want->framework, &asked)) {
            CE_PUSH(arena, want->bringers, along);
            CE_PUSH(arena, want->unnamed, along.requirement.name);
        }
    }
}
