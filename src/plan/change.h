/* What `add`, `drop` or `upgrade` asks of an environment. The rest of it stays as it is. */
#pragma once

#include "plan/plan.h"

typedef struct {
    ce_additions added;
    ce_strs dropped;
    bool upgrades;

    /* ce_plan_change() fills in the rest. */
    const ce_plan *before; /* as installed */
    ce_strs released;      /* selectors of the parts that the dropped bindings needed */
} ce_change;
