/* Between a requirement and the manifest's builds, in both directions. */
#include "base/version.h"
#include "features/python/wants.h"
#include "requirement/specifier.h"

#include <stdlib.h>

enum { NEAREST_SHOWN = 2 };

static bool comes_from_own_index(const ce_framework *framework)
{
    for (size_t i = 0; i < framework->builds.len; i++)
        if (ce_streq(framework->builds.at[i].selector, "local"))
            return true;
    return false;
}

static ce_error *unknown_version(ce_arena *arena, const ce_want *want, ce_builds builds)
{
    const ce_requirement *requirement = &want->requirement;
    const char *asked = ce_py_release(arena, ce_specifier_version(requirement->specifiers.at[0]));
    ce_strs runs = {0};
    size_t newer = 0;
    for (size_t i = 0; i < builds.len; i++) {
        ce_strs_add(arena, &runs, ce_range_prose(arena, builds.at[i].first, builds.at[i].last));
        if (ce_version_compare(builds.at[i].first, asked) > 0)
            newer = runs.len;
    }
    ce_strs nearest = {0};
    for (size_t i = CE_MIN(newer + NEAREST_SHOWN, runs.len); i-- > 0 && i + NEAREST_SHOWN >= newer;)
        CE_PUSH(arena, nearest, runs.at[i]);
    bool can_be_read = !newer && want->kind != CE_WANT_BINDING;
    return ce_hint(
        ce_fail(CE_UNKNOWN_VERSION, "no known release of %s is %s", requirement->name,
                ce_join(arena, requirement->specifiers, ",")),
        "the nearest known: %s%s", ce_join_prose(arena, nearest, "and"),
        can_be_read ? "; for a newer one, install it first and give --for its environment" : "");
}

static ce_error *unknown_variant(ce_arena *arena, const ce_want *want, ce_builds builds)
{
    ce_strs variants = {0};
    for (size_t i = 0; i < builds.len; i++)
        ce_strs_add(arena, &variants,
                    builds.at[i].variant ? builds.at[i].variant : builds.at[i].package);
    return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "%s is not a known build for CUDA",
                           ce_requirement_text(arena, &want->requirement)),
                   "the known ones: %s", ce_join_prose(arena, variants, "and"));
}

static ce_builds made_for(ce_arena *arena, ce_builds builds, const char *cuda)
{
    ce_builds kept = {0};
    for (size_t i = 0; i < builds.len; i++)
        if (!cuda || ce_build_is_for(&builds.at[i], cuda))
            CE_PUSH(arena, kept, builds.at[i]);
    return kept;
}

/* A name such as cupy-cuda110 means that package's builds alone. */
static ce_builds of_package(ce_arena *arena, const ce_want *want)
{
    ce_builds all = want->framework->builds, kept = {0};
    const char *name = want->requirement.name;
    for (size_t i = 0; ce_cuda_in_name(arena, name) && i < all.len; i++)
        if (ce_streq(all.at[i].package, name))
            CE_PUSH(arena, kept, all.at[i]);
    return kept.len ? kept : all;
}

bool ce_build_is_elsewhere(const ce_build *build, bool windows)
{
    return ce_streq(build->selector, "local") || ce_streq(build->selector, "index") ||
           (windows && ce_streq(build->windows, "local"));
}

static const char *made_with(const ce_build *build)
{
    if (build->built)
        return build->built;
    return build->toolkits.len ? build->toolkits.at[0] : "0";
}

/* The manifest's order goes by each row's last release, which says nothing among the builds of one
 * release. */
static int compare_variants(const void *left, const void *right)
{
    const ce_build *a = left, *b = right;
    int order = ce_build_is_elsewhere(a, false) - ce_build_is_elsewhere(b, false);
    order = order ? order : ce_version_compare(made_with(b), made_with(a));
    return order ? order : ce_version_compare(b->first, a->first);
}

ce_error *ce_want_match(ce_arena *arena, ce_want *want)
{
    const ce_requirement *requirement = &want->requirement;
    ce_builds all = of_package(arena, want), meeting = {0};
    for (size_t i = 0; i < all.len; i++)
        if (ce_specifiers_meet(arena, requirement->specifiers, all.at[i].first, all.at[i].last))
            CE_PUSH(arena, meeting, all.at[i]);
    if (!meeting.len)
        return unknown_version(arena, want, all);
    const char *cuda = ce_cuda_in_name(arena, requirement->local);
    if (requirement->local && !cuda && comes_from_own_index(want->framework))
        return unknown_variant(arena, want, meeting);
    cuda = cuda ? cuda : ce_cuda_in_name(arena, requirement->name);
    for (size_t i = 0; i < requirement->extras.len; i++) {
        cuda = cuda ? cuda : ce_cuda_in_name(arena, requirement->extras.at[i]);
        want->own |= ce_matches_any(want->framework->extras, requirement->extras.at[i]) &&
                     !want->framework->binaries.len;
    }
    want->builds = made_for(arena, meeting, cuda);
    if (!want->builds.len)
        return unknown_variant(arena, want, meeting);
    const char *pinned = ce_specifiers_pinned(arena, requirement->specifiers);
    want->version = pinned && ce_version_parts(pinned) > 1 ? pinned : NULL;
    if (want->version)
        qsort(want->builds.at, want->builds.len, sizeof *want->builds.at, compare_variants);
    return NULL;
}

