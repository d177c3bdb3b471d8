#include "resolve/library_search.h"

#include "base/version.h"

#include <stdlib.h>

static bool serves_toolkit(const ce_library_search *s, const ce_library_build *build)
{
    const char *serves = build->serves, *built = build->archive.built;
    const char *cuda = s->toolkit->cuda, *dash = strchr(serves, '-');
    if (dash)
        return ce_version_between(cuda, serves, dash + 1);
    if (!built || ce_version_part(cuda, 0) != ce_version_part(built, 0))
        return false;
    if (ce_streq(serves, "onward"))
        return ce_version_compare(cuda, built) >= 0;
    return ce_streq(serves, "major") || ce_version_in(cuda, built);
}

bool ce_search_allows(const ce_library_search *s, const char *version)
{
    for (size_t i = 0; i < s->demands.len; i++) {
        const ce_library_need *need = &s->demands.at[i].need;
        if ((need->series && !ce_version_in(version, need->series)) ||
            (need->at_least && ce_version_compare(version, need->at_least) < 0))
            return false;
    }
    return true;
}

ce_build_progress ce_search_test(const ce_library_search *s, const ce_library_build *build)
{
    if (ce_ends_with(build->archive.name, "-dev") || !serves_toolkit(s, build))
        return CE_BUILD_NONE;
    if (!ce_sources_have(s->sources, ce_source_named(build->archive.source)))
        return CE_BUILD_FOR_TOOLKIT;
    if (!ce_search_allows(s, build->archive.version))
        return CE_BUILD_IN_SOURCES;
    if (!ce_glibc_allows(s->r, build->archive.glibc))
        return CE_BUILD_MEETS_DEMANDS;
    const char *cc_min = build->cc_min;
    bool drops_gpu = s->oldest_gpu && cc_min && ce_version_compare(s->oldest_gpu->cc, cc_min) < 0;
    return drops_gpu ? CE_BUILD_RUNS_ON_SYSTEM : CE_BUILD_USABLE;
}

static int64_t magnitude(const char *version, int missing_part)
{
    int64_t value = 0;
    for (int i = 0; i < 3; i++)
        value = value * 1000 +
                (i < ce_version_parts(version) ? ce_version_part(version, i) : missing_part);
    return value;
}

/* True also for a machine whose description does not tell. */
bool ce_search_may_lack_libstdcxx(const ce_library_search *s, const ce_library_build *build)
{
    const ce_machines *machines = &s->r->input->machines;
    for (size_t i = 0; build->libstdcxx && i < machines->len; i++)
        if (!machines->at[i].glibc)
            return true;
    return !ce_glibc_allows(s->r, build->libstdcxx_glibc);
}

enum { RANKS = 5 };

/* Lower is better: verifiable, then in the line or at least its major, then sure to load, then by
 * source, then near. */
static void rank(const ce_library_search *s, const ce_library_build *build, int64_t out[RANKS])
{
    const char *version = build->archive.version;
    bool in_line = !s->line || ce_version_in(version, s->line);
    out[0] = !build->archive.sha256 && !build->archive.md5;
    out[1] = in_line ? 0 : 1 + (ce_version_part(version, 0) != ce_version_part(s->line, 0));
    out[2] = ce_search_may_lack_libstdcxx(s, build);
    out[3] = 0;
    for (size_t i = 0; i < s->sources.len; i++)
        if (ce_streq(s->sources.at[i]->name, build->archive.source))
            out[3] = (int64_t)i;
    out[4] = in_line ? 0 : llabs(magnitude(version, 0) - magnitude(s->line, 999));
}

/* The builds come newest first, so the first of equal rank wins. */
const ce_library_build *ce_search_best(const ce_library_search *s, ce_build_progress *furthest)
{
    const ce_library_build *best = NULL;
    int64_t best_rank[RANKS] = {0}, its_rank[RANKS];
    for (size_t i = 0; i < s->builds.len; i++) {
        ce_build_progress got = ce_search_test(s, &s->builds.at[i]);
        *furthest = CE_MAX(*furthest, got);
        if (got != CE_BUILD_USABLE)
            continue;
        rank(s, &s->builds.at[i], its_rank);
        size_t at = 0;
        while (at < RANKS - 1 && its_rank[at] == best_rank[at])
            at++;
        if (!best || its_rank[at] < best_rank[at]) {
            best = &s->builds.at[i];
            memcpy(best_rank, its_rank, sizeof best_rank);
        }
    }
    return best;
}

