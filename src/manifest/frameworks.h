/* The frameworks and bindings that the manifest knows. manifests/schema/frameworks.sql describes
 * the fields. */
#pragma once

#include "manifest/toolkit.h"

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
    const char *windows, *glibc, *optional;
    struct {
        bool missing;
        const char *selector;
        ce_strs targets, lacks;
    } arm;
} ce_build;

typedef CE_VEC(ce_build) ce_builds;

typedef struct {
    const char *first, *last, *cuda;
    const char *library, *at_least;
} ce_recommendation;

struct ce_framework {
    const char *name, *title;
    ce_strs packages, aliases, modules, parts, extras;
    bool incidental, jit, ignores_loader_path;
    const char *binding;
    ce_strs undeclared, check_modules;
    const char *build_file, *cuda_key, *cudnn_key;
    ce_strs cpu_mark, binaries;
    ce_builds builds; /* the most wanted first */
    CE_VEC(ce_recommendation) recommended;
};

typedef struct {
    CE_VEC(ce_framework) frameworks;
    ce_toolkits toolkits;
    ce_strs cuda_packages, own_marks;
} ce_catalog;

ce_error *ce_catalog_load(ce_ctx *ctx, ce_catalog *out);

/* Adds the names of the frameworks that cudaenv can supply as bindings. */
ce_error *ce_binding_names(ce_ctx *ctx, ce_strs *out);

/* The known toolkits from `first` to the end of the series `last`, the newest first. */
ce_strs ce_toolkits_between(ce_arena *arena, const ce_catalog *catalog, const char *first,
                            const char *last);
