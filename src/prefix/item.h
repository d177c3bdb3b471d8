/* From an artifact of a plan to an item for the store. */
#pragma once

#include "plan/plan.h"
#include "store/store.h"

/* How the store gets and filters an artifact: its place under the settings, hashes and parts. */
ce_error *ce_artifact_item(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact,
                           ce_item *out);

/* The artifact's path in a mirror or a bundle: NVIDIA's files keep their own, and the others lie
 * below a folder named after their source, such as conda/linux-64/NAME.conda. */
const char *ce_artifact_mirror_path(ce_arena *arena, const ce_artifact *artifact);
