/* Why no toolkit serves, and what would. */
#include "base/version.h"
#include "resolve/compat.h"
#include "resolve/resolver.h"

#include <stdlib.h>

static int position(const char *version)
{
    return ce_version_part(version, 0) % 1000 * 1000 + ce_version_part(version, 1) % 1000;
}

static bool hands_over_ptx(const ce_plan_input *input)
{
    for (size_t i = 0; i < input->needs.len; i++)
        if (input->needs.at[i].needs_ptx)
            return true;
    return false;
}

/* The obtainable toolkit nearest to `version` whose fit is no worse than `worst`. */
static const ce_toolkit *nearest(const ce_resolver *r, const char *version, ce_fit_level worst)
{
    const ce_toolkit *best = NULL;
    for (size_t i = r->toolkits.len; i-- > 0;) {
        const ce_toolkit *toolkit = &r->toolkits.at[i];
        ce_fit fit = ce_toolkit_fit(r->arena, toolkit, r->machines);
        if (toolkit->derived || !ce_releases_in(r, toolkit->cuda).len || fit.level > worst ||
            (fit.driver_limited && hands_over_ptx(r->input)))
            continue;
        if (!best || abs(position(toolkit->cuda) - position(version)) <
                         abs(position(best->cuda) - position(version)))
            best = toolkit;
    }
    return best;
}

static const char *alternatives(const ce_resolver *r, const char *version)
{
    const ce_toolkit *runs = nearest(r, version, CE_FIT_LIMITED);
    const ce_toolkit *full = nearest(r, version, CE_FIT_FULL);
    if (!runs)
        return "no toolkit runs here; `cudaenv list --available` gives the reason for each";
    if (!full || full == runs)
        return ce_format(r->arena, "the nearest that runs here is %s: `cudaenv install %s`",
                         runs->cuda, runs->cuda);
    return ce_format(r->arena,
                     "the nearest that runs here is %s, with limits; %s runs in full: "
                     "`cudaenv install %s`",
                     runs->cuda, full->cuda, full->cuda);
}

static ce_error *unknown_version(const ce_resolver *r)
{
    /* People leave out the dot: 110, 126. */
    size_t digits = strlen(r->version);
    const char *guess = r->version;
    if (ce_version_parts(guess) == 1 && (digits == 3 || (digits == 2 && guess[0] > '2')))
        guess = ce_format(r->arena, "%.*s.%c", (int)digits - 1, guess, guess[digits - 1]);
    const ce_toolkit *near = nearest(r, guess, CE_FIT_NO);
    ce_error *err = ce_fail(CE_UNKNOWN_VERSION, "there is no CUDA %s", r->version);
    if (!near)
        return ce_hint(err, "`cudaenv list --available` shows what there is");
    return ce_hint(err,
                   "did you mean %s? `cudaenv list --available` shows every release, and "
                   "`cudaenv update` learns new ones",
                   near->cuda);
}

static ce_error *not_obtainable(const ce_resolver *r, const char *version)
{
    ce_strs elsewhere = {0}, siblings = {0}, titles = {0};
    const char *series = ce_version_head(r->arena, version, 2);
    for (const ce_release *release = r->releases.at;
         release && release < r->releases.at + r->releases.len; release++) {
        if (ce_version_in(release->release, version))
            ce_strs_add(r->arena, &elsewhere, release->source);
        else if (ce_version_in(release->release, series) &&
                 ce_sources_have(r->sources, ce_source_named(release->source)))
            ce_strs_add(r->arena, &siblings, release->release);
    }
    for (size_t i = 0; i < r->sources.len; i++)
        CE_PUSH(r->arena, titles, r->sources.at[i]->title);
    ce_error *err =
        ce_fail(siblings.len && !elsewhere.len ? CE_UNKNOWN_VERSION : CE_UNAVAILABLE,
                "cudaenv knows no CUDA %s for %s from %s", version, r->platform,
                titles.len ? ce_join_prose(r->arena, titles, "or") : "any usable source");
    if (elsewhere.len)
        return ce_hint(err, "add `--source %s` to get it from %s", elsewhere.at[0],
                       ce_source_named(elsewhere.at[0])->title);
    if (siblings.len)
        return ce_hint(err, "did you mean %s? `cudaenv update` learns new releases",
                       ce_join_prose(r->arena, siblings, "or"));
    return ce_hint(err, "if you have its installer, give it with --from FILE; otherwise %s",
                   alternatives(r, version));
}

