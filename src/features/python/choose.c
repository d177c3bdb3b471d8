/* Which build of each framework to plan for. */
#include "base/version.h"
#include "features/python/listed.h"
#include "features/python/makers.h"
#include "features/python/sharing.h"
#include "requirement/specifier.h"

static bool serves_typed(const ce_chooser *c, const ce_build *build)
{
    for (size_t i = 0; c->toolkit && i < build->toolkits.len; i++)
        if (ce_version_in(build->toolkits.at[i], c->toolkit))
            return true;
    return !c->toolkit;
}

static ce_builds running(const ce_chooser *c, const ce_want *want, const char *python)
{
    ce_builds kept = {0};
    for (size_t i = 0; i < want->builds.len; i++) {
        const ce_build *build = &want->builds.at[i];
        bool fits = !ce_find_obstacle(c, want, build, python).why;
        /* When the typed toolkit itself cannot run, the resolver is the one to say so. */
        if (want->kind == CE_WANT_BINDING && c->toolkit)
            fits = serves_typed(c, build) && ce_build_has_python(build, python);
        if (fits)
            CE_PUSH(c->arena, kept, *build);
    }
    return kept;
}

/* The Python that breaks ties. The active one may not be the one that will run the framework. */
static const char *likely_python(const ce_wants *wants, const ce_want *want)
{
    if (want->kind != CE_WANT_NAMED || want->python)
        return NULL;
    if (want->project && want->project->python_preferred.value)
        return want->project->python_preferred.value;
    bool is_projects = want->project && (want->project->python.len || want->in_full);
    return wants->has_python && !is_projects ? wants->python.version : NULL;
}

static bool is_limited(const ce_chooser *c, const ce_want *want, const ce_build *build)
{
    const ce_toolkit *toolkit = ce_want_is_own(want, build) && build->built
                                    ? ce_toolkit_find(c->catalog->toolkits, build->built)
                                    : NULL;
    return toolkit && c->fits[toolkit - c->catalog->toolkits.at].driver_limited;
}

/* What the latest releases of its bringers that can run here ask of it. */
static ce_strs lead_of(ce_arena *arena, const ce_want *want)
{
    for (size_t i = 0; i < want->leads.len; i++)
        for (size_t j = 0; j < want->builds.len; j++)
            if (ce_specifiers_meet(arena, want->leads.at[i], want->builds.at[j].first,
                                   want->builds.at[j].last))
                return want->leads.at[i];
    return (ce_strs){0};
}

/* Unless the project names a build that runs, puts first those that the driver runs in full, and of
 * those the ones that the user's index has. No package is held back for that. */
static void prefer_in_full(const ce_chooser *c, ce_wants *wants, ce_want *want)
{
    enum { ELSEWHERE = 1, LIMITED = 2, OLDER_BRINGER = 4, RANKS = 8 };
    const char *cuda = want->cuda.value;
    if (!want->in_full || (cuda && ce_build_is_for(want->builds.at, cuda)))
        return;
    ce_strs lead = lead_of(c->arena, want);
    ce_builds sorted = {0};
    for (int rank = 0; rank < RANKS; rank++)
        for (size_t i = 0; i < want->builds.len; i++) {
            const ce_build *build = &want->builds.at[i];
            int its =
                ELSEWHERE * ce_build_is_elsewhere(build, c->windows) +
                LIMITED * is_limited(c, want, build) +
                OLDER_BRINGER * !ce_specifiers_meet(c->arena, lead, build->first, build->last);
            if (its == rank)
                CE_PUSH(c->arena, sorted, *build);
        }
    if (is_limited(c, want, want->builds.at) && !is_limited(c, want, sorted.at))
        ce_strs_add(c->arena, &wants->reasons,
                    ce_format(c->arena, "%s needs a newer driver to run in full",
                              ce_describe_build(c, want, want->builds.at)));
    want->builds = sorted;
}

/* Keeps the builds that run. */
static ce_error *narrow(const ce_chooser *c, ce_wants *wants, ce_want *want, bool force)
{
    CE_TRY(force ? NULL : ce_check_bringers(c, wants, want));
    ce_builds kept = running(c, want, want->python);
    const char *likely = likely_python(wants, want);
    if (likely && kept.len) {
        ce_want able = *want;
        able.builds = kept;
        ce_builds for_likely = running(c, &able, likely);
        if (for_likely.len)
            kept = for_likely;
        else
            ce_strs_add(c->arena, &wants->warnings,
                        ce_format(c->arena, "%s %s", ce_describe_build(c, want, &kept.at[0]),
                                  ce_find_obstacle(c, want, &kept.at[0], likely).why));
    }
    if (!kept.len && want->kind == CE_WANT_BINDING)
        return ce_refuse_binding(c, want);
    if (!kept.len && !force)
        return ce_refuse_want(c, wants, want);
    ce_obstacle first = ce_find_obstacle(c, want, &want->builds.at[0], want->python);
    if (first.why && want->kind != CE_WANT_BINDING)
        ce_strs_add(c->arena, kept.len ? &wants->reasons : &wants->warnings,
                    ce_format(c->arena, "%s %s", ce_describe_build(c, want, &want->builds.at[0]),
                              first.why));
    if (kept.len)
        want->builds = kept;
    prefer_in_full(c, wants, want);
    return NULL;
}

