#include "features/python/project_pins.h"

#include "base/version.h"
#include "features/python/brought.h"
#include "features/python/cpu_packages.h"
#include "requirement/specifier.h"

static bool has_variant_indexes(const ce_framework *framework)
{
    for (size_t i = 0; i < framework->builds.len; i++)
        if (ce_streq(framework->builds.at[i].selector, "local"))
            return true;
    return false;
}

static void take(ce_arena *arena, ce_want *want, const char *variant, ce_origin origin)
{
    const char *cuda = ce_cuda_in_name(arena, variant);
    if (cuda && !want->cuda.value)
        want->cuda = (ce_stated){.value = cuda, .origin = origin};
}

void ce_want_take_variant(ce_arena *arena, ce_want *want)
{
    ce_required_list all = ce_want_lines(arena, want);
    for (size_t i = 0; i < all.len; i++)
        take(arena, want, all.at[i].requirement.local, all.at[i].origin);
    for (size_t i = 0; has_variant_indexes(want->framework) && i < all.len; i++) {
        ce_stated variant = ce_line_variant(arena, want->project, &all.at[i]);
        take(arena, want, variant.value, variant.origin);
    }
    /* A lock's line with no variant means the usual index's build. */
    if (!want->cuda.value && want->project &&
        !(want->project->closed && has_variant_indexes(want->framework)))
        want->cuda = want->project->cuda;
    want->requirement.local = NULL;
    want->requirement.specifiers = ce_specifiers_without_local(arena, want->requirement.specifiers);
}

/* The lowest release that the specifiers allow, when all of them are newer than the manifest. */
static const char *newer_release(ce_arena *arena, const ce_want *want)
{
    ce_strs specifiers = want->requirement.specifiers;
    const char *known = want->framework->builds.at[0].last;
    if (ce_specifiers_meet(arena, specifiers, "0", known))
        return NULL;
    for (size_t i = 0; i < specifiers.len; i++) {
        const char *bound = ce_py_release(arena, ce_specifier_version(specifiers.at[i]));
        if (!strchr("<!", specifiers.at[i][0]) && ce_version_compare_bound(bound, known) >= 0)
            return bound;
    }
    return NULL;
}

static ce_error *match_as_nearest(ce_arena *arena, ce_wants *wants, ce_want *want,
                                  const char *release)
{
    const char *known = want->framework->builds.at[0].last;
    ce_strs specifiers = want->requirement.specifiers;
    want->requirement.specifiers = CE_STRS(arena, ce_format(arena, "==%s.*", known));
    CE_TRY(ce_want_match(arena, want));
    want->requirement.specifiers = specifiers;
    want->version = ce_specifiers_pinned(arena, specifiers);
    for (size_t i = 0; i < want->builds.len; i++) {
        ce_build *build = &want->builds.at[i];
        build->first = build->last = ce_version_head(arena, release, 2);
        build->cc_last = build->python_last = NULL;
    }
    ce_strs_add(arena, &wants->warnings,
                ce_format(arena,
                          "%s is newer than the manifest, so it is taken to need what %s %s needs",
                          ce_line_text(arena, want->project, &want->lines.at[0]),
                          want->framework->name, known));
    return NULL;
}

/* Whether the line keeps the framework from its later releases. */
static bool holds_back(ce_arena *arena, const ce_wants *wants, const ce_want *want,
                       const ce_required *line)
{
    ce_requirement asked;
    const ce_bringer *newest = ce_bringers_of(arena, &wants->rules, &line->requirement).at[0];
    return ce_bringer_asks(arena, newest, want->framework, &asked) &&
           !ce_specifiers_allow(asked.specifiers, "99999");
}

static void say(ce_arena *arena, ce_wants *wants, const ce_want *want, const char *verb,
                ce_strs lines)
{
    enum { MOST_SHOWN = 3 };
    lines.len = CE_MIN(lines.len, MOST_SHOWN);
    if (lines.len)
        ce_strs_add(arena, &wants->reasons,
                    ce_format(arena, "%s %s %s", want->framework->title, verb,
                              ce_join_prose(arena, lines, "and")));
}

