#include "ops/mirror_check.h"

#include "net/net.h"
#include "net/probe.h"
#include "prefix/item.h"

static bool is_stored_here(ce_ctx *ctx, const ce_routes *routes, const ce_plan *plan,
                           const ce_artifact *artifact)
{
    return !routes->for_others && ce_artifact_is_stored(ctx, plan, artifact);
}

static bool is_there(ce_ctx *ctx, const ce_routes *routes, const ce_plan *plan,
                     const ce_artifact *artifact)
{
    if (is_stored_here(ctx, routes, plan, artifact))
        return true;
    const char *place = ce_routes_place(ctx->arena, routes, ce_source_of(artifact), artifact->path);
    if (*routes->mirror_is_silent && ce_net_is_url(place))
        return false;
    ce_presence presence = ce_net_probe(ctx, place);
    *routes->mirror_is_silent = presence == CE_OUT_OF_REACH;
    return presence == CE_PRESENT;
}

bool ce_rule_out_absent(ce_ctx *ctx, const ce_plan *plan, ce_routes *routes)
{
    bool any = false;
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        ce_supplier supplier = {.source = ce_source_of(artifact),
                                .product = ce_artifact_product(plan, artifact)};
        if (artifact->installed || !ce_routes_optional(routes, supplier.source, supplier.product) ||
            ce_routes_failed(routes, supplier.source, supplier.product))
            continue;
        if (!is_there(ctx, routes, plan, artifact))
            any |= ce_routes_rule_out(ctx->arena, routes, supplier);
    }
    return any;
}

static bool offers_in_parts(ce_ctx *ctx, const ce_routes *routes, const ce_release *release,
                            const ce_plan *plan)
{
    const ce_source *source = ce_source_named(release->source);
    if (!source->splits_installers || !ce_streq(release->release, plan->toolkit) ||
        !ce_routes_allow(ctx->arena, routes, source, CE_TOOLKIT_PRODUCT))
        return false;
    if (!ce_routes_optional(routes, source, CE_TOOLKIT_PRODUCT))
        return true;
    ce_index_request request = {
        .routes = routes, .release = release->release, .platform = plan->platform};
    return !*routes->mirror_is_silent && source->has_index(ctx, &request);
}

ce_error *ce_mention_smaller_download(ce_ctx *ctx, const ce_routes *routes, ce_plan *plan)
{
    const ce_artifact *installer = ce_plan_installer(plan);
    if (!installer || !ce_source_of(installer)->defines_releases ||
        is_stored_here(ctx, routes, plan, installer))
        return NULL;
    ce_releases releases;
    CE_TRY(ce_releases_load(ctx, plan->platform, &releases));
    for (size_t i = 0; i < releases.len; i++)
        if (offers_in_parts(ctx, routes, &releases.at[i], plan))
            ce_plan_reason(ctx->arena, plan,
                           "`--source %s` downloads only the parts that are needed, from %s",
                           releases.at[i].source, ce_source_named(releases.at[i].source)->title);
    return NULL;
}

static const ce_offer *offer_of(ce_offers offers, const char *cuda)
{
    for (size_t i = 0; i < offers.len; i++)
        if (ce_streq(offers.at[i].cuda, cuda))
            return &offers.at[i];
    return NULL;
}

ce_error *ce_list_offers(ce_ctx *ctx, const ce_plan_input *input, ce_offers *out)
{
    ce_plan_input certain = *input;
    bool any_optional = false;
    for (size_t i = 0; i < input->routes.listed.len; i++) {
        const ce_source *source = input->routes.listed.at[i];
        if (ce_routes_optional(&input->routes, source, CE_TOOLKIT_PRODUCT))
            any_optional |=
                ce_routes_rule_out(ctx->arena, &certain.routes, (ce_supplier){.source = source});
    }
    if (!any_optional)
        return ce_resolve_offers(ctx, input, out);
    ce_offers with, without;
    CE_TRY(ce_resolve_offers(ctx, input, &with));
    CE_TRY(ce_resolve_offers(ctx, &certain, &without));
    *out = (ce_offers){0};
    for (size_t i = 0; i < with.len; i++) {
        const ce_offer *offer = &with.at[i];
        ce_routes routes = input->routes;
        if (ce_rule_out_absent(ctx, &offer->plan, &routes))
            offer = offer_of(without, offer->cuda);
        if (offer)
            CE_PUSH(ctx->arena, *out, *offer);
    }
    return NULL;
}
