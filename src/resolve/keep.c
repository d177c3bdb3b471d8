/* Keeping the archives that an environment has while `add`, `drop` or `upgrade` changes others. */
#include "base/version.h"
#include "resolve/resolver.h"

static bool is_of_product(const ce_resolver *r, const char *part, const char *product)
{
    const char *name = ce_part_component(r->arena, part);
    const ce_component *component = ce_component_find(r->inventory, name);
    bool is_addon = component && ce_streq(component->group, "addons");
    return ce_streq(is_addon ? name : CE_TOOLKIT_PRODUCT, product);
}

static ce_strs parts_of_product(const ce_resolver *r, ce_strs parts, const char *product)
{
    ce_strs own = {0};
    for (size_t i = 0; i < parts.len; i++)
        if (is_of_product(r, parts.at[i], product))
            CE_PUSH(r->arena, own, parts.at[i]);
    return own;
}

bool ce_change_spares(const ce_resolver *r, const char *product)
{
    ce_strs had = parts_of_product(r, r->change->before->parts, product);
    ce_strs wanted = parts_of_product(r, r->wanted.parts, product);
    return had.len == wanted.len && !ce_parts_without(r->arena, wanted, had).len;
}

void ce_keep_product(const ce_resolver *r, const char *product, ce_plan *plan)
{
    const ce_plan *before = r->change->before;
    for (size_t i = 0; i < before->artifacts.len; i++) {
        const ce_artifact *artifact = &before->artifacts.at[i];
        if (!artifact->folder && ce_streq(ce_artifact_product(before, artifact), product))
            CE_PUSH(r->arena, plan->artifacts, *artifact);
    }
    ce_strs parts = parts_of_product(r, before->parts, product);
    for (size_t i = 0; i < parts.len; i++)
        ce_strs_add(r->arena, &plan->parts, parts.at[i]);
    if (ce_streq(product, CE_TOOLKIT_PRODUCT)) {
        plan->toolkit = before->toolkit;
        plan->source = before->source;
    } else {
        CE_PUSH(r->arena, plan->libraries,
                (ce_library_choice){.name = product, .version = ce_plan_library(before, product)});
    }
}

const char *ce_version_before(const ce_resolver *r, const char *library)
{
    const ce_plan *before = r->change ? r->change->before : NULL;
    for (size_t i = 0; before && i < before->artifacts.len; i++)
        if (ce_streq(before->artifacts.at[i].component, library))
            return before->artifacts.at[i].version;
    return NULL;
}

void ce_keep_build(const ce_resolver *r, ce_artifact *artifact)
{
    const ce_plan *before = r->change ? r->change->before : NULL;
    for (size_t i = 0; before && i < before->artifacts.len; i++) {
        const ce_artifact *old = &before->artifacts.at[i];
        if (!ce_streq(old->name, artifact->name) || !ce_streq(old->source, artifact->source) ||
            !ce_streq(old->version, artifact->version) || !old->sha256)
            continue;
        artifact->path = old->path;
        artifact->sha256 = old->sha256;
        artifact->md5 = old->md5;
        artifact->size = old->size;
    }
}

static bool loses_parts(const ce_resolver *r, ce_strs wanted, const ce_attempt *attempt)
{
    ce_strs had = ce_parts_common(r->arena, r->change->before->parts, wanted);
    had = ce_parts_notable(r->arena, r->inventory, had);
    return ce_parts_without(r->arena, had, attempt->plan.parts).len > 0;
}

/* Replaces `best`, which may have no release, with the newest release above `floor` that serves. A
 * whole installer is gigabytes more than components, so it only replaces another. */
static void find_newest(const ce_resolver *r, ce_releases all, const char *floor, ce_strs wanted,
                        const ce_plan *so_far, ce_attempt *best)
{
    bool had_installer = ce_plan_installer(r->change->before) != NULL;
    for (size_t i = 0; i < all.len; i++) {
        const ce_release *release = &all.at[i];
        ce_attempt attempt;
        const char *to_beat = best->release ? best->release->release : floor;
        if (ce_version_compare(release->release, to_beat) > 0 &&
            (had_installer || !release->whole) &&
            ce_ok(ce_try_release(r, release, wanted, so_far, &attempt)) &&
            !loses_parts(r, wanted, &attempt))
            *best = attempt;
    }
}

ce_error *ce_release_for_change(const ce_resolver *r, ce_strs wanted, const ce_plan *so_far,
                                ce_attempt *out)
{
    const ce_plan *before = r->change->before;
    const ce_source *source = ce_source_named(before->source);
    ce_releases all = ce_releases_in(r, ce_version_head(r->arena, before->toolkit, 2)), own = {0};
    *out = (ce_attempt){0};
    if (r->change->upgrades) {
        find_newest(r, all, before->toolkit, wanted, so_far, out);
        return NULL;
    }
    const ce_release *same = NULL;
    for (size_t i = 0; i < all.len; i++) {
        if (!ce_streq(all.at[i].source, source->name))
            continue;
        CE_PUSH(r->arena, own, all.at[i]);
        if (ce_streq(all.at[i].release, before->toolkit) &&
            all.at[i].whole == (ce_plan_installer(before) != NULL))
            same = &all.at[i];
    }
    if (!same)
        return ce_hint(ce_fail(CE_UNAVAILABLE, "%s has CUDA %s from %s, which cannot be had here",
                               before->name, before->toolkit, source->title),
                       "check the setting `sources` and run `cudaenv update`; `cudaenv install "
                       "--name %s` takes another release or source",
                       before->name);
    ce_error *err = ce_try_release(r, same, wanted, so_far, out);
    bool is_pinned = r->version && ce_version_parts(r->version) > 2;
    if (!err || err->code != CE_UNAVAILABLE || is_pinned)
        return err;
    *out = (ce_attempt){0};
    find_newest(r, own, "0", wanted, so_far, out);
    if (!out->release)
        return err;
    ce_plan_warn(r->arena, &out->plan, "%s, so %s moves to %s", err->message, before->name,
                 out->release->release);
    ce_error_free(err);
    return NULL;
}
