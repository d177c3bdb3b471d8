/* Matching cuDNN and the other add-on libraries to the toolkit and the GPUs. */
#include "base/version.h"
#include "resolve/resolver.h"

#include <stdlib.h>

typedef struct {
    const char *who;
    ce_library_need need;
} demand;

typedef struct {
    const ce_resolver *r;
    const ce_toolkit *toolkit;
    const ce_component *component;
    CE_VEC(demand) demands;
    CE_VEC(demand) wishes; /* of the needs that only recommend it */
    const char *line;      /* the series to come nearest to; NULL takes the newest */
    const char *line_reason;
    const ce_gpu *oldest_gpu;
    ce_library_builds builds;
    ce_sources sources;
} search;

/* Each test that a build must pass, in order. The furthest that any gets explains a failure. */
typedef enum { NO_BUILD, FOR_TOOLKIT, IN_SOURCES, MEETS_DEMANDS, RUNS_ON_SYSTEM, USABLE } progress;

static bool serves_toolkit(const search *s, const ce_library_build *build)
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

static bool meets_demands(const search *s, const char *version)
{
    for (size_t i = 0; i < s->demands.len; i++) {
        const ce_library_need *need = &s->demands.at[i].need;
        if ((need->series && !ce_version_in(version, need->series)) ||
            (need->at_least && ce_version_compare(version, need->at_least) < 0))
            return false;
    }
    return true;
}

