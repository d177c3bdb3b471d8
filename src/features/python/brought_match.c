/* The releases of a framework that its bringers leave. */
#include "base/version.h"
#include "features/python/brought.h"
#include "requirement/specifier.h"

static ce_choices intersect(ce_arena *arena, ce_choices so_far, ce_bringers rows,
                            const ce_framework *framework)
{
    ce_choices kept = {0};
    ce_strs seen = {0};
    for (size_t i = 0; i < so_far.len; i++)
        for (size_t j = 0; j < rows.len; j++) {
            ce_requirement asked;
            if (!ce_bringer_asks(arena, rows.at[j], framework, &asked) ||
                !ce_specifiers_agree(arena, so_far.at[i], asked.specifiers))
                continue;
            for (size_t k = 0; k < so_far.at[i].len; k++)
                ce_strs_add(arena, &asked.specifiers, so_far.at[i].at[k]);
            const char *text = ce_join(arena, asked.specifiers, ",");
            if (!ce_strs_has(seen, text))
                CE_PUSH(arena, kept, asked.specifiers);
            ce_strs_add(arena, &seen, text);
        }
    return kept;
}

/* The whole release that the specifiers pin, or NULL. */
static const char *whole_release(ce_arena *arena, ce_strs specifiers)
{
    for (size_t i = 0; i < specifiers.len; i++) {
        const char *pinned = ce_specifiers_pinned(arena, CE_STRS(arena, specifiers.at[i]));
        if (pinned && ce_version_parts(pinned) > 2)
            return pinned;
    }
    return NULL;
}

static ce_error *contradiction(ce_arena *arena, const ce_wants *wants, const ce_want *want,
                               const ce_required *line, const ce_required *narrowed_by)
{
    ce_requirement asked;
    ce_bringers rows = ce_bringers_of(arena, &wants->rules, &line->requirement);
    ce_bringer_asks(arena, rows.at[0], want->framework, &asked);
    ce_strs others = {0};
    for (size_t i = 0; i < want->lines.len; i++)
        if (want->lines.at[i].requirement.specifiers.len)
            CE_PUSH(arena, others, ce_line_text(arena, want->project, &want->lines.at[i]));
    if (narrowed_by &&
        (!others.len || ce_specifiers_agree(arena, want->requirement.specifiers, asked.specifiers)))
        others = CE_STRS(arena, ce_line_text(arena, want->project, narrowed_by));
    ce_error *err = ce_fail(
        CE_CONFLICT, "%s needs %s, which contradicts %s", ce_line_text(arena, want->project, line),
        ce_requirement_text(arena, &asked), ce_join_prose(arena, others, "and"));
    const char *pinned = ce_specifiers_pinned(arena, want->requirement.specifiers);
    ce_requirement other = {.name = line->requirement.name, .extras = line->requirement.extras};
    const ce_bringer *row =
        pinned ? ce_bringer_for(arena, &wants->rules, &other, want->framework, pinned) : NULL;
    if (!row)
        return ce_hint(err, "change one of them");
    other.specifiers = row->releases;
    return ce_hint(err, "\"%s\" goes with %s %s", ce_requirement_text(arena, &other),
                   want->framework->name, pinned);
}

static ce_error *apply(ce_arena *arena, ce_wants *wants, ce_want *want, bool force,
                       ce_choices *allowed)
{
    enum { PINNED, OPEN, COMPANION };
    const ce_required *narrowed_by = NULL;
    /* An open package takes its newest release that the pins leave, and companions follow that. */
    for (int turn = PINNED; turn <= COMPANION; turn++)
        for (size_t i = 0; i < want->bringers.len; i++) {
            const ce_required *line = &want->bringers.at[i];
            ce_bringers rows = ce_bringers_of(arena, &wants->rules, &line->requirement);
            int its = rows.at[0]->companion ? COMPANION : OPEN;
            if (rows.len == 1 && !rows.at[0]->loose)
                its = PINNED;
            if (its != turn)
                continue;
            ce_choices kept = intersect(arena, *allowed, rows, want->framework);
            bool binds = line->requirement.specifiers.len && !rows.at[0]->loose;
            if (kept.len) {
                *allowed = kept;
                if (!rows.at[0]->companion)
                    want->leads = kept;
                narrowed_by = binds && rows.at[0]->releases.len ? line : narrowed_by;
            } else if (binds && !(want->project && want->project->closed && want->lines.len)) {
                ce_error *err = contradiction(arena, wants, want, line, narrowed_by);
                if (!force && !line->from_conda)
                    return err;
                ce_strs_add(arena, &wants->warnings, ce_strdup(arena, err->message));
                ce_error_free(err);
            }
        }
    return NULL;
}

static bool is_linked(ce_arena *arena, const ce_package_rules *rules, const ce_want *want)
{
    for (size_t i = 0; i < want->bringers.len; i++) {
        const ce_required *line = &want->bringers.at[i];
        /* The rule is about the wheel on the usual index. */
        if (!line->location && !line->index && !line->requirement.local &&
            ce_bringers_of(arena, rules, &line->requirement).at[0]->linked)
            return true;
    }
    return false;
}

static bool has_default_major(const ce_build *build)
{
    const ce_builds *all = &build->framework->builds;
    for (size_t i = 0; i < all->len; i++)
        if (!ce_build_is_elsewhere(&all->at[i], false) && all->at[i].built && build->built &&
            ce_version_between(build->first, all->at[i].first, all->at[i].last))
            return ce_version_part(all->at[i].built, 0) == ce_version_part(build->built, 0);
    return true;
}

static bool has_build(ce_builds builds, const ce_build *build)
{
    for (size_t i = 0; i < builds.len; i++)
        if (ce_version_between(build->first, builds.at[i].first, builds.at[i].last) &&
            ce_version_between(build->last, builds.at[i].first, builds.at[i].last) &&
            ce_streq(builds.at[i].variant, build->variant) &&
            ce_streq(builds.at[i].package, build->package) &&
            ce_version_parts(builds.at[i].last) <= ce_version_parts(build->last))
            return true;
    return false;
}

ce_error *ce_want_match_brought(ce_arena *arena, ce_wants *wants, ce_want *want, bool force)
{
    ce_choices allowed = {0};
    CE_PUSH(arena, allowed, want->requirement.specifiers);
    CE_TRY(apply(arena, wants, want, force, &allowed));
    const char *only = allowed.len == 1 ? whole_release(arena, allowed.at[0]) : NULL;
    if (only && !whole_release(arena, want->requirement.specifiers) && !want->requirement.local)
        want->requirement.specifiers = CE_STRS(arena, ce_format(arena, "==%s", only));
    else if (allowed.len == 1 && !only)
        want->requirement.specifiers = allowed.at[0];
    CE_TRY(ce_want_match(arena, want));
    bool linked = is_linked(arena, &wants->rules, want);
    ce_builds kept = {0};
    for (size_t i = 0; want->bringers.len && i < allowed.len; i++)
        for (size_t j = 0; j < want->builds.len; j++) {
            ce_build build = want->builds.at[j];
            if (!ce_specifiers_meet(arena, allowed.at[i], build.first, build.last) ||
                (linked && !has_default_major(&build)))
                continue;
            const char *release = whole_release(arena, allowed.at[i]);
            if (release && !want->version)
                build.first = build.last = release;
            if (!has_build(kept, &build))
                CE_PUSH(arena, kept, build);
        }
    if (kept.len)
        want->builds = kept;
    if (kept.len && only)
        want->version = only;
    return NULL;
}
