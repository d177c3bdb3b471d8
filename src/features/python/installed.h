/* The CUDA frameworks in an interpreter or a wheel, known from their files alone. */
#pragma once

#include "features/python/catalog.h"
#include "features/python/interpreter.h"

typedef struct {
    const ce_framework *framework;
    const char *package, *version;
    const char *site; /* the folder that holds it; NULL for a wheel */
    bool cpu_only;    /* this build has no CUDA code, so `need` means nothing */
    bool assumed;     /* neither its files nor the manifest name its toolkit */
    ce_build build;   /* the manifest's row, corrected by what the files say */
    ce_need need;
} ce_found_framework;

typedef CE_VEC(ce_found_framework) ce_found_frameworks;

ce_error *ce_python_frameworks(ce_ctx *ctx, const ce_catalog *catalog, const ce_python *python,
                               ce_found_frameworks *out);

/* The same for a wheel of a framework. */
ce_error *ce_wheel_framework(ce_ctx *ctx, const ce_catalog *catalog, const char *path,
                             const ce_package *package, ce_found_framework *out);

/* The Requires-Dist lines of a wheel. */
ce_error *ce_wheel_requires(ce_arena *arena, const char *path, ce_strs *out);
