/* What `add`, `drop` or `upgrade` asks of an environment. The rest of it stays as it is. */
#pragma once

#include "plan/plan.h"

typedef struct {
    ce_additions added;
    ce_strs dropped;
    bool upgrades;
    const ce_plan *before; /* as installed; ce_plan_change() fills it in */
} ce_change;
