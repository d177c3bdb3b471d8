#include "features/python/sharing.h"

#include "base/version.h"
#include "features/python/pip_command.h"
#include "requirement/specifier.h"

/* The want's best build for a toolkit and a cuDNN, adding to `cost` how far it is from the first
 * choice. */
static const ce_build *best_for(const ce_want *want, const char *cuda, const char *cudnn,
                                size_t *cost)
{
    enum { OTHER_MINOR = 4 };
    const ce_build *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < want->builds.len; i++) {
        const ce_build *build = &want->builds.at[i];
        bool own = ce_want_is_own(want, build);
        if (!ce_strs_has(build->toolkits, cuda) ||
            (!own && build->cudnn && !ce_streq(build->cudnn, cudnn)))
            continue;
        const char *asked = want->cuda.value;
        bool other_minor =
            own ? !ce_streq(build->built, cuda)
                : asked && ce_build_is_for(build, asked) && !ce_version_in(cuda, asked);
        size_t price = i + (other_minor ? OTHER_MINOR : 0);
        if (price < least) {
            best = build;
            least = price;
        }
    }
    *cost += best && want->kind != CE_WANT_BINDING ? least : 0;
    return best;
}

static void try_toolkit(const ce_chooser *c, ce_wants *wants, size_t index, const char *cudnn,
                        size_t *least)
{
    const char *cuda = c->catalog->toolkits.at[index].cuda;
    size_t cost = 0;
    for (size_t i = 0; i < c->limits.len; i++)
        if (c->limits.at[i].toolkits.len && !ce_strs_has(c->limits.at[i].toolkits, cuda))
            return;
    for (size_t i = 0; i < wants->wants.len; i++) {
        const ce_want *want = &wants->wants.at[i];
        if (!best_for(want, cuda, cudnn, &cost) ||
            (!c->toolkit && !ce_toolkit_runs(c, index, want->framework)))
            return;
    }
    if (cost >= *least)
        return;
    *least = cost;
    for (size_t i = 0; i < wants->wants.len; i++) {
        ce_want *want = &wants->wants.at[i];
        const ce_build *build = best_for(want, cuda, cudnn, &cost);
        want->chosen = build;
        want->toolkit = cuda;
        want->exact = build && ce_streq(build->built, cuda) && ce_streq(build->runtime, "own");
    }
}

bool ce_share_toolkit(const ce_chooser *c, ce_wants *wants)
{
    const ce_toolkits *toolkits = &c->catalog->toolkits;
    ce_strs cudnns = CE_STRS(c->arena, "");
    for (size_t i = 0; i < wants->wants.len; i++) {
        ce_want *want = &wants->wants.at[i];
        want->chosen = &want->builds.at[0];
        want->toolkit = NULL;
        want->exact = false;
        for (size_t j = 0; j < want->builds.len; j++)
            if (want->builds.at[j].cudnn)
                ce_strs_add(c->arena, &cudnns, want->builds.at[j].cudnn);
    }
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < toolkits->len; i++)
        for (size_t j = 0; j < cudnns.len; j++)
            if (!c->toolkit || ce_version_in(toolkits->at[i].cuda, c->toolkit))
                try_toolkit(c, wants, i, cudnns.at[j], &least);
    return least != SIZE_MAX;
}

/* The framework's builds that run, from the want's own release outwards. */
static ce_builds by_distance(const ce_chooser *c, const ce_want *want, const char *python)
{
    const ce_builds *all = &want->framework->builds;
    const char *release = ce_want_release(c->arena, want);
    size_t origin = 0;
    while (origin + 1 < all->len && ce_version_compare(all->at[origin].first, release) > 0)
        origin++;
    ce_builds sorted = {0};
    for (size_t distance = 0; distance < all->len; distance++)
        for (size_t i = 0; i < all->len; i++) {
            const ce_build *build = &all->at[i];
            bool same = ce_version_between(release, build->first, build->last);
            if ((same ? 0 : CE_MAX(1, CE_MAX(i, origin) - CE_MIN(i, origin))) == distance &&
                !ce_find_obstacle(c, want, build, python).why)
                CE_PUSH(c->arena, sorted, *build);
        }
    return sorted;
}

