/* Deleting environments, and store entries that none of them uses. With the context's `dry_run`
 * these only report what they would do. */
#pragma once

#include "prefix/env.h"
#include "store/collect.h"

typedef struct {
    const char *name;
    const char *adopted; /* the toolkit's folder, which was left alone; else NULL */
    ce_strs links;       /* the virtual environments that were linked to it */
} ce_removed_env;

typedef struct {
    CE_VEC(ce_removed_env) envs;
    ce_freed freed;
} ce_removed;

/* The names of all the user's own environments, also of those with a damaged receipt. */
ce_error *ce_removable_names(ce_ctx *ctx, ce_strs *names);

/* Deletes the user's environments of exactly these names, even when a receipt is damaged, and frees
 * the entries that no other shares. Files that the user added are set aside. A wrong name fails
 * before anything is deleted. After any other failure, `out` holds those that are gone. */
ce_error *ce_remove_envs(ce_ctx *ctx, ce_strs names, ce_removed *out);

ce_error *ce_collect_garbage(ce_ctx *ctx, ce_freed *freed);
