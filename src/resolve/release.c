/* Which release of a toolkit to take, from which source, and its archives. */
#include "base/version.h"
#include "resolve/resolver.h"

ce_releases ce_releases_in(const ce_resolver *r, const char *series)
{
    ce_releases found = {0};
    for (size_t s = 0; s < r->sources.len; s++)
        for (size_t i = 0; i < r->releases.len; i++)
            if (ce_streq(r->releases.at[i].source, r->sources.at[s]->name) &&
                ce_version_in(r->releases.at[i].release, series))
                CE_PUSH(r->arena, found, r->releases.at[i]);
    return found;
}

/* The wanted parts that belong to the toolkit itself and that it has in this version. */
static ce_strs toolkit_parts(const ce_resolver *r, const ce_toolkit *toolkit)
{
    ce_strs parts = {0};
    for (size_t i = 0; i < r->wanted.parts.len; i++) {
        const char *part = r->wanted.parts.at[i];
        const ce_component *c = ce_component_find(r->inventory, ce_part_component(r->arena, part));
        if (!ce_streq(c->group, "addons") && ce_version_between(toolkit->cuda, c->first, c->last))
            CE_PUSH(r->arena, parts, part);
    }
    return parts;
}

/* The first part that was asked for and is not in the plan, or NULL. */
static const char *missing_named(const ce_resolver *r, const ce_plan *plan)
{
    bool wants_nvcc =
        ce_strs_has(r->wanted.named, "nvcc") || ce_streq(r->request->profile, "minimal");
    if (wants_nvcc && ce_strs_has(r->wanted.parts, "nvcc:bin") && !ce_plan_has(plan, "nvcc:bin"))
        return "nvcc:bin";
    for (size_t i = 0; i < r->wanted.named.len; i++) {
        const ce_component *component = ce_component_find(r->inventory, r->wanted.named.at[i]);
        const char *name = component->name, *statics = ce_format(r->arena, "%s:static", name);
        if (ce_streq(component->group, "addons"))
            continue;
        if (!ce_parts_have_component(plan->parts, name))
            return ce_format(r->arena, "%s:%s", name, component->kinds.at[0]);
        if (ce_strs_has(r->wanted.named_static, name) && !ce_plan_has(plan, statics))
            return statics;
    }
    return NULL;
}

static ce_error *add_pick(const ce_resolver *r, ce_pick pick, ce_attempt *a)
{
    size_t before = a->plan.artifacts.len;
    const ce_installed_wheel *wheel = ce_installed_instead(r, pick.archive);
    if (wheel)
        ce_add_installed(r, wheel, pick.parts, &a->plan);
    else
        CE_TRY(ce_add_archive(r, pick.archive, pick.parts, &a->plan));
    if (a->plan.artifacts.len == before)
        return NULL;
    if (!ce_glibc_allows(r, pick.archive->glibc))
        ce_plan_warn(r->arena, &a->plan,
                     "%s declares that it needs glibc %s, which the system lacks",
                     pick.archive->name, pick.archive->glibc);
    const ce_packaging *package = ce_packaging_find(r->inventory, pick.archive);
    ce_strs partly = ce_parts_expand(r->arena, r->inventory, package->partly);
    if (package->lacks && ce_parts_common(r->arena, partly, pick.parts).len)
        CE_PUSH(r->arena, a->gaps, package->lacks);
    return NULL;
}

static ce_error *check_named(const ce_resolver *r, const ce_plan *plan)
{
    const char *part = missing_named(r, plan);
    if (!part)
        return NULL;
    const ce_component *missing =
        ce_component_find(r->inventory, ce_part_component(r->arena, part));
    ce_error *err =
        ce_fail(CE_UNAVAILABLE, "CUDA %s from %s has no %s%s for %s", plan->toolkit,
                ce_source_named(plan->source)->title,
                ce_ends_with(part, ":static") ? "static " : "", missing->title, plan->platform);
    if (missing->first && ce_version_compare(plan->toolkit, missing->first) < 0)
        return ce_hint(err, "it came with CUDA %s", missing->first);
    /* Releases that are only compared show no error. */
    return r->only_index_copies ? err : ce_hint(err, "%s", ce_where_else(r, plan, part));
}

ce_error *ce_try_release(const ce_resolver *r, const ce_release *release, ce_strs wanted,
                         const ce_plan *so_far, ce_attempt *out)
{
    *out = (ce_attempt){.release = release, .plan = ce_plan_copy(r->arena, so_far)};
    out->plan.toolkit = release->release;
    out->plan.source = release->source;
    ce_picks picks;
    CE_TRY(ce_pick_archives(r, release, wanted, &picks));
    for (size_t i = 0; i < picks.len; i++)
        CE_TRY(add_pick(r, picks.at[i], out));
    return check_named(r, &out->plan);
}

