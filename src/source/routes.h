/* The ways to the sources that one operation may take. They start from the settings and the
 * request, and an operation changes its own copy. */
#pragma once

#include "source/source.h"

/* A source as the supplier of one product: CE_TOOLKIT_PRODUCT, a library or the host compiler. */
typedef struct {
    const ce_source *source;
    const char *product; /* NULL stands for every product */
} ce_supplier;

typedef CE_VEC(ce_supplier) ce_suppliers;

typedef struct {
    const ce_source *source;
    const char *url; /* or a folder */
} ce_own_place;

struct ce_routes {
    const char *mirror;
    bool *mirror_is_silent; /* planning asks it nothing more; copies of the routes share this */
    bool for_others;        /* the plan is for a lock, so this home's store does not count */
    bool keeps_indexes;     /* the plan will be applied, so the home may keep what planning reads */
    CE_VEC(ce_own_place) own_places;
    bool no_clients;    /* the user's own programs are not asked */
    const char *python; /* the interpreter whose pip is asked first, or NULL */

    const ce_source *only; /* --source, or NULL */
    ce_sources listed;     /* the `sources` setting, or the default order */
    bool listed_by_user;

    ce_suppliers kept;   /* those of the environment that is being changed, which come first */
    ce_suppliers failed; /* those to do without */
};

/* `request` may be NULL. */
ce_routes ce_routes_load(ce_ctx *ctx, const ce_request *request);
/* Routes that lead to one folder, laid out as a mirror, and nowhere else. */
ce_routes ce_routes_to_folder(const char *folder);
/* Leaves out the places that lie in a folder, since a mirror cannot be filled from itself. */
void ce_routes_avoid(ce_arena *arena, ce_routes *routes, const char *folder);

/* Makes a plan's own sources come first for what they supplied. */
void ce_routes_keep(ce_arena *arena, ce_routes *routes, const ce_plan *plan);
bool ce_routes_kept(const ce_routes *routes, const ce_source *source, const char *product);
/* False when that supplier was ruled out before. */
bool ce_routes_rule_out(ce_arena *arena, ce_routes *routes, ce_supplier supplier);
bool ce_routes_failed(const ce_routes *routes, const ce_source *source, const char *product);

/* The sources that may supply a product, in the order to try them. The listed ones follow a
 * --source that is partial or has only toolkits. */
ce_sources ce_routes_sources(ce_arena *arena, const ce_routes *routes, const char *product);
bool ce_routes_allow(ce_arena *arena, const ce_routes *routes, const ce_source *source,
                     const char *product);

/* Whether the user named the source, in --source or in `sources`. */
bool ce_routes_name(const ce_routes *routes, const ce_source *source);
/* Whether the source counts only if the mirror has it, and is not missed otherwise. */
bool ce_routes_optional(const ce_routes *routes, const ce_source *source, const char *product);
/* What the source's own setting says, or NULL. */
const char *ce_routes_own_place(const ce_routes *routes, const ce_source *source);

/* Where a path of a source lies at its own place, else at the mirror; NULL when neither is set. */
const char *ce_routes_place(ce_arena *arena, const ce_routes *routes, const ce_source *source,
                            const char *path);
/* The same, or else the address at its maker's host, if it has one. */
ce_error *ce_routes_place_or_host(ce_ctx *ctx, const ce_routes *routes, const ce_source *source,
                                  const char *path, const char **out);

/* The URL or path to get an artifact from; NULL when there is only a client, or nothing. */
ce_error *ce_routes_locate(ce_ctx *ctx, const ce_routes *routes, const ce_plan *plan,
                           const ce_artifact *artifact, const char **location);