static const char *describe_need(ce_arena *arena, const ce_need *need)
{
    const char *lowest = need->toolkits.at[0], *highest = lowest;
    for (size_t i = 1; i < need->toolkits.len; i++) {
        if (ce_version_compare(need->toolkits.at[i], lowest) < 0)
            lowest = need->toolkits.at[i];
        if (ce_version_compare(need->toolkits.at[i], highest) > 0)
            highest = need->toolkits.at[i];
    }
    return lowest == highest
               ? ce_format(arena, "%s needs CUDA %s", need->who, lowest)
               : ce_format(arena, "%s needs CUDA %s to %s", need->who, lowest, highest);
}

static ce_strs describe_needs(const ce_resolver *r)
{
    ce_strs needs = {0};
    for (size_t i = 0; i < r->input->needs.len; i++)
        if (r->input->needs.at[i].toolkits.len)
            ce_strs_add(r->arena, &needs, describe_need(r->arena, &r->input->needs.at[i]));
    return needs;
}

static ce_error *conflict(const ce_resolver *r)
{
    ce_strs claims = describe_needs(r);
    if (r->version)
        CE_PUSH(r->arena, claims, ce_format(r->arena, "CUDA %s was asked for", r->version));
    return ce_hint(
        ce_fail(CE_CONFLICT, "no one toolkit serves: %s", ce_join_prose(r->arena, claims, "but")),
        r->version ? "leave the version out, and cudaenv chooses one that serves"
                   : "give each its own environment, or choose releases made for the same CUDA");
}

static ce_error *cannot_run(const ce_resolver *r, const ce_toolkit *toolkit, const ce_fit *fit)
{
    ce_strs needs = describe_needs(r);
    ce_error *err = NULL;
    if (fit->level == CE_FIT_NO) {
        err = ce_fail(fit->refusal, "%s", fit->limits.at[0]);
    } else {
        const ce_need *need = ce_unmet_need(r, toolkit, fit);
        err = ce_fail(CE_DRIVER_OLD, "%s hands PTX to the driver, and %s", need ? need->who : "it",
                      ce_join(r->arena, fit->limits, "; "));
    }
    if (needs.len && !r->version)
        ce_context(err, "%s", ce_join_prose(r->arena, needs, "and"));
    const char *instead = alternatives(r, toolkit->cuda);
    if (err->code != CE_DRIVER_OLD)
        return ce_hint(err, "%s", instead);
    bool compat = false;
    ce_error_free(ce_compat_offered(r->ctx, r->machines, toolkit, &compat));
    return ce_hint(err, "update the driver%s, or take another toolkit: %s",
                   compat ? ", add `--with compat` for forward compatibility" : "", instead);
}

/* With nothing asked for, the machines themselves disagree, or the driver predates the GPU. */
static ce_error *nothing_fits(const ce_resolver *r)
{
    ce_strs limits = {0};
    ce_code code = CE_UNAVAILABLE;
    const char *previous = NULL;
    for (size_t i = r->toolkits.len; i-- > 0 && limits.len < 2;) {
        ce_fit fit = ce_toolkit_fit(r->arena, &r->toolkits.at[i], r->machines);
        if (fit.level != CE_FIT_NO || !ce_releases_in(r, r->toolkits.at[i].cuda).len)
            continue;
        if (!previous)
            code = fit.refusal;
        if (!previous || fit.refusal != code)
            CE_PUSH(r->arena, limits, fit.limits.at[0]);
        previous = fit.limits.at[0];
    }
    return ce_hint(ce_fail(code, "no CUDA toolkit for %s fits%s%s", r->platform,
                           limits.len ? ": " : "", ce_join(r->arena, limits, "; ")),
                   "`cudaenv list --available` gives the reason for each release");
}

ce_error *ce_explain_refusal(const ce_resolver *r)
{
    bool known = !r->version;
    const ce_toolkit *oldest = NULL, *fitting = NULL;
    for (size_t i = 0; i < r->toolkits.len; i++) {
        const ce_toolkit *toolkit = &r->toolkits.at[i];
        if (r->version && !ce_version_in(toolkit->cuda, ce_version_head(r->arena, r->version, 2)))
            continue;
        known = true;
        if (ce_unmet_need(r, toolkit, NULL))
            continue;
        oldest = toolkit;
        ce_fit fit = ce_resolver_fit(r, toolkit);
        if (!fitting &&
            (r->request->force || (fit.level != CE_FIT_NO && !ce_unmet_need(r, toolkit, &fit))))
            fitting = toolkit;
    }
    if (!known)
        return unknown_version(r);
    if (!oldest)
        return conflict(r);
    if (!r->version && !describe_needs(r).len)
        return nothing_fits(r);
    if (fitting)
        return not_obtainable(r, r->version ? r->version : fitting->cuda);
    ce_fit fit = ce_resolver_fit(r, oldest);
    return cannot_run(r, oldest, &fit);
}
