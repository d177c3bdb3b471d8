/* What can be installed, and what it is made of. manifests/schema/inventory.sql describes the
 * fields. */
#pragma once

#include "manifest/archives.h"

typedef struct {
    const char *name, *title, *group;
    ce_strs kinds, needs;
    const char *first, *last;
    ce_strs files, folders;
    const char *home;
    int share, version_parts;
    ce_strs stubs;
} ce_component;

typedef struct {
    const char *source, *pattern, *platform, *first;
    const char *component; /* NULL when it is never installed */
    ce_strs offers, partly;
    const char *lacks;
} ce_packaging;

typedef struct {
    const char *name;
    ce_strs selectors;
} ce_profile;

typedef struct {
    const char *name;
    const char *target; /* NULL on Windows */
} ce_platform;

/* A row of `omissions`, which manifests/schema/archive_facts.sql describes. */
typedef struct {
    const char *name, *component;
    ce_strs parts;
    const char *platform, *first, *last;
    const char *files, *beside;
} ce_omission;

typedef struct {
    CE_VEC(ce_component) components;
    CE_VEC(ce_packaging) packages;
    CE_VEC(ce_profile) profiles;
    CE_VEC(ce_platform) platforms;
    CE_VEC(ce_omission) omissions;
} ce_inventory;

/* Read once for each context, and safe to share between threads. */
ce_error *ce_inventory_load(ce_ctx *ctx, const ce_inventory **out);

/* Each gives NULL when there is none. */
const ce_component *ce_component_find(const ce_inventory *inventory, const char *name);
const ce_packaging *ce_packaging_find(const ce_inventory *inventory, const ce_archive *archive);
const ce_profile *ce_profile_find(const ce_inventory *inventory, const char *name);
const ce_platform *ce_platform_find(const ce_inventory *inventory, const char *name);

/* The archive's size, or a guess when that is unknown. */
ce_error *ce_likely_size(ce_ctx *ctx, const ce_archive *archive, int64_t *out);
