/* From an artifact of a plan to an item for the store. */
#pragma once

#include "plan/plan.h"
#include "store/store.h"

/* How the store checks and filters an artifact. source/fetch.h adds where it comes from. */
ce_error *ce_artifact_item(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact,
                           ce_item *out);

/* Whether the store seems to have the artifact's parts, without looking at each file. */
bool ce_artifact_is_stored(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact);