bool ce_is_same_build(const ce_archive *a, const ce_archive *b)
{
    return ce_streq(a->source, b->source) && ce_streq(a->release, b->release) &&
           ce_streq(a->version, b->version) && ce_streq(a->built, b->built);
}

size_t ce_search_parts_in(const ce_library_search *s, const ce_library_build *build)
{
    ce_strs left = s->r->wanted.parts;
    for (size_t i = 0; i < s->builds.len; i++)
        if (ce_is_same_build(&s->builds.at[i].archive, &build->archive))
            left = ce_parts_without(s->r->arena, left,
                                    ce_archive_parts(s->r, &s->builds.at[i].archive));
    return s->r->wanted.parts.len - left.len;
}

bool ce_search_is_as_fitting(const ce_library_search *s, const ce_library_build *other,
                             const ce_library_build *best)
{
    int64_t best_rank[RANKS], other_rank[RANKS];
    rank(s, best, best_rank);
    rank(s, other, other_rank);
    return other_rank[0] <= best_rank[0] && other_rank[1] <= best_rank[1] &&
           other_rank[2] <= best_rank[2];
}

/* `update` learns releases that a partial source's table does not have yet. */
static bool is_outdated(const ce_library_search *s, const ce_archive *own, const ce_archive *other)
{
    return ce_source_named(other->source)->defines_releases &&
           !ce_routes_kept(&s->r->input->routes, ce_source_named(own->source),
                           s->component->name) &&
           ce_version_compare(ce_version_head(s->r->arena, other->version, 3), own->version) > 0 &&
           (!s->line || ce_version_in(other->version, s->line));
}

/* A build of a partial source gives way to one that is as fitting, and newer or with more parts. */
const ce_library_build *ce_search_choose(const ce_library_search *s, ce_build_progress *furthest)
{
    const ce_library_build *best = ce_search_best(s, furthest);
    if (!best || !ce_source_named(best->archive.source)->partial)
        return best;
    ce_library_search others = *s;
    others.sources = (ce_sources){0};
    for (size_t i = 0; i < s->sources.len; i++)
        if (!s->sources.at[i]->partial)
            CE_PUSH(s->r->arena, others.sources, s->sources.at[i]);
    const ce_library_build *other = ce_search_best(&others, furthest);
    if (!other || (ce_search_parts_in(s, other) <= ce_search_parts_in(s, best) &&
                   !is_outdated(s, &best->archive, &other->archive)))
        return best;
    return ce_search_is_as_fitting(s, other, best) ? other : best;
}

/* A wish does not bind a library that was asked for by name, since that would fail the plan. */
static void gather_wishes(ce_library_search *s, bool binding)
{
    const ce_needs *needs = &s->r->input->needs;
    for (size_t i = 0; i < needs->len; i++) {
        for (size_t n = 0; n < needs->at[i].recommended.len; n++) {
            ce_library_demand wish = {.who = needs->at[i].who,
                                      .need = needs->at[i].recommended.at[n]};
            if (!ce_streq(wish.need.name, s->component->name))
                continue;
            CE_PUSH(s->r->arena, s->wishes, wish);
            if (binding)
                CE_PUSH(s->r->arena, s->demands, wish);
        }
    }
}

