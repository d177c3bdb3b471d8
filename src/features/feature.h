/* Features that take part in an install beside the toolkit: the host compiler, forward
 * compatibility, Python. Each is one of these, listed in features/features.c. Any step may be NULL.
 *
 * The steps up to `pin` make the plan. Those from `prepare` on apply it, and note what they find
 * out in the environment. `sync` and `verify --repair` start at `prepare`, so those steps must work
 * from the environment alone, and must be harmless to repeat. */
#pragma once

#include "features/python/wants.h"
#include "features/trial.h"
#include "resolve/input.h"
#include "source/fetch.h"

/* What is known while one plan is made. */
typedef struct {
    ce_plan_input input;
    ce_wants wants; /* what the request asks of Python, and the builds chosen for that */
} ce_planning;

typedef struct {
    /* Adds the names that it answers to after --with and --without. */
    ce_error *(*names)(ce_ctx *ctx, ce_strs *names);

    /* Before resolving: adds needs to the input, and keeps what `plan` will need again. */
    ce_error *(*require)(ce_ctx *ctx, ce_planning *planning);

    /* After resolving: adds its choices, artifacts, reasons and warnings. It runs for --dry-run and
     * for other machines, so it downloads and writes nothing. */
    ce_error *(*plan)(ce_ctx *ctx, const ce_planning *planning, ce_plan *plan);

    /* For `lock`: pins what `plan` left open, so that every artifact has a path and a SHA-256. */
    ce_error *(*pin)(ce_ctx *ctx, ce_plan *plan);

    /* Before fetching, when the environment is about to change: notes this machine's facts. */
    ce_error *(*prepare)(ce_ctx *ctx, ce_env *env);

    /* With the archives laid out in memory: adds or changes files. */
    ce_error *(*arrange)(ce_ctx *ctx, const ce_env *env, ce_tree *tree);

    /* Finds out what only running something can tell, with the files that `trial` puts on disk when
     * asked. Artifacts that it adds are fetched and laid out like the rest, and each needs a
     * `folder`. A failure leaves the old environment as it was. */
    ce_error *(*probe)(ce_ctx *ctx, ce_env *env, ce_trial *trial);

    /* With every artifact laid out: the last changes to the files. */
    void (*finish)(ce_ctx *ctx, const ce_env *env, ce_tree *tree);
} ce_feature;

extern const ce_feature *const ce_features[]; /* ends with NULL */

/* The oldest C library among the machines, or NULL when none is known. */
const char *ce_oldest_glibc(ce_machines machines);
