/* Where a wheel comes from: another environment, the kept builds, or the user's installer. */
#pragma once

#include "features/python/installer.h"
#include "features/trial.h"

typedef struct {
    const char *name, *version;
    ce_strs needs;        /* its Requires-Dist lines */
    ce_artifact artifact; /* with `local` or `entry`, and no component or folder yet */
} ce_wheel;

typedef struct {
    ce_installer installer;
    const ce_plan *plan;
    ce_trial *trial; /* gives the toolkit to build against; NULL when nothing may be built */
    CE_VEC(ce_wheel) known;
} ce_wheel_source;

/* Lets the source hand out the wheels that installed environments hold for the same Python. */
ce_error *ce_wheels_learn(ce_wheel_source *source);

/* CE_UNAVAILABLE when none matches. */
ce_error *ce_wheel_get(ce_wheel_source *source, const ce_requirement *requirement, ce_wheel *out);
/* A wheel built against the plan's toolkit: a kept one, else a new one, which is kept. */
ce_error *ce_wheel_build(ce_wheel_source *source, const ce_requirement *requirement, ce_wheel *out);

/* The newest wheel that passes in these folders, below the user's home or the site's; or NULL. A
 * requirement with no name takes any. */
const char *ce_kept_wheel(ce_ctx *ctx, ce_strs folders, const ce_requirement *requirement,
                          const char *tag);

/* The folder of the prefix that holds an interpreter's packages, such as "python/cp311". */
char *ce_python_folder(ce_arena *arena, const char *tag);
