/* The wheels that make a set of bindings importable beside the user's own packages. */
#pragma once

#include "features/python/wants.h"
#include "features/python/wheels.h"

typedef struct {
    const ce_framework *framework;
    ce_requirements choices; /* the first that can be had is taken */
    bool prebuilt;           /* it is in the plan already, and `choices` are all its dependencies */
} ce_binding;

typedef CE_VEC(ce_binding) ce_bindings;

/* Picks the bindings and each dependency that `installed` lacks, leaving out CUDA itself. Where a
 * release does not suit an installed package, an earlier release is tried. */
ce_error *ce_supply(ce_wheel_source *source, const ce_catalog *catalog, ce_bindings bindings,
                    ce_packages installed, ce_artifacts *out);
