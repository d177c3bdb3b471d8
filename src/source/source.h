/* Where archives come from. A source is a row of config/source_list.h and a file in this folder,
 * and the code above asks its fields and functions, never its name. */
#pragma once

#include "config/source_list.h"
#include "plan/plan.h"

typedef struct ce_routes ce_routes; /* source/routes.h */

/* A file for a client to download. */
typedef struct {
    const ce_artifact *artifact;
    const char *target;
} ce_client_file;

typedef CE_VEC(ce_client_file) ce_client_files;

/* A release whose archives are listed by the source itself, and not by the manifest. */
typedef struct {
    const ce_routes *routes;
    const char *release, *platform;
    bool only_copy; /* read what the home has kept of the index, and download nothing */
} ce_index_request;

typedef struct {
    const char *name;
    const char *title;      /* "NVIDIA", "conda-forge" */
    const char *host_title; /* "NVIDIA's host", if manifests/hosts.tsv has one for it */

    const char *mirror_folder; /* where its paths start in a mirror or a bundle; NULL for nowhere */
    const char *url_setting;   /* the key of a setting that gives it a place of its own, or NULL */
    bool beside_lock;          /* its files may be put in a lock's folder */
    bool optional_in_mirror;   /* unless the user names it, it counts only if a mirror has it */

    bool partial;           /* other sources supply the parts that its releases lack */
    bool splits_installers; /* it has only toolkits, in parts, and stands in for their installers */
    bool bare_libraries;    /* its libraries come without their links and stubs */
    bool defines_releases;  /* what it lacks, the toolkit does not have */
    int unpacked_percent;   /* a whole archive's size on disk, in percent of its own */
    bool other_layout;      /* its nvcc.profile does not expect NVIDIA's folders */
    bool for_system_root;   /* its archives may hold absolute links, which are left out */
    const char *metadata_folder; /* a folder of each archive that is never installed, or NULL */
    int receipt_format;          /* the first whose readers can arrange its files; 0 for any */

    /* Whether it can be reached without a mirror. NULL means always. */
    bool (*usable)(ce_ctx *ctx, const ce_routes *routes);

    /* Both or neither. CE_UNREACHABLE means that the index, or the release in it, is not there. */
    bool (*has_index)(ce_ctx *ctx, const ce_index_request *request);
    ce_error *(*read_index)(ce_ctx *ctx, const ce_index_request *request, ce_archives *out);

    /* The URL or path of an artifact of the plan; NULL when only the client can get it. Without
     * this function, that is its own place, else the mirror, else its host. */
    ce_error *(*locate)(ce_ctx *ctx, const ce_routes *routes, const ce_plan *plan,
                        const ce_artifact *artifact, const char **location);

    /* A program of the user's that knows the source's address. These may be NULL. `download` writes
     * each file to its target, where the store checks it, and leaves in the list those that it
     * could not get. CE_UNREACHABLE lets another source have a turn. */
    bool (*allows_client)(const ce_routes *routes);
    ce_error *(*download)(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files);
} ce_source;

typedef CE_VEC(const ce_source *) ce_sources;

#define CE_DECLARE_SOURCE(name) extern const ce_source ce_source_##name;
CE_SOURCES(CE_DECLARE_SOURCE)

ce_sources ce_all_sources(ce_arena *arena);
bool ce_is_toolkit_source(const ce_source *source); /* `sources` may name it */
bool ce_sources_have(ce_sources sources, const ce_source *source);

/* One that is not known is taken for a file of the user's, which cannot be downloaded. */
const ce_source *ce_source_named(const char *name);
const ce_source *ce_source_of(const ce_artifact *artifact);

/* The artifact's path in a mirror or a bundle, such as conda/linux-64/NAME.conda. */
const char *ce_artifact_mirror_path(ce_arena *arena, const ce_artifact *artifact);
