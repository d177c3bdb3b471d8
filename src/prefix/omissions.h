/* Store entries from which an earlier cudaenv left out files that an environment now gets. */
#pragma once

#include "manifest/inventory.h"
#include "plan/plan.h"
#include "store/store.h"

/* Adds marks to the item's parts, so that such an entry does not serve it. */
void ce_mark_omissions(ce_ctx *ctx, const ce_inventory *inventory, const ce_plan *plan,
                       const ce_artifact *artifact, ce_item *item);