static void gather_demands(ce_library_search *s)
{
    const ce_plan_input *input = s->r->input;
    const char *name = s->component->name, *typed = NULL;
    if (ce_streq(name, "cudnn") && s->toolkit->cudnn) {
        s->line = s->toolkit->cudnn;
        s->line_reason =
            ce_format(s->r->arena, "programs built for CUDA %s expect", s->toolkit->cuda);
    }
    for (size_t i = 0; i < input->needs.len; i++) {
        const ce_need *need = &input->needs.at[i];
        for (const ce_library_need *l = need->libraries.at;
             l && l < need->libraries.at + need->libraries.len; l++)
            if (ce_streq(l->name, name))
                CE_PUSH(s->r->arena, s->demands, (ce_library_demand){.who = need->who, .need = *l});
    }
    if (ce_request_wants(&input->request, name, &typed) && typed)
        CE_PUSH(s->r->arena, s->demands,
                (ce_library_demand){.who = input->change ? "the request" : "--with",
                                    .need = {.name = name, .series = typed}});
    for (size_t i = 0; i < s->demands.len; i++) {
        const ce_library_need *need = &s->demands.at[i].need;
        bool line_serves = s->line && ce_search_allows(s, s->line);
        if (!need->preferred && line_serves)
            continue;
        s->line = need->preferred ? need->preferred : need->series;
        s->line_reason = ce_format(s->r->arena, "%s asks for", s->demands.at[i].who);
    }
    gather_wishes(s, !ce_strs_has(s->r->wanted.named, name));
}

/* An upgrade keeps the major version, which programs were linked against. Any other change keeps
 * the very version, unless that is what it is about. */
static void demand_version_before(ce_library_search *s)
{
    ce_arena *arena = s->r->arena;
    const char *version = ce_version_before(s->r, s->component->name);
    if (!version || !ce_search_allows(s, version))
        return;
    const char *who = s->r->change->before->name;
    const char *series = ce_version_head(arena, version, s->r->change->upgrades ? 1 : 3);
    CE_PUSH(arena, s->demands, (ce_library_demand){.who = who, .need = {.series = series}});
    if (!s->line || !ce_version_in(s->line, series)) {
        s->line = series;
        s->line_reason = ce_format(arena, "%s has", who);
    }
}

ce_sources ce_search_static_sources(const ce_library_search *s)
{
    const char *part = ce_format(s->r->arena, "%s:static", s->component->name);
    ce_sources sources = {0};
    for (size_t i = 0; i < s->builds.len; i++) {
        const ce_archive *archive = &s->builds.at[i].archive;
        if (!ce_sources_have(sources, ce_source_named(archive->source)) &&
            serves_toolkit(s, &s->builds.at[i]) &&
            ce_strs_has(ce_archive_parts(s->r, archive), part))
            CE_PUSH(s->r->arena, sources, ce_source_named(archive->source));
    }
    return sources;
}

static void keep_sources_with_static(ce_library_search *s)
{
    ce_sources having = ce_search_static_sources(s), usable = {0};
    for (size_t i = 0; i < s->sources.len; i++)
        if (ce_sources_have(having, s->sources.at[i]))
            CE_PUSH(s->r->arena, usable, s->sources.at[i]);
    s->sources = usable;
}

ce_error *ce_search_start(const ce_resolver *r, const ce_toolkit *toolkit, const char *name,
                          ce_library_search *s)
{
    *s = (ce_library_search){
        .r = r, .toolkit = toolkit, .component = ce_component_find(r->inventory, name)};
    s->sources = ce_routes_sources(r->arena, &r->input->routes, name);
    gather_demands(s);
    demand_version_before(s);
    for (size_t i = 0; i < r->machines.len; i++) {
        const ce_machine *m = &r->machines.at[i];
        for (const ce_gpu *gpu = m->gpus.at; gpu && gpu < m->gpus.at + m->gpus.len; gpu++)
            if (gpu->cc && (!s->oldest_gpu || ce_version_compare(gpu->cc, s->oldest_gpu->cc) < 0))
                s->oldest_gpu = gpu;
    }
    size_t at = 0;
    if (!ce_map_get(&r->builds->index, name, &at)) {
        ce_library_builds builds;
        CE_TRY(ce_library_builds_load(r->ctx, name, r->platform, &builds));
        at = r->builds->lists.len;
        CE_PUSH(r->arena, r->builds->lists, builds);
        ce_map_put(&r->builds->index, name, at);
    }
    s->builds = r->builds->lists.at[at];
    if (ce_strs_has(r->wanted.named_static, name))
        keep_sources_with_static(s);
    return NULL;
}
