#include "ops/mirror_check.h"

#include "net/net.h"
#include "net/probe.h"
#include "prefix/item.h"

static bool is_optional(const ce_routes *routes, const ce_source *source, const char *product)
{
    return routes->mirror && source->optional_in_mirror && !ce_routes_name(routes, source) &&
           !ce_routes_own_place(routes, source) && !ce_routes_kept(routes, source, product);
}

static bool is_there(ce_ctx *ctx, const ce_routes *routes, const ce_plan *plan,
                     const ce_artifact *artifact)
{
    ce_item item;
    if (!routes->for_others && ce_ok(ce_artifact_item(ctx, plan, artifact, &item)) &&
        ce_store_seems_to_have(ctx, &item))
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
        if (!is_optional(routes, supplier.source, supplier.product) ||
            ce_routes_failed(routes, supplier.source, supplier.product))
            continue;
        if (!is_there(ctx, routes, plan, artifact))
            any |= ce_routes_rule_out(ctx->arena, routes, supplier);
    }
    return any;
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
        if (is_optional(&input->routes, source, CE_TOOLKIT_PRODUCT))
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