/* A source's best release is taken as it is. Those of a partial source differ in what can be had
 * for them, so the newest with the most parts wins. */
static ce_error *try_source(const ce_resolver *r, ce_releases releases, ce_strs wanted,
                            const ce_plan *so_far, ce_attempt *best)
{
    *best = (ce_attempt){0};
    size_t count = ce_source_named(releases.at[0].source)->partial ? releases.len : 1;
    ce_error *first = NULL;
    for (size_t i = 0; i < count; i++) {
        ce_attempt next;
        ce_error *err = ce_try_release(r, &releases.at[i], wanted, so_far, &next);
        if (!err && (!best->release || next.plan.parts.len > best->plan.parts.len))
            *best = next;
        first = ce_first(first, err);
    }
    if (!best->release)
        return first;
    ce_error_free(first);
    return NULL;
}

static void explain_release(const ce_resolver *r, const ce_release *chosen, ce_releases all,
                            ce_plan *plan)
{
    const ce_release *newest = chosen;
    for (size_t i = 0; i < all.len; i++)
        if (ce_version_compare(all.at[i].release, newest->release) > 0)
            newest = &all.at[i];
    const ce_source *source = ce_source_named(chosen->source);
    const char *form = chosen->whole ? "as one archive" : "in components";
    if (r->version && ce_version_parts(r->version) > 2)
        ce_plan_reason(r->arena, plan, "%s comes from %s %s", chosen->release, source->title, form);
    else if (source->partial && newest == chosen)
        ce_plan_reason(r->arena, plan, "%s is its newest release, and comes from %s",
                       chosen->release, source->title);
    else if (source->partial)
        ce_plan_reason(r->arena, plan,
                       "%s comes from %s; name %s to get that newer release, with fewer of the "
                       "parts",
                       chosen->release, source->title, newest->release);
    else if (newest == chosen)
        ce_plan_reason(r->arena, plan, "%s is its newest release at %s, and comes %s",
                       chosen->release, source->title, form);
    else
        ce_plan_reason(r->arena, plan,
                       "%s is its newest release at %s that comes %s with a SHA-256; name %s to "
                       "get that instead",
                       chosen->release, source->title, form, newest->release);
}

static void explain_fillers(const ce_resolver *r, ce_plan *plan)
{
    for (size_t s = 0; s < r->fillers.len; s++) {
        const ce_source *filler = r->fillers.at[s];
        ce_strs titles = {0};
        for (size_t i = 0; i < plan->artifacts.len && !ce_streq(filler->name, plan->source); i++) {
            const ce_artifact *artifact = &plan->artifacts.at[i];
            if (ce_source_of(artifact) == filler && !artifact->installed)
                ce_strs_add(r->arena, &titles,
                            ce_component_find(r->inventory, artifact->component)->title);
        }
        if (titles.len)
            ce_plan_reason(r->arena, plan, "%s supplies what they lack of %s", filler->title,
                           ce_join_prose(r->arena, titles, "and"));
    }
}

/* NVIDIA's own releases define what a toolkit has, so only another source can lack anything. */
static void warn_of_gaps(const ce_resolver *r, ce_strs wanted, ce_strs gaps, ce_plan *plan)
{
    const ce_source *source = ce_source_named(plan->source);
    if (source->defines_releases)
        return;
    ce_strs expected = ce_parts_notable(r->arena, r->inventory, wanted);
    ce_strs lacking = ce_parts_lacking(r->arena, r->inventory, expected, plan->parts);
    for (size_t i = 0; i < gaps.len; i++)
        CE_PUSH(r->arena, lacking, gaps.at[i]);
    bool only_libraries = ce_plan_installer(plan) != NULL;
    if (only_libraries && ce_plan_has(plan, "nvcc:jit") && !ce_strs_has(wanted, "nvcc:bin"))
        CE_PUSH(r->arena, lacking, "ptxas");
    if (!lacking.len)
        return;
    const char *list = ce_join_prose(r->arena, lacking, "and");
    if (source->partial)
        ce_plan_warn(r->arena, plan,
                     "CUDA %s comes without %s, which %s lack and no other source in use supplies",
                     plan->toolkit, list, source->title);
    else
        ce_plan_warn(r->arena, plan, "%s's CUDA %s comes without %s%s", source->title,
                     plan->toolkit, list,
                     only_libraries ? ": it runs programs, but cannot compile them" : "");
}

