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

/* The first component that was asked for and is not in the plan, or NULL. */
static const ce_component *missing_named(const ce_resolver *r, const ce_plan *plan)
{
    const ce_component *nvcc = ce_component_find(r->inventory, "nvcc");
    bool wants_nvcc =
        ce_strs_has(r->wanted.named, "nvcc") || ce_streq(r->request->profile, "minimal");
    if (wants_nvcc && ce_strs_has(r->wanted.parts, "nvcc:bin") && !ce_plan_has(plan, "nvcc:bin"))
        return nvcc;
    for (size_t i = 0; i < r->wanted.named.len; i++) {
        const ce_component *component = ce_component_find(r->inventory, r->wanted.named.at[i]);
        if (!ce_streq(component->group, "addons") &&
            !ce_parts_have_component(plan->parts, component->name))
            return component;
    }
    return NULL;
}

static ce_error *add_release(const ce_resolver *r, const ce_release *release, ce_strs wanted,
                             ce_plan *plan)
{
    ce_archives archives;
    CE_TRY(ce_release_archives(r->ctx, release, r->platform, &archives));
    plan->toolkit = release->release;
    plan->source = release->source;
    for (size_t i = 0; i < archives.len; i++) {
        size_t before = plan->artifacts.len;
        CE_TRY(ce_add_archive(r, &archives.at[i], wanted, plan));
        const char *glibc = archives.at[i].glibc;
        if (plan->artifacts.len > before && !ce_glibc_allows(r, glibc))
            ce_plan_warn(r->arena, plan,
                         "%s declares that it needs glibc %s, which the system lacks",
                         archives.at[i].name, glibc);
    }
    return NULL;
}

static void explain_release(const ce_resolver *r, const ce_release *chosen, ce_releases all,
                            ce_plan *plan)
{
    const ce_release *newest = chosen;
    for (size_t i = 0; i < all.len; i++)
        if (ce_streq(all.at[i].source, chosen->source) &&
            ce_version_compare(all.at[i].release, newest->release) > 0)
            newest = &all.at[i];
    const char *from = ce_source_named(chosen->source)->title;
    const char *form = chosen->whole ? "as one archive" : "in components";
    if (r->version && ce_version_parts(r->version) > 2)
        ce_plan_reason(r->arena, plan, "%s comes from %s %s", chosen->release, from, form);
    else if (newest == chosen)
        ce_plan_reason(r->arena, plan, "%s is its newest release at %s, and comes %s",
                       chosen->release, from, form);
    else
        ce_plan_reason(r->arena, plan,
                       "%s is its newest release at %s that comes %s with a SHA-256; name %s to "
                       "get that instead",
                       chosen->release, from, form, newest->release);
}

/* NVIDIA's own releases define what a toolkit has, so only another source can lack anything. */
static void warn_of_gaps(const ce_resolver *r, ce_strs wanted, ce_plan *plan)
{
    const ce_source *source = ce_source_named(plan->source);
    if (source->defines_releases)
        return;
    ce_strs expected = ce_parts_notable(r->arena, r->inventory, wanted);
    ce_strs lacking = ce_parts_lacking(r->arena, r->inventory, expected, plan->parts);
    bool only_libraries =
        plan->artifacts.len && ce_streq(plan->artifacts.at[0].component, "toolkit");
    if (only_libraries && ce_plan_has(plan, "nvcc:jit") && !ce_strs_has(wanted, "nvcc:bin"))
        CE_PUSH(r->arena, lacking, "ptxas");
    if (lacking.len)
        ce_plan_warn(r->arena, plan, "%s's CUDA %s comes without %s%s", source->title,
                     plan->toolkit, ce_join_prose(r->arena, lacking, "and"),
                     only_libraries ? ": it runs programs, but cannot compile them" : "");
}

static ce_error *lacks(const ce_plan *plan, const ce_component *missing)
{
    ce_error *err = ce_fail(CE_UNAVAILABLE, "CUDA %s from %s has no %s for %s", plan->toolkit,
                            ce_source_named(plan->source)->title, missing->title, plan->platform);
    if (missing->first && ce_version_compare(plan->toolkit, missing->first) < 0)
        return ce_hint(err, "it came with CUDA %s", missing->first);
    return ce_hint(err, "choose another version or --source, or do without it");
}

ce_error *ce_add_toolkit(const ce_resolver *r, const ce_toolkit *toolkit, ce_plan *plan)
{
    ce_strs wanted = toolkit_parts(r, toolkit);
    const ce_local_file *file = ce_resolver_file(r, "toolkit");
    if (file) {
        plan->toolkit = file->version;
        plan->source = ce_source_file.name;
        ce_add_file(r, file, wanted, plan);
        ce_plan_reason(r->arena, plan, "%s comes from %s", file->version, file->path);
        return missing_named(r, plan) ? lacks(plan, missing_named(r, plan)) : NULL;
    }
    bool exact = r->version && ce_version_parts(r->version) > 2;
    ce_releases releases = ce_releases_in(r, exact ? r->version : toolkit->cuda);
    ce_error *first = NULL;
    for (size_t i = 0; i < releases.len; i++) {
        if (i && ce_streq(releases.at[i].source, releases.at[i - 1].source))
            continue;
        ce_plan attempt = *plan;
        ce_error *err = add_release(r, &releases.at[i], wanted, &attempt);
        if (!err && missing_named(r, &attempt))
            err = lacks(&attempt, missing_named(r, &attempt));
        if (!err) {
            ce_error_free(first);
            *plan = attempt;
            explain_release(r, &releases.at[i], releases, plan);
            warn_of_gaps(r, wanted, plan);
            return NULL;
        }
        first = ce_first(first, err);
    }
    return first;
}
