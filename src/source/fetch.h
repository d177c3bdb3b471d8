/* Getting artifacts from their sources: first from a place, and then through the user's client. */
#pragma once

#include "source/routes.h"
#include "store/store.h"

typedef struct {
    ce_ctx *ctx;
    ce_store *store;
    const ce_routes *routes;
    const ce_plan *plan;
} ce_fetcher;

/* Gives each item a store entry. items[i] is for artifacts[i], and needs no location. After
 * CE_UNREACHABLE, the items whose sources are at fault are marked. */
ce_error *ce_fetch_entries(const ce_fetcher *fetcher, const ce_artifact *artifacts, ce_item *items,
                           size_t count);

/* Writes one checked archive to `path` instead, and fills in the item's SHA-256 and size. */
ce_error *ce_fetch_file(const ce_fetcher *fetcher, const ce_artifact *artifact, ce_item *item,
                        const char *path);
