/* Deleting what the store no longer needs. A home may hold other things than cudaenv's, so only
 * names of cudaenv's own forms are ever deleted. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t entries, bytes;
    ce_strs stuck;   /* paths that could not be deleted */
    ce_strs foreign; /* paths that were left because they are not cudaenv's */
} ce_freed;

/* With the context's `dry_run`, all of these count what they would delete, and leave it. */

/* Deletes entries, given the lock alone: those in `only` (NULL: all, and partial downloads) that
 * are not in `used`. */
ce_error *ce_store_collect(ce_store *store, ce_strs used, const ce_strs *only, ce_freed *freed);

/* Deletes what killed processes of this machine were unpacking, as far as it can. */
void ce_store_sweep_abandoned(ce_store *store);

/* Deletes a file or folder of cudaenv's own. What has to stay gets a warning, and is noted. */
void ce_sweep(ce_ctx *ctx, const char *path, ce_freed *freed);
