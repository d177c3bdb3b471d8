/* Wheels that someone else built: the maker's, or those at a place that the user names. */
#include "extension/work.h"

#include "base/path.h"
#include "base/version.h"
#include "features/python/makers.h"
#include "net/net.h"
#include "net/probe.h"
#include "platform/os.h"
#include "requirement/specifier.h"
#include "store/store.h"

static const char *cuda_tag(ce_arena *arena, const ce_maker_wheels *row, const char *built,
                            bool guess)
{
    const char *own = ce_replace(arena, built, ".", ""), *major = ce_version_head(arena, built, 1);
    if (!row->version)
        return guess || !row->cuda_tags.len || ce_strs_has(row->cuda_tags, own) ? own : NULL;
    for (size_t i = 0; i < row->cuda_tags.len; i++)
        if (ce_starts_with(row->cuda_tags.at[i], major))
            return row->cuda_tags.at[i];
    return guess ? major : NULL;
}

/* The row whose addresses a pinned release most likely shares: the next one up, else the newest. */
static const ce_maker_wheels *row_for(const ce_extension_rule *rule, const char *version)
{
    const ce_maker_wheels *found = rule->wheels.at;
    for (size_t i = 0; version && i < rule->wheels.len; i++)
        if (rule->wheels.at[i].version &&
            ce_py_version_compare(rule->wheels.at[i].version, version) >= 0)
            found = &rule->wheels.at[i];
    return found;
}

static const char *exact_version(const ce_requirement *requirement)
{
    for (size_t i = 0; i < requirement->specifiers.len; i++) {
        const char *specifier = requirement->specifiers.at[i];
        if (ce_starts_with(specifier, "==") && !strchr(specifier, '*'))
            return ce_specifier_version(specifier);
    }
    return NULL;
}

ce_offers ce_maker_offers(ce_arena *arena, const ce_extension_rule *rule,
                          const ce_extension_target *target, const ce_requirement *requirement,
                          const char *tag, const char *abi, bool guess)
{
    ce_offers offers = {0};
    if (!target->build || !target->build->built || !target->version)
        return offers;
    const char *platform = target->machines.at[0].platform, *pinned = exact_version(requirement);
    const char *torch = ce_version_head(arena, target->version, 2);
    for (size_t i = 0; i < rule->wheels.len; i++) {
        const ce_maker_wheels *row = &rule->wheels.at[i];
        const char *version = row->version && pinned ? pinned : row->version;
        /* Makers add wheels to a release later, and pages for each new PyTorch. */
        bool tried_anyway = guess && row == row_for(rule, pinned);
        const char *cuda = cuda_tag(arena, row, target->build->built, tried_anyway);
        bool listed = ce_version_between(torch, row->torch_first, row->torch_last) &&
                      (!target->python ||
                       ce_version_between(target->python, row->python_first, row->python_last));
        if (!cuda || !(listed || tried_anyway) || !ce_strs_has(row->platforms, platform) ||
            row != (pinned && row->version ? row_for(rule, pinned) : row) ||
            (version && !ce_specifiers_allow(requirement->specifiers, version)))
            continue;
        const char *values[][2] = {{"{version}", version ? version : ""},
                                   {"{cuda}", cuda},
                                   {"{torch}", torch},
                                   {"{abi}", abi},
                                   {"{python}", tag},
                                   {"{processor}", ce_wheel_processor(platform)}};
        const char *url = row->url;
        for (size_t k = 0; k < CE_COUNT(values); k++)
            url = ce_replace(arena, url, values[k][0], values[k][1]);
        CE_PUSH(arena, offers, (ce_offer){.url = url, .is_page = !version});
    }
    return offers;
}

static ce_offers offers_for(const ce_work *w)
{
    ce_arena *arena = w->arena;
    const ce_required *package = &w->package;
    ce_offers offers = {0};
    if (w->kind == CE_FROM_WHEEL) {
        CE_PUSH(arena, offers, (ce_offer){.url = package->location});
    } else if (package->index) {
        const char *index = package->index, *slash = ce_ends_with(index, "/") ? "" : "/";
        const char *own = ce_format(arena, "%s%s%s/", index, slash, package->requirement.name);
        if (!ce_ends_with(index, ".html"))
            CE_PUSH(arena, offers, (ce_offer){.url = own, .is_page = true});
        CE_PUSH(arena, offers, (ce_offer){.url = index, .is_page = true});
    } else if (w->torch) {
        ce_extension_target target = {.build = &w->torch->build,
                                      .version = w->torch_release,
                                      .python = w->job->python.version,
                                      .machines = w->job->machines};
        offers = ce_maker_offers(arena, &w->rule, &target, &package->requirement,
                                 w->job->python.tag, ce_work_torch_abi(w), true);
    }
    return offers;
}