static ce_error *narrow_or_give_way(const ce_chooser *c, ce_wants *wants, ce_want *want, bool force)
{
    ce_error *err = narrow(c, wants, want, force);
    ce_want open = *want;
    ce_wants before = *wants;
    if (!err || !ce_want_drop_borrowed(c->arena, wants, &open) ||
        !ce_ok(narrow(c, wants, &open, force))) {
        *wants = before;
        return err;
    }
    *want = open;
    ce_strs_add(c->arena, &wants->warnings,
                ce_format(c->arena,
                          "%s; the project does not demand that release, so another is taken",
                          err->message));
    ce_error_free(err);
    return NULL;
}

static void drop(ce_arena *arena, ce_wants *wants, size_t index, const char *why)
{
    ce_strs_add(arena, &wants->warnings,
                ce_format(arena, "%s stays without CUDA: %s",
                          wants->wants.at[index].framework->title, why));
    for (size_t i = index + 1; i < wants->wants.len; i++)
        wants->wants.at[i - 1] = wants->wants.at[i];
    wants->wants.len--;
}

/* A project's range may resolve to an earlier release, which opens a cuDNN that the chosen one does
 * without. */
static void cover_range(const ce_wants *wants, ce_want *want)
{
    const char *shared = NULL;
    for (size_t i = 0; i < wants->wants.len; i++)
        if (wants->wants.at[i].chosen->cudnn &&
            !ce_want_is_own(&wants->wants.at[i], wants->wants.at[i].chosen))
            shared = wants->wants.at[i].chosen->cudnn;
    ce_build *chosen = &want->builds.at[want->chosen - want->builds.at];
    for (size_t i = 0; want->project && !chosen->cudnn && i < want->builds.len; i++) {
        const ce_build *other = &want->builds.at[i];
        if (ce_strs_has(other->toolkits, want->toolkit) &&
            ce_streq(other->runtime, chosen->runtime) &&
            (!shared || ce_streq(other->cudnn, shared)))
            chosen->cudnn = other->cudnn;
    }
}

static void explain_variant(const ce_chooser *c, ce_wants *wants, const ce_want *want)
{
    const ce_stated *cuda = &want->cuda;
    if (!want->project || !cuda->value || !cuda->origin.file || !want->chosen->variant)
        return;
    const char *where = ce_origin_text(c->arena, want->project->folder, cuda->origin);
    const char *build = ce_describe_build(c, want, want->chosen);
    ce_strs_add(c->arena, &wants->reasons,
                ce_build_is_for(want->chosen, cuda->value)
                    ? ce_format(c->arena, "%s is the build for CUDA %s, which %s names", build,
                                cuda->value, where)
                    : ce_format(c->arena,
                                "%s is taken, as no build for CUDA %s, which %s names, fits here",
                                build, cuda->value, where));
}

ce_error *ce_wants_choose(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                          ce_wants *wants)
{
    ce_arena *arena = ctx->arena;
    ce_chooser c = ce_chooser_for(arena, &wants->catalog, request, machines);
    for (size_t i = 0; i < wants->projects.len; i++) {
        ce_needs limits = ce_project_limits(arena, &wants->catalog, wants->projects.at[i]);
        for (size_t j = 0; j < limits.len; j++)
            CE_PUSH(arena, c.limits, limits.at[j]);
    }
    for (size_t i = 0; i < wants->wants.len;) {
        ce_want *want = &wants->wants.at[i];
        ce_error *err = narrow_or_give_way(&c, wants, want, request->force);
        if (err && (!want->optional || wants->wants.len == 1))
            return err;
        if (err)
            drop(arena, wants, i, err->message);
        i += ce_ok(err);
    }
    bool shared = ce_share_toolkit(&c, wants);
    for (size_t i = wants->wants.len; !shared && wants->wants.len > 1 && i-- > 0;)
        if (wants->wants.at[i].optional) {
            drop(arena, wants, i, "its GPU build shares no toolkit with the other frameworks");
            shared = ce_share_toolkit(&c, wants);
        }
    if (!shared)
        wants->way_out = ce_way_out(ctx, &c, wants);
    for (size_t i = 0; i < wants->wants.len; i++) {
        cover_range(wants, &wants->wants.at[i]);
        explain_variant(&c, wants, &wants->wants.at[i]);
    }
    return NULL;
}
