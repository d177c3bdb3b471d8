/* Which advisories apply to a build, and which release mends them. */
#pragma once

#include "manifest/advisories.h"
#include "plan/plan.h"

typedef struct {
    ce_advisory advisory;
    const char *version, *mended; /* of the component */
    const ce_gpu *gpu;            /* the first that it affects; NULL when there is none */
    const char *installed;        /* as in ce_artifact */
} ce_defect;

typedef CE_VEC(ce_defect) ce_defects;

/* Each adds the defects, whether or not they affect the machines. */
ce_error *ce_artifact_defects(ce_ctx *ctx, const ce_artifact *artifact, ce_machines machines,
                              ce_defects *out);
ce_error *ce_plan_defects(ce_ctx *ctx, const ce_plan *plan, ce_machines machines, ce_defects *out);

/* What goes wrong, and where that is written. Only for a defect that has a GPU. */
const char *ce_defect_text(ce_arena *arena, const ce_defect *defect);

/* The component's archive in the newest release of the plan's major.minor, if that is mended. Else
 * its `release` is NULL. */
ce_error *ce_mended_archive(ce_ctx *ctx, const ce_plan *plan, const ce_defect *defect,
                            ce_archive *out);

/* What to do about a defect of the plan. */
ce_error *ce_defect_advice(ce_ctx *ctx, const ce_plan *plan, const ce_defect *defect,
                           const char **out);

/* Adds a warning for each defect that affects one of the machines' GPUs. */
ce_error *ce_warn_of_defects(ce_ctx *ctx, ce_machines machines, ce_plan *plan);
