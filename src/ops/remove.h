/* Deleting environments, and store entries that none of them uses. */
#pragma once

#include "prefix/env.h"
#include "store/collect.h"

typedef struct {
    const char *name;
    const char *adopted; /* the toolkit's folder, which was left alone; else NULL */
    ce_freed freed;
} ce_removed;

/* Deletes the user's environment of exactly this name, even when its receipt is damaged, and frees
 * the entries that no other shares. Files that the user added to it are set aside. */
ce_error *ce_remove_env(ce_ctx *ctx, const char *name, ce_removed *out);

ce_error *ce_collect_garbage(ce_ctx *ctx, ce_freed *freed);
