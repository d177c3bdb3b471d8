/* Changing HOME/envs/NAME so that it is whole or absent whenever the process dies.
 * Names in HOME/envs that start with a dot are work in progress, never environments. */
#pragma once

#include "config/context.h"

typedef struct ce_transaction ce_transaction;

/* Locks the name against other writers, and clears or completes what a dead one left. */
ce_error *ce_transaction_open(ce_ctx *ctx, const char *name, ce_transaction **out);
/* Discards what was staged and not published, and unlocks. Accepts NULL. */
void ce_transaction_close(ce_transaction *transaction);

ce_error *ce_transaction_stage(ce_transaction *transaction,
                               const char **folder); /* an empty folder beside it */
ce_error *
ce_transaction_publish(ce_transaction *transaction); /* the staged folder takes its place */
ce_error *ce_transaction_remove(ce_transaction *transaction);

/* Completes replacements that died between their two renames. Cheap when there are none. */
void ce_transactions_recover(ce_ctx *ctx);
/* Also deletes what dead processes staged or left half deleted. */
void ce_transactions_clean(ce_ctx *ctx);