static ce_error *place_of(ce_work *w, const char *url, const char **place)
{
    CE_TRY(ce_maker_url(w->ctx, url, place));
    *place = ce_place_of_url(w->arena, *place);
    return NULL;
}

/* Sets `link`, or else says in `why` what was wrong. `hopeless` means that the host is away. */
static ce_error *look_at(ce_work *w, ce_offer offer, ce_wheel_link *link, const char **why,
                         bool *hopeless)
{
    const char *place = NULL;
    CE_TRY(place_of(w, offer.url, &place));
    const char *shown = ce_net_display(w->arena, place);
    if (!offer.is_page) {
        ce_presence presence = ce_net_probe(w->ctx, place);
        *hopeless = presence == CE_OUT_OF_REACH;
        link->url = presence == CE_PRESENT ? place : NULL;
        *why = ce_format(w->arena, "%s %s", shown, *hopeless ? "is out of reach" : "is not there");
        return NULL;
    }
    ce_error *err = ce_links_choose(w, place, link);
    if (err && err->code == CE_INTERRUPTED)
        return err;
    *why = err ? ce_strdup(w->arena, err->message)
               : ce_format(w->arena, "%s lists none for this Python and PyTorch", shown);
    ce_error_free(err);
    return link->url ? place_of(w, link->url, &link->url) : NULL;
}

static ce_error *download(ce_work *w, ce_wheel_link link, const char **wheel)
{
    ce_arena *arena = w->arena;
    const char *file = ce_file_of_url(arena, link.url);
    ce_wheel_name name;
    if (!ce_wheel_name_parse(arena, file, &name) || !ce_path_is_contained(file) ||
        strchr(file, '/'))
        return ce_fail(CE_BAD_ARCHIVE, "%s is not named as a wheel is", file);
    if (w->ctx->dry_run) {
        *wheel = link.url;
        return NULL;
    }
    const char *path = ce_path(arena, w->scratch, "prebuilt", file);
    ce_item item = {.label = name.name, .location = link.url, .sha256 = link.sha256};
    CE_TRY(ce_store_download(w->store, &item, path));
    /* Otherwise a project's hashes are those of the package's source. */
    bool named = w->kind == CE_FROM_WHEEL || w->package.index;
    if (named && w->package.hashes.len &&
        !ce_strs_has(w->package.hashes, ce_format(arena, "sha256:%s", item.sha256)))
        return ce_hint(
            ce_fail(CE_WRONG_HASH, "%s has none of the hashes that the project gives", file),
            "check where it comes from; its SHA-256 is %s", item.sha256);
    *wheel = path;
    return NULL;
}

ce_error *ce_prebuilt_fetch(ce_work *w, const char **wheel)
{
    ce_offers offers = offers_for(w);
    *wheel = NULL;
    if (!offers.len && w->rule.wheels.len)
        ce_work_reason(w, "the maker of %s has no such wheel for this Python, PyTorch and platform",
                       w->title);
    if (!offers.len)
        return NULL;
    const char *place = NULL;
    CE_TRY(place_of(w, offers.at[0].url, &place));
    if (w->ctx->dry_run && ce_net_is_url(place)) {
        ce_work_reason(w, "a prebuilt %s is looked for at %s, and checked before it is installed%s",
                       w->title, place,
                       w->kind == CE_FROM_WHEEL ? "" : "; if none fits, it is built");
        *wheel = offers.at[0].is_page
                     ? ce_format(w->arena, "%s/prebuilt/%s.whl", w->scratch, w->title)
                     : place;
        return NULL;
    }
    ce_wheel_link link = {0};
    const char *first = NULL, *why = NULL;
    bool hopeless = false;
    for (size_t i = 0; i < offers.len && !link.url && !hopeless; i++) {
        CE_TRY(look_at(w, offers.at[i], &link, &why, &hopeless));
        first = first ? first : why;
    }
    ce_error *err = link.url ? download(w, link, wheel) : ce_fail(CE_UNREACHABLE, "%s", first);
    if (!err)
        ce_work_reason(w, "%s has a prebuilt wheel: %s", w->title,
                       ce_net_display(w->arena, link.url));
    if (!err || w->kind == CE_FROM_WHEEL ||
        (err->code != CE_UNREACHABLE && err->code != CE_DOWNLOAD))
        return err;
    ce_work_reason(w, "there is no prebuilt %s: %s", w->title, err->message);
    ce_error_free(err);
    return NULL;
}
