/* Machines, manifest and request to a plan. It reads nothing else but the index of a source that
 * lists its own archives. */
#pragma once

#include "plan/plan.h"
#include "resolve/fit.h"
#include "resolve/input.h"

/* The machines must share a platform. A refusal names the nearest toolkit that would do. */
ce_error *ce_resolve(ce_ctx *ctx, const ce_plan_input *input, ce_plan *out);

/* The major.minor toolkits that serve every need and run on the machines, best
 * first: the order in which ce_resolve() would try them. */
ce_error *ce_resolve_candidates(ce_ctx *ctx, const ce_plan_input *input, ce_strs *out);

/* How one toolkit suits the machines, for `list --available`. */
typedef struct {
    const char *cuda;
    const char *release, *source; /* what `install` would take */
    const char *location;         /* of its installer, when it comes whole */
    const char *cudnn;            /* NULL when it has none for these GPUs */
    ce_strs releases;             /* all that can be named, the newest first */
    ce_plan plan; /* the default profile's artifacts that may be missing in a mirror */
    ce_fit fit;
    bool derived;
    bool chosen; /* `install` with no version takes it */
} ce_offer;

typedef CE_VEC(ce_offer) ce_offers;

/* Every toolkit that the machines' platform has, the newest first. */
ce_error *ce_resolve_offers(ce_ctx *ctx, const ce_plan_input *input, ce_offers *out);
