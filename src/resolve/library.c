/* Adding cuDNN and the other add-on libraries to a plan. */
#include "base/version.h"
#include "resolve/library_search.h"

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
    ce_library_search s;
    ce_build_progress furthest = CE_BUILD_NONE;
    CE_TRY(ce_search_start(r, toolkit, name, &s));
    const ce_library_build *best = ce_search_choose(&s, &furthest);
    *version = best ? best->archive.version : NULL;
    return NULL;
}

static void explain(const ce_library_search *s, const ce_library_build *build, ce_plan *plan)
{
    ce_arena *arena = s->r->arena;
    const char *version = build->archive.version, *why = "the newest build";
    const char *limit = "";
    for (const ce_library_build *newer = s->builds.at; newer < build; newer++) {
        ce_build_progress got = ce_search_test(s, newer);
        if (got == CE_BUILD_RUNS_ON_SYSTEM && s->oldest_gpu)
            limit = ce_format(arena, "; later ones drop compute capability %s", s->oldest_gpu->cc);
        else if (got == CE_BUILD_MEETS_DEMANDS &&
                 ce_version_compare(newer->archive.release, build->archive.release) > 0)
            limit = ce_format(arena, "; later ones need glibc %s", newer->archive.glibc);
        else if (got == CE_BUILD_USABLE && !build->libstdcxx &&
                 ce_search_may_lack_libstdcxx(s, newer) &&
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

static ce_error *add_build(const ce_library_search *s, const ce_library_build *chosen,
                           ce_plan *plan)
{
    for (size_t i = 0; i < s->builds.len; i++) {
        const ce_archive *archive = &s->builds.at[i].archive;
        /* NVIDIA may serve one build at two addresses. */
        bool is_copy = archive != &chosen->archive && ce_streq(archive->name, chosen->archive.name);
        if (ce_is_same_build(archive, &chosen->archive) && !is_copy)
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

static void record(const ce_library_search *s, const char *version, ce_plan *plan)
{
    ce_arena *arena = s->r->arena;
    CE_PUSH(arena, plan->libraries,
            (ce_library_choice){.name = s->component->name,
                                .version = ce_version_head(arena, version, 3)});
    for (size_t i = 0; i < s->wishes.len; i++) {
        const ce_library_demand *wish = &s->wishes.at[i];
        if (!ce_version_between(version, wish->need.at_least, NULL))
            ce_plan_warn(arena, plan, "%s asks for %s %s or later, and gets %s", wish->who,
                         s->component->title, wish->need.at_least, version);
    }
}

static bool is_optional(const ce_library_search *s)
{
    return s->wishes.len && !ce_strs_has(s->r->wanted.named, s->component->name);
}

/* A copy that does not load would only hide the system's, so it comes only when asked for. */
static ce_error *check_libstdcxx(const ce_library_search *s, const ce_library_build *build,
                                 ce_plan *plan)
{
    if (!ce_search_may_lack_libstdcxx(s, build))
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
static void mark_optional(const ce_library_search *s, ce_plan *plan)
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
static const ce_installed_wheel *installed_build(const ce_library_search *s)
{
    const ce_installed_wheel *wheel =
        ce_installed_supplier(s->r, s->toolkit->cuda, s->component->name);
    if (!wheel || !ce_search_allows(s, wheel->archive.version))
        return NULL;
    ce_library_search among_wheels = *s;
    among_wheels.sources = (ce_sources){0};
    CE_PUSH(s->r->arena, among_wheels.sources, &ce_source_wheels);
    for (size_t i = 0; !wheel->loaded && i < s->builds.len; i++)
        if (ce_streq(s->builds.at[i].archive.path, wheel->archive.path) &&
            ce_search_test(&among_wheels, &s->builds.at[i]) == CE_BUILD_USABLE)
            return wheel;
    return wheel->loaded ? wheel : NULL;
}

static ce_bytes bytes_of(const ce_library_search *s, const ce_library_build *build,
                         const ce_plan *plan)
{
    ce_plan alone = {.toolkit = plan->toolkit, .platform = plan->platform};
    return ce_ok(add_build(s, build, &alone)) ? ce_bytes_to_fetch(s->r, &alone) : (ce_bytes){0};
}

/* Only each source's own best build counts. An older one may have been installed for some old
 * program, and may not know this machine's GPUs. */
static const ce_library_build *prefer_stored(const ce_library_search *s,
                                             const ce_library_build *usual, const ce_plan *plan)
{
    const ce_source *source = ce_source_named(usual->archive.source);
    const ce_routes *routes = &s->r->input->routes;
    if (source == routes->only || ce_routes_kept(routes, source, s->component->name))
        return usual;
    ce_bytes bytes = bytes_of(s, usual, plan);
    for (size_t i = 0; bytes.missing && i < s->sources.len; i++) {
        ce_library_search one = *s;
        one.sources = (ce_sources){.at = &s->sources.at[i], .len = 1};
        ce_build_progress furthest = CE_BUILD_NONE;
        const ce_library_build *other = ce_search_best(&one, &furthest);
        if (other && other != usual && ce_search_is_as_fitting(s, other, usual) &&
            ce_search_parts_in(s, other) >= ce_search_parts_in(s, usual) &&
            ce_saves_download(bytes_of(s, other, plan), bytes))
            return other;
    }
    return usual;
}

static bool stays_as_it_is(const ce_library_search *s)
{
    const ce_resolver *r = s->r;
    const char *name = s->component->name, *version = ce_version_before(r, name);
    if (!version || !ce_search_allows(s, version) || !ce_change_spares(r, name))
        return false;
    if (!r->change->upgrades)
        return true;
    const ce_installed_wheel *wheel = installed_build(s);
    ce_build_progress furthest = CE_BUILD_NONE;
    const ce_library_build *build = wheel ? NULL : ce_search_choose(s, &furthest);
    const ce_archive *newest = build ? &build->archive : NULL;
    newest = wheel ? &wheel->archive : newest;
    return !newest || ce_version_compare(ce_version_head(r->arena, newest->version, 3),
                                         ce_version_head(r->arena, version, 3)) <= 0;
}

static ce_error *add_library(const ce_resolver *r, const ce_toolkit *toolkit, const char *name,
                             ce_plan *plan)
{
    ce_library_search s;
    CE_TRY(ce_search_start(r, toolkit, name, &s));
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
    ce_build_progress furthest = CE_BUILD_NONE;
    const ce_library_build *usual = ce_search_choose(&s, &furthest);
    if (!usual)
        return ce_search_refusal(&s, furthest);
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
