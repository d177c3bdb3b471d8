/* What the manifest knows of the packages around the frameworks.
 * manifests/schema/python_packages.sql describes the fields. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *package;
    ce_strs extras, releases, brings;
    bool companion, linked, loose, beside, extension;
    const char *cc_first;
    bool needs_nvcc, linux_only;
} ce_bringer;

typedef struct {
    const char *package;
    ce_strs releases;
    const char *local, *gpu_package;
    bool on_purpose;
} ce_cpu_package;

typedef struct {
    const char *framework, *first, *last, *cuda;
    const char *option, *url;
    const char *package, *release, *local;
    ce_strs unless;
} ce_maker_index;

typedef struct {
    const char *framework, *first, *last, *requirement;
} ce_unstated_limit;

typedef struct {
    const char *pattern, *first, *last;
    ce_strs packages;
} ce_image;

typedef CE_VEC(ce_image) ce_images;

typedef struct {
    ce_images images;
    CE_VEC(ce_bringer) bringers;
    CE_VEC(ce_cpu_package) cpu_packages;
    CE_VEC(ce_maker_index) indexes;
    CE_VEC(ce_unstated_limit) limits;
} ce_package_rules;

ce_error *ce_package_rules_load(ce_ctx *ctx, ce_package_rules *out);
ce_error *ce_maker_hosts(ce_ctx *ctx, ce_strs *out);