static void explain(ce_arena *arena, ce_wants *wants, const ce_want *want)
{
    ce_strs lines = {0}, bringers = {0}, limits = {0};
    bool pinned = false;
    for (size_t i = 0; want->project && i < want->lines.len; i++) {
        ce_strs_add(arena, &lines, ce_line_text(arena, want->project, &want->lines.at[i]));
        pinned |= ce_specifiers_pinned(arena, want->lines.at[i].requirement.specifiers) != NULL;
    }
    for (size_t i = 0; !pinned && i < want->bringers.len; i++) {
        const ce_required *line = &want->bringers.at[i];
        const char *text = ce_line_text(arena, want->project, line);
        if (ce_framework_of(&wants->catalog, line->requirement.name))
            continue;
        if (holds_back(arena, wants, want, line))
            CE_PUSH(arena, limits, text);
        else if (!want->lines.len && !ce_strs_has(want->unnamed, line->requirement.name))
            CE_PUSH(arena, bringers, text);
    }
    say(arena, wants, want, "is asked for by", lines);
    say(arena, wants, want, "comes with", bringers);
    say(arena, wants, want, want->lines.len || bringers.len ? "must go with" : "comes with",
        limits);
    if (want->project && !limits.len && ce_specifiers_allow(want->requirement.specifiers, "99999"))
        ce_strs_add(arena, &wants->reasons,
                    ce_format(arena,
                              "%s is unpinned, so a late release is taken; older code may need "
                              "an older one",
                              want->framework->title));
}

ce_error *ce_want_match_listed(ce_arena *arena, ce_wants *wants, ce_want *want, bool force)
{
    const char *newer = want->project && want->lines.len ? newer_release(arena, want) : NULL;
    ce_error *err = newer ? match_as_nearest(arena, wants, want, newer)
                          : ce_want_match_brought(arena, wants, want, force);
    const ce_required *line = want->lines.len ? want->lines.at : want->bringers.at;
    if (err && err->code != CE_CONFLICT && line->origin.file && want->project)
        return ce_context(err, "%s", ce_origin_text(arena, want->project->folder, line->origin));
    CE_TRY(err);
    explain(arena, wants, want);
    ce_want_prefer_cuda(arena, want);
    return NULL;
}

bool ce_build_meets_pythons(ce_arena *arena, const ce_build *build, ce_stated_list pins)
{
    ce_strs specifiers = {0};
    for (size_t i = 0; i < pins.len; i++)
        ce_strs_append(arena, &specifiers, ce_split(arena, pins.at[i].value, ", "));
    return !pins.len ||
           ce_specifiers_meet(arena, specifiers, build->python_first ? build->python_first : "0",
                              build->python_last);
}

/* The Pythons that have one of the want's builds, as a pin with no origin. */
static ce_stated pythons_of(ce_arena *arena, const ce_want *want)
{
    const char *first = NULL, *last = NULL;
    for (size_t i = 0; i < want->builds.len; i++) {
        const ce_build *build = &want->builds.at[i];
        const char *from = build->python_first ? build->python_first : "0";
        const char *to = build->python_last ? build->python_last : "999";
        first = first && ce_version_compare(first, from) < 0 ? first : from;
        last = last && ce_version_compare(last, to) > 0 ? last : to;
    }
    return (ce_stated){.value = ce_join(arena, ce_specifiers_range(arena, first, last), ",")};
}

void ce_wants_share_python(ce_arena *arena, ce_wants *wants, size_t start)
{
    for (size_t i = start; i < wants->wants.len; i++) {
        ce_want *want = &wants->wants.at[i];
        if (want->python)
            continue;
        for (size_t j = 0; j < want->project->python.len; j++)
            CE_PUSH(arena, want->pythons, want->project->python.at[j]);
        for (size_t j = start; j < wants->wants.len; j++) {
            if (j == i || wants->wants.at[j].optional)
                continue;
            CE_PUSH(arena, want->pythons, pythons_of(arena, &wants->wants.at[j]));
            bool possible = false;
            for (size_t k = 0; k < want->builds.len; k++)
                possible |= ce_build_meets_pythons(arena, &want->builds.at[k], want->pythons);
            want->pythons.len -= !possible;
        }
    }
}
