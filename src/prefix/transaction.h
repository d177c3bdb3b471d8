/* Changing HOME/envs/NAME so that it is whole or absent whenever the process dies.
 * Names in HOME/envs that start with a dot are work in progress, never environments. */
#pragma once

#include "config/context.h"

typedef struct ce_slot ce_slot;

/* Locks the name against other writers, and clears or completes what a dead one left. */
ce_error *ce_slot_open(ce_ctx *ctx, const char *name, ce_slot **out);
/* Discards what was staged and not published, and unlocks. Accepts NULL. */
void ce_slot_close(ce_slot *slot);

ce_error *ce_slot_stage(ce_slot *slot, const char **folder); /* an empty folder beside it */
ce_error *ce_slot_publish(ce_slot *slot);                    /* the staged folder takes its place */
ce_error *ce_slot_remove(ce_slot *slot);

/* Completes replacements that died between their two renames. Cheap when there are none. */
void ce_slots_recover(ce_ctx *ctx);
/* Also deletes what dead processes staged or left half deleted. */
void ce_slots_clean(ce_ctx *ctx);