static ce_releases releases_of(const ce_resolver *r, ce_releases all, const ce_source *source)
{
    ce_releases own = {0};
    for (size_t i = 0; i < all.len; i++)
        if (ce_streq(all.at[i].source, source->name))
            CE_PUSH(r->arena, own, all.at[i]);
    return own;
}

/* `update` learns releases that a partial source's table does not have yet. */
static bool is_outdated(const ce_resolver *r, ce_releases own, ce_releases all)
{
    const ce_source *source = ce_source_named(own.at[0].source);
    if (!source->partial || ce_routes_kept(&r->input->routes, source, CE_TOOLKIT_PRODUCT))
        return false;
    for (size_t i = 0; i < all.len; i++)
        if (!all.at[i].whole && ce_version_compare(all.at[i].release, own.at[0].release) > 0)
            return true;
    return false;
}

static ce_error *add_installer(const ce_resolver *r, const ce_local_file *file, ce_strs wanted,
                               ce_plan *plan)
{
    plan->toolkit = file->version;
    plan->source = ce_source_file.name;
    ce_add_file(r, file, wanted, plan);
    ce_plan_reason(r->arena, plan, "%s comes from %s", file->version, file->path);
    return check_named(r, plan);
}

/* Gives the error again if the user should hear of it when no other source serves either. */
static ce_error *pass_over(const ce_resolver *r, const ce_source *source, ce_error *err,
                           ce_plan *plan)
{
    if (!source->read_index || err->code == CE_UNAVAILABLE)
        return err;
    if (err->code == CE_UNREACHABLE &&
        ce_routes_optional(&r->input->routes, source, CE_TOOLKIT_PRODUCT)) {
        ce_error_free(err);
        return NULL;
    }
    ce_plan_warn(r->arena, plan, "%s is passed over: %s", source->title, err->message);
    return err;
}

/* The best release of the first source that has one. */
static ce_error *usual_release(const ce_resolver *r, ce_releases all, ce_strs wanted, ce_plan *plan,
                               ce_attempt *out)
{
    ce_error *first = NULL;
    for (size_t s = 0; s < r->sources.len; s++) {
        ce_releases own = releases_of(r, all, r->sources.at[s]);
        if (!own.len || is_outdated(r, own, all))
            continue;
        ce_error *err = try_source(r, own, wanted, plan, out);
        if (!err || err->code == CE_WRONG_HASH || err->code == CE_INTERRUPTED) {
            ce_error_free(first);
            return err;
        }
        first = ce_first(first, pass_over(r, r->sources.at[s], err, plan));
    }
    return first ? first
                 : ce_fail(CE_UNAVAILABLE, "no source that is left has CUDA %s",
                           all.len ? all.at[0].release : r->version);
}

static ce_error *change_toolkit(const ce_resolver *r, const ce_toolkit *toolkit, ce_strs wanted,
                                ce_plan *plan)
{
    ce_plan so_far = ce_plan_copy(r->arena, plan);
    ce_attempt attempt = {0};
    wanted = ce_add_installed_parts(r, toolkit->cuda, wanted, &so_far);
    if (r->change->upgrades || !ce_change_spares(r, CE_TOOLKIT_PRODUCT))
        CE_TRY(ce_release_for_change(r, wanted, &so_far, &attempt));
    if (attempt.release)
        *plan = attempt.plan;
    else
        ce_keep_product(r, CE_TOOLKIT_PRODUCT, plan);
    return NULL;
}

ce_error *ce_add_toolkit(const ce_resolver *r, const ce_toolkit *toolkit, ce_plan *plan)
{
    ce_strs wanted = toolkit_parts(r, toolkit);
    const ce_local_file *file = ce_resolver_file(r, "toolkit");
    if (file)
        return add_installer(r, file, wanted, plan);
    if (r->change)
        return change_toolkit(r, toolkit, wanted, plan);
    wanted = ce_add_installed_parts(r, toolkit->cuda, wanted, plan);
    bool exact = r->version && ce_version_parts(r->version) > 2;
    ce_releases all = ce_releases_in(r, exact ? r->version : toolkit->cuda);
    ce_attempt best;
    CE_TRY(usual_release(r, all, wanted, plan, &best));
    CE_TRY(ce_prefer_release(r, all, wanted, plan, &best));
    *plan = best.plan;
    if (best.reason)
        ce_plan_reason(r->arena, plan, "%s", best.reason);
    else
        explain_release(r, best.release, releases_of(r, all, ce_source_named(plan->source)), plan);
    explain_fillers(r, plan);
    warn_of_gaps(r, wanted, best.gaps, plan);
    return NULL;
}
