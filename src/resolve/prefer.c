/* When another release of the same toolkit is better than the usual choice: it mends a known
 * defect, or it is in the store already. */
#include "base/version.h"
#include "resolve/defects.h"
#include "resolve/resolver.h"

ce_bytes ce_bytes_to_fetch(const ce_resolver *r, const ce_plan *plan)
{
    ce_bytes bytes = {0};
    for (size_t i = 0; r->input->is_stored && !r->latest && i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        if (artifact->installed)
            continue;
        int64_t size = artifact->size ? artifact->size : artifact->unpacked;
        bytes.total += size;
        bytes.missing += r->input->is_stored(r->ctx, plan, artifact) ? 0 : size;
    }
    return bytes;
}

bool ce_saves_download(ce_bytes bytes, ce_bytes usual)
{
    return bytes.missing < usual.missing && bytes.missing * 2 < bytes.total;
}

typedef struct {
    ce_attempt attempt;
    size_t defects;
    bool affects_gpu;
    ce_bytes bytes;
} option;

static ce_error *weigh(const ce_resolver *r, const ce_attempt *attempt, option *out)
{
    ce_defects defects = {0};
    CE_TRY(ce_plan_defects(r->ctx, &attempt->plan, r->machines, &defects));
    *out = (option){
        .attempt = *attempt, .defects = defects.len, .bytes = ce_bytes_to_fetch(r, &attempt->plan)};
    for (size_t i = 0; i < defects.len; i++)
        out->affects_gpu |= defects.at[i].gpu != NULL;
    return NULL;
}

static bool loses_parts(const ce_resolver *r, const ce_attempt *usual, const ce_attempt *other)
{
    ce_strs notable = ce_parts_notable(r->arena, r->inventory, usual->plan.parts);
    return ce_parts_without(r->arena, notable, other->plan.parts).len ||
           other->gaps.len > usual->gaps.len;
}

/* The order of the sources is the user's, so only a defect of these very GPUs overrides it. A whole
 * installer is gigabytes more, and is left for the user to name. */
static bool mends(const option *other, const option *best)
{
    const ce_release *its = other->attempt.release, *ours = best->attempt.release;
    return other->defects < best->defects && ce_version_compare(its->release, ours->release) > 0 &&
           !its->whole && (best->affects_gpu || ce_streq(its->source, ours->source));
}

static bool may_replace(const ce_resolver *r, const ce_release *other, const ce_release *usual)
{
    if (ce_streq(other->source, usual->source))
        return !ce_streq(other->release, usual->release) || other->whole != usual->whole;
    return !ce_routes_kept(&r->input->routes, ce_source_named(usual->source), CE_TOOLKIT_PRODUCT);
}

static const char *reason_for(ce_arena *arena, const ce_release *chosen, const ce_release *usual,
                              bool is_mended)
{
    const char *title = ce_source_named(chosen->source)->title;
    if (is_mended)
        return ce_format(arena, "%s comes from %s, because it mends a known defect of %s",
                         chosen->release, title, usual->release);
    if (ce_version_compare(usual->release, chosen->release) <= 0)
        return ce_format(arena, "%s comes from %s, because the store already has it",
                         chosen->release, title);
    return ce_format(arena,
                     "%s comes from %s, because the store already has it; name %s to get that "
                     "newer release",
                     chosen->release, title, usual->release);
}

ce_error *ce_prefer_release(const ce_resolver *r, ce_releases all, ce_strs wanted,
                            const ce_plan *so_far, ce_attempt *chosen)
{
    const ce_attempt usual = *chosen;
    ce_resolver comparing = *r;
    comparing.only_index_copies = true;
    option best;
    CE_TRY(weigh(r, &usual, &best));
    for (size_t i = 0; i < all.len && (best.defects || best.bytes.missing); i++) {
        const ce_release *release = &all.at[i];
        ce_attempt attempt;
        bool could_win = best.bytes.missing ||
                         ce_version_compare(release->release, chosen->release->release) > 0;
        if (!could_win || !may_replace(r, release, usual.release) ||
            !ce_ok(ce_try_release(&comparing, release, wanted, so_far, &attempt)) ||
            loses_parts(r, &usual, &attempt))
            continue;
        option other;
        CE_TRY(weigh(r, &attempt, &other));
        bool is_mended = mends(&other, &best);
        if (!is_mended &&
            (other.defects > best.defects || !ce_saves_download(other.bytes, best.bytes)))
            continue;
        best = other;
        *chosen = attempt;
        chosen->reason = reason_for(r->arena, release, usual.release, is_mended);
    }
    return NULL;
}
