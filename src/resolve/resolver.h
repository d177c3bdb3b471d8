/* The state that the resolver's steps share. For this folder's own use. */
#pragma once

#include "base/map.h"
#include "resolve/parts.h"
#include "resolve/resolve.h"

/* Each library's builds, read once. */
typedef struct {
    CE_VEC(ce_library_builds) lists;
    ce_map index;
} ce_build_cache;

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_plan_input *input;
    const ce_request *request; /* the input's */
    const ce_change *change;   /* the input's */
    ce_machines machines;      /* with one more for the GPUs that --arch names */
    const char *platform;
    const ce_inventory *inventory;
    ce_toolkits toolkits;
    ce_sources sources;   /* those that may supply the toolkit */
    ce_sources fillers;   /* those that may supply what a partial source lacks of it */
    ce_releases releases; /* on this platform, of every source */
    ce_build_cache *builds;
    ce_wanted wanted;
    const char *version; /* dotted, or NULL */
    bool latest;
    bool only_index_copies; /* no source's index is downloaded */
} ce_resolver;

ce_error *ce_resolver_start(ce_ctx *ctx, const ce_plan_input *input, ce_resolver *out);
const ce_local_file *ce_resolver_file(const ce_resolver *r, const char *component);

/* choose.c: the toolkit, with its reasons and warnings in the plan. */
ce_error *ce_choose_toolkit(const ce_resolver *r, ce_plan *plan, const ce_toolkit **out);
ce_error *ce_rank_toolkits(const ce_resolver *r, ce_strs *out);

/* refusal.c: why no toolkit serves. Always an error. */
ce_error *ce_explain_refusal(const ce_resolver *r);
ce_fit ce_resolver_fit(const ce_resolver *r, const ce_toolkit *toolkit);
/* The need that rules the toolkit out, or NULL. */
const ce_need *ce_unmet_need(const ce_resolver *r, const ce_toolkit *toolkit, const ce_fit *fit);

/* release.c: the usable releases in a series, the best first, and the toolkit's own artifacts. */
ce_releases ce_releases_in(const ce_resolver *r, const char *series);
ce_error *ce_add_toolkit(const ce_resolver *r, const ce_toolkit *toolkit, ce_plan *plan);

/* A release as it would be installed. */
typedef struct {
    const ce_release *release;
    ce_plan plan;
    ce_strs gaps;       /* what its archives lack of the parts that they supply */
    const char *reason; /* why it is taken instead of the usual release, or NULL */
} ce_attempt;

ce_error *ce_try_release(const ce_resolver *r, const ce_release *release, ce_strs wanted,
                         const ce_plan *so_far, ce_attempt *out);

/* prefer.c: replaces the usual choice with one of `all` that is mended, or is in the store. */
ce_error *ce_prefer_release(const ce_resolver *r, ce_releases all, ce_strs wanted,
                            const ce_plan *so_far, ce_attempt *chosen);

/* elsewhere.c: the sources and releases that have a part which the plan's release lacks. */
const char *ce_where_else(const ce_resolver *r, const ce_plan *plan, const char *part);

/* change.c: replaces what the request wants with what the environment has, as it is changed. */
ce_error *ce_want_change(ce_resolver *r);

/* keep.c, for a change. A product is CE_TOOLKIT_PRODUCT or a library. */
bool ce_change_spares(const ce_resolver *r, const char *product); /* its parts stay the same */
void ce_keep_product(const ce_resolver *r, const char *product, ce_plan *plan);
/* Leaves out->release NULL when an upgrade finds nothing newer. */
ce_error *ce_release_for_change(const ce_resolver *r, ce_strs wanted, const ce_plan *so_far,
                                ce_attempt *out);
/* These two also serve without a change. The first gives NULL for a library that is new. The second
 * takes the environment's own file instead of another packaging of the same version. */
const char *ce_version_before(const ce_resolver *r, const char *library);
void ce_keep_build(const ce_resolver *r, ce_artifact *artifact);

/* The size of a plan's archives, and of those that the store lacks. Both are 0 when the store does
 * not count. */
typedef struct {
    int64_t total, missing;
} ce_bytes;

ce_bytes ce_bytes_to_fetch(const ce_resolver *r, const ce_plan *plan);
/* Whether the store has most of the one, and that makes it the smaller download. */
bool ce_saves_download(ce_bytes bytes, ce_bytes usual);

/* installed.c: the installed wheel that supplies all of a component, or that stands in for one
 * archive of the compiler and its runtime. Each gives NULL when there is none. */
const ce_installed_wheel *ce_installed_supplier(const ce_resolver *r, const char *cuda,
                                                const char *component);
const ce_installed_wheel *ce_installed_instead(const ce_resolver *r, const ce_archive *archive);
/* Adds the wheels that supply whole components, and gives the wanted parts that are left. */
ce_strs ce_add_installed_parts(const ce_resolver *r, const char *cuda, ce_strs wanted,
                               ce_plan *plan);
void ce_explain_installed(const ce_resolver *r, ce_plan *plan);

/* fill.c: the archives of a release, with other sources' for what a partial source lacks. */
typedef struct {
    const ce_archive *archive;
    ce_strs parts; /* those to take from it, if it has them */
} ce_pick;

typedef CE_VEC(ce_pick) ce_picks;

ce_error *ce_pick_archives(const ce_resolver *r, const ce_release *release, ce_strs wanted,
                           ce_picks *out);

/* library.c: cuDNN and the other add-ons. */
ce_error *ce_add_libraries(const ce_resolver *r, const ce_toolkit *toolkit, ce_plan *plan);
ce_error *ce_library_exists(const ce_resolver *r, const ce_toolkit *toolkit, const char *name,
                            const char **version);

/* artifact.c: adds an archive when it offers wanted parts, and checks that it can be verified. */
ce_error *ce_add_archive(const ce_resolver *r, const ce_archive *archive, ce_strs wanted,
                         ce_plan *plan);
void ce_add_installed(const ce_resolver *r, const ce_installed_wheel *wheel, ce_strs wanted,
                      ce_plan *plan);
ce_strs ce_archive_parts(const ce_resolver *r, const ce_archive *archive); /* those it has whole */
void ce_add_file(const ce_resolver *r, const ce_local_file *file, ce_strs wanted, ce_plan *plan);
bool ce_glibc_allows(const ce_resolver *r, const char *needed);

/* arch.c */
ce_error *ce_arch_machine(ce_arena *arena, ce_strs typed, ce_machine *machine);
void ce_add_arch(const ce_resolver *r, const ce_toolkit *toolkit, ce_plan *plan);
