/* NVIDIA's standard layout, made from the store's entries whatever their source. */
#pragma once

#include "plan/plan.h"
#include "prefix/tree.h"

/* Arranges each artifact's entry, which `items` holds in the plan's order. Fails with
 * CE_BAD_ARCHIVE, saying what was found, when an installer or a user's file lacks its key files. */
ce_error *ce_layout_archives(ce_ctx *ctx, const ce_plan *plan, const ce_item *items, ce_tree *tree);

/* Adds what NVIDIA's installer would: links, version files, pkg-config files, launchers. */
ce_error *ce_layout_finish(ce_ctx *ctx, const ce_plan *plan, ce_tree *tree);

/* Adds a link at `path` to another path below the prefix, unless something is there. */
void ce_layout_link(ce_tree *tree, const char *path, const char *target);