void ce_want_prefer_cuda(ce_arena *arena, ce_want *want)
{
    enum { SAME, SAME_MAJOR, OTHER };
    const char *cuda = want->cuda.value;
    ce_builds sorted = {0};
    for (int rank = SAME; cuda && rank <= OTHER; rank++)
        for (size_t i = 0; i < want->builds.len; i++) {
            const ce_build *build = &want->builds.at[i];
            int its = ce_build_is_for(build, ce_version_head(arena, cuda, 1)) ? SAME_MAJOR : OTHER;
            if ((ce_build_is_for(build, cuda) ? SAME : its) == rank)
                CE_PUSH(arena, sorted, *build);
        }
    if (cuda)
        want->builds = sorted;
}

const char *ce_want_release(ce_arena *arena, const ce_want *want)
{
    const ce_build *build = want->chosen;
    ce_strs specifiers = want->requirement.specifiers;
    if (want->version)
        return ce_py_release(arena, want->version);
    if (ce_specifiers_allow(specifiers, build->last))
        return build->last;
    for (size_t i = 0; i < specifiers.len; i++) {
        const char *bound = ce_py_release(arena, ce_specifier_version(specifiers.at[i]));
        if (ce_specifiers_allow(specifiers, bound) &&
            ce_version_between(bound, build->first, build->last))
            return bound;
    }
    return build->first;
}

bool ce_want_is_own(const ce_want *want, const ce_build *build)
{
    return ce_streq(build->runtime, "own") || (want->own && ce_streq(build->runtime, "extra"));
}

ce_need ce_want_need(ce_arena *arena, const ce_want *want)
{
    const ce_build *build = want->chosen;
    ce_need need = ce_build_need(arena, build, want->version, ce_want_is_own(want, build));
    if (want->version && want->requirement.local)
        need.who = ce_format(arena, "%s+%s", need.who, want->requirement.local);
    if (want->exact)
        need.toolkits = CE_STRS(arena, build->built);
    if (want->kind != CE_WANT_BINDING)
        return need;
    /* A binding follows the toolkit, so any toolkit with a build will do. */
    need.who = ce_format(arena, "%s%s for Python %s", want->framework->name,
                         want->version ? ce_format(arena, " %s", want->version) : "",
                         ce_version_head(arena, want->python, 2));
    need.adds_parts = true;
    need.toolkits = (ce_strs){0};
    for (size_t i = 0; i < want->builds.len; i++)
        for (size_t j = 0; j < want->builds.at[i].toolkits.len; j++)
            ce_strs_add(arena, &need.toolkits, want->builds.at[i].toolkits.at[j]);
    return need;
}

ce_requirement ce_build_requirement(ce_arena *arena, const ce_build *build, const char *version,
                                    bool windows)
{
    ce_requirement requirement = {.name = build->package};
    if (ce_streq(build->selector, "extra"))
        requirement.extras = CE_STRS(arena, build->variant);
    if (ce_streq(build->selector, "local") || (windows && ce_streq(build->windows, "local"))) {
        /* A local version goes only with a whole release. */
        const char *release = version ? version : build->last;
        requirement.local = build->variant;
        requirement.specifiers =
            CE_STRS(arena, ce_format(arena, "==%s%s+%s", release,
                                     ce_version_parts(release) < 3 ? ".0" : "", build->variant));
    } else if (version) {
        const char *series = ce_version_parts(version) < 3 ? ".*" : "";
        requirement.specifiers = CE_STRS(arena, ce_format(arena, "==%s%s", version, series));
    } else {
        requirement.specifiers = ce_specifiers_range(arena, build->first, build->last);
    }
    return requirement;
}

bool ce_specifiers_agree(ce_arena *arena, ce_strs a, ce_strs b)
{
    ce_strs both = {0};
    ce_strs_append(arena, &both, a);
    ce_strs_append(arena, &both, b);
    return ce_specifiers_meet(arena, both, "0", NULL);
}

ce_strs ce_specifiers_without_local(ce_arena *arena, ce_strs specifiers)
{
    ce_strs plain = {0};
    for (size_t i = 0; i < specifiers.len; i++)
        ce_strs_add(arena, &plain,
                    ce_strndup(arena, specifiers.at[i], strcspn(specifiers.at[i], "+")));
    return plain;
}

const char *ce_line_text(ce_arena *arena, const ce_declared *project, const ce_required *line)
{
    const char *text = ce_requirement_text(arena, &line->requirement);
    if (!project || !line->origin.file)
        return text;
    return ce_format(arena, "%s (%s)", text, ce_origin_text(arena, project->folder, line->origin));
}

ce_required_list ce_want_lines(ce_arena *arena, const ce_want *want)
{
    ce_required_list all = {0};
    for (size_t i = 0; i < want->lines.len; i++)
        CE_PUSH(arena, all, want->lines.at[i]);
    for (size_t i = 0; i < want->bringers.len; i++)
        CE_PUSH(arena, all, want->bringers.at[i]);
    return all;
}
