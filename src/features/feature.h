/* Features that take part in an install beside the toolkit: the host compiler, forward
 * compatibility, Python. Each is one of these, listed in features/features.c. Any step may be NULL.
 *
 * `sync` and `verify --repair` start from a finished plan, so the steps from `prepare` on must
 * work from the plan alone, and must be harmless to repeat. */
#pragma once

#include "prefix/env.h"
#include "prefix/item.h"
#include "prefix/tree.h"
#include "resolve/input.h"
#include "source/fetch.h"

typedef struct {
    /* Adds the names that it answers to after --with and --without. */
    ce_error *(*names)(ce_ctx *ctx, ce_strs *names);

    /* Before resolving: adds needs to the input. */
    ce_error *(*require)(ce_ctx *ctx, ce_plan_input *input);

    /* After resolving: adds artifacts, extras, reasons and warnings. It runs for --dry-run and
     * for other machines, so it downloads and writes nothing. */
    ce_error *(*plan)(ce_ctx *ctx, const ce_plan_input *input, ce_plan *plan);

    /* For `lock`: pins what `plan` left open, so that every artifact has a path and a SHA-256. */
    ce_error *(*pin)(ce_ctx *ctx, ce_plan *plan);

    /* Before fetching, when the environment is about to change: notes this machine's facts in
     * `variables` and `local_extras`. */
    ce_error *(*prepare)(ce_ctx *ctx, ce_plan *plan);

    /* With the archives laid out in memory: adds or changes files. env->plan may be changed. */
    ce_error *(*arrange)(ce_ctx *ctx, ce_env *env, ce_tree *tree);

    /* With the prefix on disk in `staged` but not published: builds and probes. Files that it adds
     * go into `added`; store entries that it uses must become artifacts of env->plan, or gc takes
     * them. A failure leaves the old environment as it was. */
    ce_error *(*stage)(const ce_fetcher *fetcher, ce_env *env, const char *staged, ce_tree *added);
} ce_feature;

extern const ce_feature *const ce_features[]; /* ends with NULL */