/* Tries the wants with one of them free to be any release. */
static const char *change_one(ce_ctx *ctx, const ce_chooser *c, const ce_wants *wants, size_t index)
{
    ce_arena *arena = c->arena;
    const ce_want *before = &wants->wants.at[index];
    ce_wants trial = *wants;
    trial.wants.at = NULL;
    trial.wants.len = trial.wants.cap = 0;
    for (size_t i = 0; i < wants->wants.len; i++)
        CE_PUSH(arena, trial.wants, wants->wants.at[i]);
    ce_want *want = &trial.wants.at[index];
    const char *python = before->environment ? before->environment->version : before->python;
    want->builds = by_distance(c, before, python);
    if (before->kind == CE_WANT_BINDING || !want->builds.len || !ce_share_toolkit(c, &trial))
        return NULL;
    ce_strs changes = ce_changes_for(arena, wants, before, want->chosen);
    if (changes.len)
        return ce_format(arena, "write %s", ce_join_prose(arena, changes, "and"));
    const char *release = ce_want_release(arena, before);
    bool same =
        before->version && ce_version_between(release, want->chosen->first, want->chosen->last);
    const char *pin = ce_format(arena, "==%s", release);
    *want = (ce_want){.kind = CE_WANT_NAMED,
                      .framework = want->framework,
                      .requirement = {.name = want->chosen->package,
                                      .specifiers = same ? CE_STRS(arena, pin) : (ce_strs){0}},
                      .version = same ? release : NULL,
                      .builds = want->builds,
                      .chosen = want->chosen,
                      .toolkit = want->toolkit};
    const char *platform = c->machines.at[0].platform;
    ce_supply_route route;
    if (!ce_ok(ce_want_route(ctx, &trial, want, platform, &route)))
        return NULL;
    const char *name = ce_requirement_text(arena, &route.requirement);
    if (!before->environment)
        return ce_format(arena, "take \"%s\"", name);
    ce_pip_job job = {.python = before->environment, .platform = platform};
    ce_pip_add_route(arena, &route, &job);
    return ce_format(arena, "run `%s`", ce_join(arena, ce_pip_commands(arena, &job), "` and `"));
}

const char *ce_way_out(ce_ctx *ctx, const ce_chooser *c, const ce_wants *wants)
{
    ce_strs ways = {0};
    for (size_t i = 0; wants->wants.len + c->limits.len > 1 && i < wants->wants.len; i++) {
        const char *way = change_one(ctx, c, wants, i);
        if (way)
            ce_strs_add(c->arena, &ways, way);
    }
    return ways.len
               ? ce_format(c->arena, "to end the conflict, %s", ce_join(c->arena, ways, "; or "))
               : NULL;
}

ce_error *ce_wants_conflict(ce_arena *arena, const ce_wants *wants)
{
    if (!wants->wants.len || wants->wants.at[0].toolkit)
        return NULL;
    ce_needs needs = {0};
    for (size_t i = 0; i < wants->wants.len; i++)
        CE_PUSH(arena, needs, ce_want_need(arena, &wants->wants.at[i]));
    for (size_t i = 0; i < wants->projects.len; i++) {
        ce_needs limits = ce_project_limits(arena, &wants->catalog, wants->projects.at[i]);
        for (size_t j = 0; j < limits.len; j++)
            CE_PUSH(arena, needs, limits.at[j]);
    }
    ce_strs claims = {0};
    for (size_t i = 0; i < needs.len; i++) {
        const ce_need *need = &needs.at[i];
        const char *cudnn = need->libraries.len && ce_streq(need->libraries.at[0].name, "cudnn")
                                ? ce_format(arena, " with cuDNN %s", need->libraries.at[0].series)
                                : "";
        if (need->toolkits.len)
            CE_PUSH(arena, claims,
                    ce_format(arena, "%s needs CUDA %s%s", need->who,
                              ce_range_prose(arena, need->toolkits.at[need->toolkits.len - 1],
                                             need->toolkits.at[0]),
                              cudnn));
    }
    return ce_hint(
        ce_fail(CE_CONFLICT, "no one toolkit serves: %s", ce_join_prose(arena, claims, "but")),
        "%s", wants->way_out ? wants->way_out : "choose releases made for the same CUDA");
}
