/* Comparing a plan with the one that an environment holds. */
#pragma once

#include "plan/plan.h"

/* Whether applying the plan would give the very files that `installed` has. */
bool ce_plan_has_same_files(ce_arena *arena, const ce_plan *plan, const ce_plan *installed);

/* A component, binding or compiler, or its static libraries, by the name that `add` takes. */
typedef struct {
    const char *name;
    const char *before, *after; /* versions; NULL where the plan lacks it */
} ce_difference;

typedef CE_VEC(ce_difference) ce_differences;

/* The toolkit's release is called CE_TOOLKIT_PRODUCT. A thing that only gains or loses files, such
 * as its headers, has equal versions. */
ce_differences ce_plan_differences(ce_arena *arena, const ce_plan *before, const ce_plan *after);
