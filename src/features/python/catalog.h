/* The frameworks and bindings that the manifest knows. manifests/schema/frameworks.sql describes
 * the fields. */
#pragma once

#include "manifest/toolkit.h"
#include "plan/request.h"

typedef struct ce_framework ce_framework;

typedef struct {
    const ce_framework *framework;
    const char *first, *last;
    const char *package, *variant, *selector;
    const char *built;
    ce_strs toolkits; /* those that serve it, the newest first */
    const char *cudnn, *cudnn_first, *library;
    const char *runtime;
    const char *cc_first, *cc_last;
    const char *python_first, *python_last;
    const char *numpy;
    const char *windows;
} ce_build;

typedef CE_VEC(ce_build) ce_builds;

struct ce_framework {
    const char *name, *title;
    ce_strs packages, aliases, modules, parts, extras;
    bool incidental, jit, ignores_loader_path;
    const char *binding;
    ce_strs undeclared, check_modules;
    const char *build_file, *cuda_key, *cudnn_key;
    ce_strs cpu_mark, binaries;
    ce_builds builds; /* the most wanted first */
};

typedef struct {
    CE_VEC(ce_framework) frameworks;
    ce_toolkits toolkits;
    ce_strs cuda_packages, own_marks;
} ce_catalog;

ce_error *ce_catalog_load(ce_ctx *ctx, ce_catalog *out);

/* The framework that has this name or package, or NULL. */
const ce_framework *ce_framework_of(const ce_catalog *catalog, const char *package);

/* The known toolkits from `first` to the end of the series `last`, the newest first. */
ce_strs ce_toolkits_between(ce_arena *arena, const ce_catalog *catalog, const char *first,
                            const char *last);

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
