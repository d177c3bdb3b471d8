/* The archives that the sources have. manifests/schema/inventory.sql describes the fields, and NULL
 * means unknown. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *source, *product, *release, *platform, *built;
    const char *name, *version, *path;
    const char *sha256, *md5;
    int64_t size;
    const char *glibc, *license;
} ce_archive;

typedef CE_VEC(ce_archive) ce_archives;

/* The product that toolkits belong to. Each add-on library is a product of its own. */
#define CE_TOOLKIT_PRODUCT "cuda"

/* One way to get a toolkit release. */
typedef struct {
    const char *source, *release;
    bool whole; /* one archive holds it all */
} ce_release;

typedef CE_VEC(ce_release) ce_releases;

/* Within a source, the best come first: by the strength of their hashes, then those in components,
 * then the newest. */
ce_error *ce_releases_load(ce_ctx *ctx, const char *platform, ce_releases *out);
ce_error *ce_release_archives(ce_ctx *ctx, const ce_release *release, const char *platform,
                              ce_archives *out);

/* An add-on library's archive, with its row of `library_rules`. */
typedef struct {
    ce_archive archive;
    const char *serves, *cc_min, *cudnn;
    const char *libstdcxx, *libstdcxx_glibc; /* from `libstdcxx_floors`, or NULL */
} ce_library_build;

typedef CE_VEC(ce_library_build) ce_library_builds;

/* The newest come first. */
ce_error *ce_library_builds_load(ce_ctx *ctx, const char *product, const char *platform,
                                 ce_library_builds *out);

/* The forward-compatibility archives that run a toolkit, the best first. Each one's `built` is the
 * CUDA level of its driver library. */
ce_error *ce_compat_archives(ce_ctx *ctx, const char *cuda, const char *platform, ce_archives *out);

/* NVIDIA's archive with this SHA-256, else with this file name. Its `path` is NULL for none. */
ce_error *ce_archive_by_file(ce_ctx *ctx, const char *sha256, const char *name, ce_archive *out);

/* Every wheel of these projects, the newest first, once for each release that ships it. */
ce_error *ce_wheels_named(ce_ctx *ctx, ce_strs projects, const char *platform, ce_archives *out);

/* What an archive asks of a machine. */
typedef struct {
    const char *glibc, *cc_min;
} ce_archive_limits;

ce_error *ce_archive_limits_load(ce_ctx *ctx, const char *source, const char *path,
                                 ce_archive_limits *out);

/* The address of a path on the host of the source's maker. */
ce_error *ce_host_location(ce_ctx *ctx, const char *source, const char *path, const char **out);
