#include "base/version.h"
#include "resolve/resolver.h"

#include <stdlib.h>

static int newest_first(const void *a, const void *b)
{
    return ce_version_compare(*(const char *const *)b, *(const char *const *)a);
}

static ce_error *describe(const ce_resolver *r, const ce_toolkit *toolkit, ce_releases releases,
                          ce_offer *offer)
{
    const ce_release *best = &releases.at[0];
    *offer = (ce_offer){.cuda = toolkit->cuda,
                        .release = best->release,
                        .source = best->source,
                        .fit = ce_resolver_fit(r, toolkit),
                        .derived = toolkit->derived};
    for (size_t i = 0; i < releases.len; i++)
        ce_strs_add(r->arena, &offer->releases, releases.at[i].release);
    if (offer->releases.at)
        qsort((void *)offer->releases.at, offer->releases.len, sizeof(char *), newest_first);
    const ce_source *source = ce_source_named(best->source);
    offer->plan = (ce_plan){.toolkit = best->release, .platform = r->platform};
    /* Which release of a partial source is taken depends on the other sources. */
    if (source->partial && ce_ok(ce_add_toolkit(r, toolkit, &offer->plan))) {
        offer->release = offer->plan.toolkit;
        offer->source = offer->plan.source;
    }
    CE_TRY(ce_add_libraries(r, toolkit, &offer->plan));
    if (best->whole && source->host_title) {
        ce_archives archives;
        CE_TRY(ce_release_archives(r->ctx, best, r->platform, &archives));
        CE_TRY(ce_routes_place_or_host(r->ctx, &r->input->routes, source, archives.at[0].path,
                                       &offer->location));
    }
    return ce_library_exists(r, toolkit, "cudnn", &offer->cudnn);
}

ce_error *ce_resolve_offers(ce_ctx *ctx, const ce_plan_input *input, ce_offers *out)
{
    *out = (ce_offers){0};
    ce_resolver r;
    CE_TRY(ce_resolver_start(ctx, input, &r));
    ce_plan unused = {0};
    const ce_toolkit *automatic = NULL;
    ce_error_free(ce_choose_toolkit(&r, &unused, &automatic));
    for (size_t i = 0; i < r.toolkits.len; i++) {
        ce_releases releases = ce_releases_in(&r, r.toolkits.at[i].cuda);
        if (!releases.len)
            continue;
        ce_offer offer;
        CE_TRY(describe(&r, &r.toolkits.at[i], releases, &offer));
        offer.chosen = automatic == &r.toolkits.at[i];
        CE_PUSH(ctx->arena, *out, offer);
    }
    return NULL;
}
