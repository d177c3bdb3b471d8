#include "source/routes.h"

#include "base/path.h"

ce_routes ce_routes_load(ce_ctx *ctx, const ce_request *request)
{
    const char *listed = ce_setting_value(ctx, CE_SETTING_SOURCES);
    ce_routes routes = {.mirror = ce_setting_value(ctx, CE_SETTING_MIRROR),
                        .mirror_is_silent = CE_NEW(ctx->arena, bool),
                        .listed_by_user = listed != NULL};
    if (request && request->source)
        routes.only = ce_source_named(request->source);
    ce_strs names = ce_split(ctx->arena, listed ? listed : CE_TOOLKIT_SOURCE_NAMES, ",|");
    for (size_t i = 0; i < names.len; i++)
        CE_PUSH(ctx->arena, routes.listed, ce_source_named(names.at[i]));
    ce_sources all = ce_all_sources(ctx->arena);
    for (size_t i = 0; i < all.len; i++) {
        ce_setting_id id;
        if (all.at[i]->url_setting &&
            ce_ok(ce_setting_find(ctx->arena, all.at[i]->url_setting, &id)))
            CE_PUSH(ctx->arena, routes.own_places,
                    (ce_own_place){.source = all.at[i], .url = ce_setting_value(ctx, id)});
    }
    return routes;
}

ce_routes ce_routes_to_folder(const char *folder)
{
    return (ce_routes){.mirror = folder, .no_clients = true};
}

void ce_routes_avoid(ce_arena *arena, ce_routes *routes, const char *folder)
{
    if (ce_streq(routes->mirror, folder))
        routes->mirror = NULL;
    for (size_t i = 0; i < routes->own_places.len; i++) {
        ce_own_place *place = &routes->own_places.at[i];
        if (ce_streq(place->url, ce_path(arena, folder, place->source->mirror_folder)))
            place->url = NULL;
    }
}

static bool has_supplier(ce_suppliers suppliers, const ce_source *source, const char *product)
{
    for (size_t i = 0; i < suppliers.len; i++)
        if (suppliers.at[i].source == source &&
            (!suppliers.at[i].product || ce_streq(suppliers.at[i].product, product)))
            return true;
    return false;
}

/* Copies of the routes share their lists, so each change makes a new one. */
static bool add_supplier(ce_arena *arena, ce_suppliers *suppliers, ce_supplier supplier)
{
    if (has_supplier(*suppliers, supplier.source, supplier.product))
        return false;
    ce_suppliers longer = {0};
    for (size_t i = 0; i < suppliers->len; i++)
        CE_PUSH(arena, longer, suppliers->at[i]);
    CE_PUSH(arena, longer, supplier);
    *suppliers = longer;
    return true;
}

void ce_routes_keep(ce_arena *arena, ce_routes *routes, const ce_plan *plan)
{
    add_supplier(
        arena, &routes->kept,
        (ce_supplier){.source = ce_source_named(plan->source), .product = CE_TOOLKIT_PRODUCT});
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        if (!artifact->folder)
            add_supplier(arena, &routes->kept,
                         (ce_supplier){.source = ce_source_of(artifact),
                                       .product = ce_artifact_product(plan, artifact)});
    }
}

bool ce_routes_kept(const ce_routes *routes, const ce_source *source, const char *product)
{
    return has_supplier(routes->kept, source, product);
}

bool ce_routes_rule_out(ce_arena *arena, ce_routes *routes, ce_supplier supplier)
{
    return add_supplier(arena, &routes->failed, supplier);
}

bool ce_routes_failed(const ce_routes *routes, const ce_source *source, const char *product)
{
    return has_supplier(routes->failed, source, product);
}

ce_sources ce_routes_sources(ce_arena *arena, const ce_routes *routes, const char *product)
{
    ce_sources wished = {0}, sources = {0};
    bool others_count = !routes->only || routes->only->partial || routes->only->splits_installers;
    if (routes->only)
        CE_PUSH(arena, wished, routes->only);
    /* What the environment does not hold yet follows its toolkit. */
    const char *kept_for[] = {product, CE_TOOLKIT_PRODUCT};
    for (size_t k = 0; k < CE_COUNT(kept_for); k++)
        for (size_t i = 0; i < routes->kept.len; i++)
            if (ce_streq(routes->kept.at[i].product, kept_for[k]))
                CE_PUSH(arena, wished, routes->kept.at[i].source);
    for (size_t i = 0; i < routes->listed.len; i++)
        CE_PUSH(arena, wished, routes->listed.at[i]);
    for (size_t i = 0; i < wished.len; i++) {
        const ce_source *source = wished.at[i];
        bool allowed =
            source == routes->only || (others_count && ce_sources_have(routes->listed, source));
        if (allowed && !ce_routes_failed(routes, source, product) &&
            !ce_sources_have(sources, source))
            CE_PUSH(arena, sources, source);
    }
    return sources;
}

bool ce_routes_allow(ce_arena *arena, const ce_routes *routes, const ce_source *source,
                     const char *product)
{
    return ce_sources_have(ce_routes_sources(arena, routes, product), source);
}

bool ce_routes_name(const ce_routes *routes, const ce_source *source)
{
    return source == routes->only ||
           (routes->listed_by_user && ce_sources_have(routes->listed, source));
}

bool ce_routes_optional(const ce_routes *routes, const ce_source *source, const char *product)
{
    return routes->mirror && source->optional_in_mirror && !ce_routes_name(routes, source) &&
           !ce_routes_own_place(routes, source) && !ce_routes_kept(routes, source, product);
}

const char *ce_routes_own_place(const ce_routes *routes, const ce_source *source)
{
    for (size_t i = 0; i < routes->own_places.len; i++)
        if (routes->own_places.at[i].source == source)
            return routes->own_places.at[i].url;
    return NULL;
}

const char *ce_routes_place(ce_arena *arena, const ce_routes *routes, const ce_source *source,
                            const char *path)
{
    const char *own = ce_routes_own_place(routes, source);
    if (own)
        return ce_path(arena, own, path);
    if (routes->mirror && source->mirror_folder)
        return ce_path(arena, routes->mirror, source->mirror_folder, path);
    return NULL;
}

ce_error *ce_routes_place_or_host(ce_ctx *ctx, const ce_routes *routes, const ce_source *source,
                                  const char *path, const char **out)
{
    *out = ce_routes_place(ctx->arena, routes, source, path);
    return *out || !source->host_title ? NULL : ce_host_location(ctx, source->name, path, out);
}

ce_error *ce_routes_locate(ce_ctx *ctx, const ce_routes *routes, const ce_plan *plan,
                           const ce_artifact *artifact, const char **location)
{
    const ce_source *source = ce_source_of(artifact);
    *location = artifact->local;
    if (*location)
        return NULL;
    if (source->locate)
        return source->locate(ctx, routes, plan, artifact, location);
    return ce_routes_place_or_host(ctx, routes, source, artifact->path, location);
}
