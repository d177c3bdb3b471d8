/* Questions about the manifest's frameworks and their builds. */
#pragma once

#include "manifest/frameworks.h"
#include "plan/request.h"

bool ce_is_arm_linux(const char *platform);
/* Makes each build's selector the one that finds it on this platform. */
void ce_catalog_select_for(ce_catalog *catalog, const char *platform);

/* The framework that has this name or package, or NULL. */
const ce_framework *ce_framework_of(const ce_catalog *catalog, const char *package);

/* The CUDA version in a package's name, an extra or a local version: cupy-cuda110 gives 11.0, and
 * both cuda12x and cu12 give 12. NULL when there is none. */
const char *ce_cuda_in_name(ce_arena *arena, const char *name);
/* Whether the build was made for that toolkit or major version. */
bool ce_build_is_for(const ce_build *build, const char *cuda);
bool ce_build_has_python(const ce_build *build, const char *python);

/* "3.6 to 3.8", "3.9 or later", "11.0". */
const char *ce_range_prose(ce_arena *arena, const char *first, const char *last);

/* What the build asks of an environment. `version` may be NULL; `own` says that it loads CUDA
 * libraries of its own. */
ce_need ce_build_need(ce_arena *arena, const ce_build *build, const char *version, bool own);

/* The libraries that it opens on Linux for only some of its work. `version` may be NULL. */
ce_library_needs ce_build_recommended(ce_arena *arena, const ce_build *build, const char *version);
