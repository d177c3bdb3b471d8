/* Changing HOME/envs/NAME so that it is whole or absent whenever the process dies or the power
 * fails. Only an environment or an empty folder is ever replaced, and users' files are kept. */
#pragma once

#include "prefix/tree.h"
#include "store/collect.h"

typedef struct ce_transaction ce_transaction;

/* Locks the name against other writers, and clears or completes what a dead one left. */
ce_error *ce_transaction_open(ce_ctx *ctx, const char *name, ce_transaction **out);
/* Discards what was staged and not published, and unlocks. Accepts NULL. */
void ce_transaction_close(ce_transaction *transaction);

/* An empty folder beside the environment, which lasts until the next call. */
ce_error *ce_transaction_stage(ce_transaction *transaction, const char **folder);
/* Builds the tree in the environment's place. `receipt` is NULL when the tree holds it. */
ce_error *ce_transaction_publish(ce_transaction *transaction, const ce_tree *tree,
                                 const char *receipt);
ce_error *ce_transaction_remove(ce_transaction *transaction);

/* Where the environment is, also if a replacement died between its two renames. Changes nothing. */
const char *ce_transaction_present_folder(ce_ctx *ctx, const char *name);
/* Undoes the replacements that died there. Cheap when there are none. */
ce_error *ce_transactions_recover(ce_ctx *ctx);
/* Deletes what dead processes staged or left half deleted, given the store's lock alone. */
ce_error *ce_transactions_clean(ce_ctx *ctx, ce_freed *freed);