static progress test_build(const search *s, const ce_library_build *build)
{
    if (ce_ends_with(build->archive.name, "-dev") || !serves_toolkit(s, build))
        return NO_BUILD;
    if (!ce_sources_have(s->sources, ce_source_named(build->archive.source)))
        return FOR_TOOLKIT;
    if (!meets_demands(s, build->archive.version))
        return IN_SOURCES;
    if (!ce_glibc_allows(s->r, build->archive.glibc))
        return MEETS_DEMANDS;
    const char *cc_min = build->cc_min;
    bool drops_gpu = s->oldest_gpu && cc_min && ce_version_compare(s->oldest_gpu->cc, cc_min) < 0;
    return drops_gpu ? RUNS_ON_SYSTEM : USABLE;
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
static bool may_lack_libstdcxx(const search *s, const ce_library_build *build)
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
static void rank(const search *s, const ce_library_build *build, int64_t out[RANKS])
{
    const char *version = build->archive.version;
    bool in_line = !s->line || ce_version_in(version, s->line);
    out[0] = !build->archive.sha256 && !build->archive.md5;
    out[1] = in_line ? 0 : 1 + (ce_version_part(version, 0) != ce_version_part(s->line, 0));
    out[2] = may_lack_libstdcxx(s, build);
    out[3] = 0;
    for (size_t i = 0; i < s->sources.len; i++)
        if (ce_streq(s->sources.at[i]->name, build->archive.source))
            out[3] = (int64_t)i;
    out[4] = in_line ? 0 : llabs(magnitude(version, 0) - magnitude(s->line, 999));
}

/* The builds come newest first, so the first of equal rank wins. */
static const ce_library_build *best_build(const search *s, progress *furthest)
{
    const ce_library_build *best = NULL;
    int64_t best_rank[RANKS] = {0}, its_rank[RANKS];
    for (size_t i = 0; i < s->builds.len; i++) {
        progress got = test_build(s, &s->builds.at[i]);
        *furthest = CE_MAX(*furthest, got);
        if (got != USABLE)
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

static bool is_same_build(const ce_archive *a, const ce_archive *b)
{
    return ce_streq(a->source, b->source) && ce_streq(a->release, b->release) &&
           ce_streq(a->version, b->version) && ce_streq(a->built, b->built);
}

static size_t wanted_parts_in(const search *s, const ce_library_build *build)
{
    ce_strs left = s->r->wanted.parts;
    for (size_t i = 0; i < s->builds.len; i++)
        if (is_same_build(&s->builds.at[i].archive, &build->archive))
            left = ce_parts_without(s->r->arena, left,
                                    ce_archive_parts(s->r, &s->builds.at[i].archive));
    return s->r->wanted.parts.len - left.len;
}

static bool is_as_fitting(const search *s, const ce_library_build *other,
                          const ce_library_build *best)
{
    int64_t best_rank[RANKS], other_rank[RANKS];
    rank(s, best, best_rank);
    rank(s, other, other_rank);
    return other_rank[0] <= best_rank[0] && other_rank[1] <= best_rank[1] &&
           other_rank[2] <= best_rank[2];
}

/* `update` learns releases that a partial source's table does not have yet. */
static bool is_outdated(const search *s, const ce_archive *own, const ce_archive *other)
{
    return ce_source_named(other->source)->defines_releases &&
           !ce_routes_kept(&s->r->input->routes, ce_source_named(own->source),
                           s->component->name) &&
           ce_version_compare(ce_version_head(s->r->arena, other->version, 3), own->version) > 0 &&
           (!s->line || ce_version_in(other->version, s->line));
}

/* A build of a partial source gives way to one that is as fitting, and newer or with more parts. */
static const ce_library_build *choose_build(const search *s, progress *furthest)
{
    const ce_library_build *best = best_build(s, furthest);
    if (!best || !ce_source_named(best->archive.source)->partial)
        return best;
    search others = *s;
    others.sources = (ce_sources){0};
    for (size_t i = 0; i < s->sources.len; i++)
        if (!s->sources.at[i]->partial)
            CE_PUSH(s->r->arena, others.sources, s->sources.at[i]);
    const ce_library_build *other = best_build(&others, furthest);
    if (!other || (wanted_parts_in(s, other) <= wanted_parts_in(s, best) &&
                   !is_outdated(s, &best->archive, &other->archive)))
        return best;
    return is_as_fitting(s, other, best) ? other : best;
}

/* A wish does not bind a library that was asked for by name, since that would fail the plan. */
static void gather_wishes(search *s, bool binding)
{
    const ce_needs *needs = &s->r->input->needs;
    for (size_t i = 0; i < needs->len; i++) {
        for (size_t n = 0; n < needs->at[i].recommended.len; n++) {
            demand wish = {.who = needs->at[i].who, .need = needs->at[i].recommended.at[n]};
            if (!ce_streq(wish.need.name, s->component->name))
                continue;
            CE_PUSH(s->r->arena, s->wishes, wish);
            if (binding)
                CE_PUSH(s->r->arena, s->demands, wish);
        }
    }
}

static void gather_demands(search *s)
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
                CE_PUSH(s->r->arena, s->demands, (demand){.who = need->who, .need = *l});
    }
    if (ce_request_wants(&input->request, name, &typed) && typed)
        CE_PUSH(s->r->arena, s->demands,
                (demand){.who = "--with", .need = {.name = name, .series = typed}});
    for (size_t i = 0; i < s->demands.len; i++) {
        const ce_library_need *need = &s->demands.at[i].need;
        bool line_serves = s->line && meets_demands(s, s->line);
        if (!need->preferred && line_serves)
            continue;
        s->line = need->preferred ? need->preferred : need->series;
        s->line_reason = ce_format(s->r->arena, "%s asks for", s->demands.at[i].who);
    }
    gather_wishes(s, !ce_strs_has(s->r->wanted.named, name));
}

/* An upgrade keeps the major version, which programs were linked against. Any other change keeps
 * the very version, unless that is what it is about. */
static void demand_version_before(search *s)
{
    ce_arena *arena = s->r->arena;
    const char *version = ce_version_before(s->r, s->component->name);
    if (!version || !meets_demands(s, version))
        return;
    const char *who = s->r->change->before->name;
    const char *series = ce_version_head(arena, version, s->r->change->upgrades ? 1 : 3);
    CE_PUSH(arena, s->demands, (demand){.who = who, .need = {.series = series}});
    if (!s->line || !ce_version_in(s->line, series)) {
        s->line = series;
        s->line_reason = ce_format(arena, "%s has", who);
    }
}

static ce_sources sources_with_static(const search *s)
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

static void keep_sources_with_static(search *s)
{
    ce_sources having = sources_with_static(s), usable = {0};
    for (size_t i = 0; i < s->sources.len; i++)
        if (ce_sources_have(having, s->sources.at[i]))
            CE_PUSH(s->r->arena, usable, s->sources.at[i]);
    s->sources = usable;
}

static ce_error *start_search(const ce_resolver *r, const ce_toolkit *toolkit, const char *name,
                              search *s)
{
    *s = (search){.r = r, .toolkit = toolkit, .component = ce_component_find(r->inventory, name)};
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

ce_error *ce_library_exists(const ce_resolver *r, const ce_toolkit *toolkit, const char *name,
                            const char **version)
{
    const ce_local_file *file = ce_resolver_file(r, name);
    if (file) {
        bool fits =
            !file->built || ce_version_part(file->built, 0) == ce_version_part(toolkit->cuda, 0);
        *version = fits ? file->version : NULL;
        return NULL;
    }
    search s;
    progress furthest = NO_BUILD;
    CE_TRY(start_search(r, toolkit, name, &s));
    const ce_library_build *best = choose_build(&s, &furthest);
    *version = best ? best->archive.version : NULL;
    return NULL;
}

static const char *versions_of(ce_arena *arena, const ce_library_need *need)
{
    if (!need->at_least)
        return need->series;
    if (!need->series)
        return ce_format(arena, "%s or later", need->at_least);
    return ce_format(arena, "%s or a later %s.x", need->at_least, need->series);
}

static ce_error *unmet_demands(const search *s)
{
    ce_arena *arena = s->r->arena;
    ce_strs asks = {0}, lines = {0};
    for (size_t i = 0; i < s->demands.len; i++) {
        const ce_library_need *need = &s->demands.at[i].need;
        if (need->at_least || need->series)
            CE_PUSH(
                arena, asks,
                ce_format(arena, "%s asks for %s", s->demands.at[i].who, versions_of(arena, need)));
    }
    for (size_t i = 0; i < s->builds.len; i++)
        if (test_build(s, &s->builds.at[i]) >= IN_SOURCES)
            ce_strs_add(arena, &lines, ce_version_head(arena, s->builds.at[i].archive.version, 2));
    return ce_hint(ce_fail(asks.len > 1 ? CE_CONFLICT : CE_UNAVAILABLE,
                           "no %s for CUDA %s serves: %s", s->component->title, s->toolkit->cuda,
                           ce_join_prose(arena, asks, "and")),
                   "for this toolkit there is %s", ce_join_prose(arena, lines, "and"));
}

/* The sources that are not in use and have a build for the toolkit. */
static const char *other_sources(const search *s, bool is_static)
{
    ce_arena *arena = s->r->arena;
    ce_sources with_static = sources_with_static(s);
    ce_strs names = {0};
    for (size_t i = 0; i < s->builds.len; i++) {
        const ce_source *source = ce_source_named(s->builds.at[i].archive.source);
        if (test_build(s, &s->builds.at[i]) == FOR_TOOLKIT &&
            (!is_static || ce_sources_have(with_static, source)))
            ce_strs_add(arena, &names, ce_format(arena, "--source %s", source->name));
    }
    return names.len ? ce_format(arena, "`cudaenv install` gets it with %s; ",
                                 ce_join_prose(arena, names, "or"))
                     : "";
}

static ce_error *no_build(const search *s, progress furthest)
{
    const char *title = s->component->title, *cuda = s->toolkit->cuda;
    if (furthest == IN_SOURCES)
        return unmet_demands(s);
    if (furthest == RUNS_ON_SYSTEM && s->oldest_gpu)
        return ce_hint(ce_fail(CE_GPU_OLD,
                               "no fitting %s for CUDA %s supports compute capability %s", title,
                               cuda, s->oldest_gpu->cc),
                       "choose an older toolkit or an older %s", title);
    const char *where = furthest == FOR_TOOLKIT ? " in the usable sources" : "";
    bool is_static = ce_strs_has(s->r->wanted.named_static, s->component->name);
    return ce_hint(ce_fail(CE_UNAVAILABLE, "there is no %s%s for CUDA %s on %s%s",
                           is_static ? "static " : "", title, cuda, s->r->platform,
                           furthest == MEETS_DEMANDS ? " that runs on its glibc" : where),
                   "%sif you have its archive, give it with --from FILE",
                   other_sources(s, is_static));
}

static void explain(const search *s, const ce_library_build *build, ce_plan *plan)
{
    ce_arena *arena = s->r->arena;
    const char *version = build->archive.version, *why = "the newest build";
    const char *limit = "";
    for (const ce_library_build *newer = s->builds.at; newer < build; newer++) {
        progress got = test_build(s, newer);
        if (got == RUNS_ON_SYSTEM && s->oldest_gpu)
            limit = ce_format(arena, "; later ones drop compute capability %s", s->oldest_gpu->cc);
        else if (got == MEETS_DEMANDS &&
                 ce_version_compare(newer->archive.release, build->archive.release) > 0)
            limit = ce_format(arena, "; later ones need glibc %s", newer->archive.glibc);
        else if (got == USABLE && !build->libstdcxx && may_lack_libstdcxx(s, newer) &&
                 ce_streq(newer->archive.source, build->archive.source))
            limit = ce_format(arena, "; later ones need the libstdc++ of GCC %s", newer->libstdcxx);
    }
    if (s->line && ce_version_in(version, s->line))
        why = ce_format(arena, "in the %s line that %s", s->line, s->line_reason);
    else if (s->line)
        why = ce_format(arena, "the nearest usable build with a known hash to the %s that %s",
                        s->line, s->line_reason);
    ce_plan_reason(arena, plan, "%s %s from %s is %s%s", s->component->title, version,
                   ce_source_named(build->archive.source)->title, why, limit);
    if (s->line && ce_version_part(version, 0) != ce_version_part(s->line, 0))
        ce_plan_warn(arena, plan, "%s %s %s, which cannot be had here; they will not load %s %s",
                     s->line_reason, s->component->title, s->line, s->component->title,
                     ce_version_head(arena, version, 1));
}

static ce_error *add_build(const search *s, const ce_library_build *chosen, ce_plan *plan)
{
    for (size_t i = 0; i < s->builds.len; i++) {
        const ce_archive *archive = &s->builds.at[i].archive;
        /* NVIDIA may serve one build at two addresses. */
        bool is_copy = archive != &chosen->archive && ce_streq(archive->name, chosen->archive.name);
        if (is_same_build(archive, &chosen->archive) && !is_copy)
            CE_TRY(ce_add_archive(s->r, archive, s->r->wanted.parts, plan));
    }
    const char *cudnn = chosen->cudnn, *have = ce_plan_library(plan, "cudnn");
    if (cudnn && (!have || !ce_version_in(have, cudnn)))
        ce_plan_warn(s->r->arena, plan, "%s %s loads cuDNN %s: add `--with cudnn=%s`",
                     s->component->title, chosen->archive.version, cudnn, cudnn);
    const ce_packaging *package = ce_packaging_find(s->r->inventory, &chosen->archive);
    if (package && package->lacks)
        ce_plan_reason(s->r->arena, plan, "%s comes without %s", s->component->title,
                       package->lacks);
    return NULL;
}

static void record(const search *s, const char *version, ce_plan *plan)
{
    ce_arena *arena = s->r->arena;
    CE_PUSH(arena, plan->libraries,
            (ce_library_choice){.name = s->component->name,
                                .version = ce_version_head(arena, version, 3)});
    for (size_t i = 0; i < s->wishes.len; i++) {
        const demand *wish = &s->wishes.at[i];
        if (!ce_version_between(version, wish->need.at_least, NULL))
            ce_plan_warn(arena, plan, "%s asks for %s %s or later, and gets %s", wish->who,
                         s->component->title, wish->need.at_least, version);
    }
}

static bool is_optional(const search *s)
{
    return s->wishes.len && !ce_strs_has(s->r->wanted.named, s->component->name);
}

/* A copy that does not load would only hide the system's, so it comes only when asked for. */
static ce_error *check_libstdcxx(const search *s, const ce_library_build *build, ce_plan *plan)
{
    if (!may_lack_libstdcxx(s, build))
        return NULL;
    const char *needs =
        ce_format(s->r->arena,
                  "%s's %s %s loads only with the libstdc++ of GCC %s "
                  "or later, which systems have from glibc %s",
                  ce_source_named(build->archive.source)->title, s->component->title,
                  build->archive.version, build->libstdcxx, build->libstdcxx_glibc);
    const char *other = "the sources wheels and nvidia have builds without that need";
    if (is_optional(s) && !ce_glibc_allows(s->r, build->libstdcxx_glibc) &&
        !ce_version_before(s->r, s->component->name))
        return ce_fail(CE_UNAVAILABLE, "%s; %s", needs, other);
    ce_plan_warn(s->r->arena, plan, "%s; %s", needs, other);
    return NULL;
}

/* What the environment already holds is never given up for a download that fails. */
static void mark_optional(const search *s, ce_plan *plan)
{
    const char *name = s->component->name;
    if (!is_optional(s))
        return;
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        ce_artifact *artifact = &plan->artifacts.at[i];
        if (ce_streq(artifact->component, name))
            artifact->optional =
                !ce_routes_kept(&s->r->input->routes, ce_source_of(artifact), name);
    }
    ce_plan_reason(s->r->arena, plan,
                   "%s opens %s for some of its work, and would otherwise take the system's; "
                   "`--without %s` leaves it out",
                   s->wishes.at[0].who, s->component->title, name);
}

/* A framework that loads the wheel has settled that it runs here. */
static const ce_installed_wheel *installed_build(const search *s)
{
    const ce_installed_wheel *wheel =
        ce_installed_supplier(s->r, s->toolkit->cuda, s->component->name);
    if (!wheel || !meets_demands(s, wheel->archive.version))
        return NULL;
    search among_wheels = *s;
    among_wheels.sources = (ce_sources){0};
    CE_PUSH(s->r->arena, among_wheels.sources, &ce_source_wheels);
    for (size_t i = 0; !wheel->loaded && i < s->builds.len; i++)
        if (ce_streq(s->builds.at[i].archive.path, wheel->archive.path) &&
            test_build(&among_wheels, &s->builds.at[i]) == USABLE)
            return wheel;
    return wheel->loaded ? wheel : NULL;
}

static ce_bytes bytes_of(const search *s, const ce_library_build *build, const ce_plan *plan)
{
    ce_plan alone = {.toolkit = plan->toolkit, .platform = plan->platform};
    return ce_ok(add_build(s, build, &alone)) ? ce_bytes_to_fetch(s->r, &alone) : (ce_bytes){0};
}

/* Only each source's own best build counts. An older one may have been installed for some old
 * program, and may not know this machine's GPUs. */
static const ce_library_build *prefer_stored(const search *s, const ce_library_build *usual,
                                             const ce_plan *plan)
{
    const ce_source *source = ce_source_named(usual->archive.source);
    const ce_routes *routes = &s->r->input->routes;
    if (source == routes->only || ce_routes_kept(routes, source, s->component->name))
        return usual;
    ce_bytes bytes = bytes_of(s, usual, plan);
    for (size_t i = 0; bytes.missing && i < s->sources.len; i++) {
        search one = *s;
        one.sources = (ce_sources){.at = &s->sources.at[i], .len = 1};
        progress furthest = NO_BUILD;
        const ce_library_build *other = best_build(&one, &furthest);
        if (other && other != usual && is_as_fitting(s, other, usual) &&
            wanted_parts_in(s, other) >= wanted_parts_in(s, usual) &&
            ce_saves_download(bytes_of(s, other, plan), bytes))
            return other;
    }
    return usual;
}

static bool stays_as_it_is(const search *s)
{
    const ce_resolver *r = s->r;
    const char *name = s->component->name, *version = ce_version_before(r, name);
    if (!version || !meets_demands(s, version) || !ce_change_spares(r, name))
        return false;
    if (!r->change->upgrades)
        return true;
    const ce_installed_wheel *wheel = installed_build(s);
    progress furthest = NO_BUILD;
    const ce_library_build *build = wheel ? NULL : choose_build(s, &furthest);
    const ce_archive *newest = build ? &build->archive : NULL;
    newest = wheel ? &wheel->archive : newest;
    return !newest || ce_version_compare(ce_version_head(r->arena, newest->version, 3),
                                         ce_version_head(r->arena, version, 3)) <= 0;
}

static ce_error *add_library(const ce_resolver *r, const ce_toolkit *toolkit, const char *name,
                             ce_plan *plan)
{
    search s;
    CE_TRY(start_search(r, toolkit, name, &s));
    const ce_local_file *file = ce_resolver_file(r, name);
    if (file && file->built && ce_version_part(file->built, 0) != ce_version_part(toolkit->cuda, 0))
        return ce_hint(ce_fail(CE_CONFLICT, "%s was built for CUDA %s, not %s", file->path,
                               file->built, toolkit->cuda),
                       "get the archive for CUDA %d", ce_version_part(toolkit->cuda, 0));
    if (file) {
        ce_add_file(r, file, r->wanted.parts, plan);
        ce_plan_reason(r->arena, plan, "%s %s comes from %s", s.component->title, file->version,
                       file->path);
        record(&s, file->version, plan);
        return NULL;
    }
    if (stays_as_it_is(&s)) {
        ce_keep_product(r, name, plan);
        return NULL;
    }
    const ce_installed_wheel *wheel = installed_build(&s);
    if (wheel) {
        ce_add_installed(r, wheel, r->wanted.parts, plan);
        record(&s, wheel->archive.version, plan);
        return NULL;
    }
    progress furthest = NO_BUILD;
    const ce_library_build *usual = choose_build(&s, &furthest);
    if (!usual)
        return no_build(&s, furthest);
    const ce_library_build *best = prefer_stored(&s, usual, plan);
    CE_TRY(check_libstdcxx(&s, best, plan));
    CE_TRY(add_build(&s, best, plan));
    if (best == usual)
        explain(&s, best, plan);
    else
        ce_plan_reason(r->arena, plan, "%s %s comes from %s, because the store already has it",
                       s.component->title, best->archive.version,
                       ce_source_named(best->archive.source)->title);
    record(&s, best->archive.version, plan);
    mark_optional(&s, plan);
    return NULL;
}

ce_error *ce_add_libraries(const ce_resolver *r, const ce_toolkit *toolkit, ce_plan *plan)
{
    for (size_t i = 0; i < r->inventory->components.len; i++) {
        const ce_component *component = &r->inventory->components.at[i];
        if (!ce_streq(component->group, "addons") ||
            !ce_parts_have_component(r->wanted.parts, component->name))
            continue;
        ce_plan attempt = *plan;
        ce_error *err = add_library(r, toolkit, component->name, &attempt);
        if (err && (ce_strs_has(r->wanted.named, component->name) ||
                    ce_version_before(r, component->name)))
            return err;
        if (err)
            ce_plan_warn(r->arena, plan, "%s is left out: %s", component->title, err->message);
        else
            *plan = attempt;
        ce_error_free(err);
    }
    return NULL;
}
