/* The search among an add-on library's builds. For this folder's own use. */
#pragma once

#include "resolve/resolver.h"

typedef struct {
    const char *who;
    ce_library_need need;
} ce_library_demand;

typedef struct {
    const ce_resolver *r;
    const ce_toolkit *toolkit;
    const ce_component *component;
    CE_VEC(ce_library_demand) demands;
    CE_VEC(ce_library_demand) wishes; /* of the needs that only recommend it */
    const char *line;                 /* the series to come nearest to; NULL takes the newest */
    const char *line_reason;
    const ce_gpu *oldest_gpu;
    ce_library_builds builds;
    ce_sources sources;
} ce_library_search;

/* Each test that a build must pass, in order. The furthest that any gets explains a failure. */
typedef enum {
    CE_BUILD_NONE,
    CE_BUILD_FOR_TOOLKIT,
    CE_BUILD_IN_SOURCES,
    CE_BUILD_MEETS_DEMANDS,
    CE_BUILD_RUNS_ON_SYSTEM,
    CE_BUILD_USABLE
} ce_build_progress;

ce_error *ce_search_start(const ce_resolver *r, const ce_toolkit *toolkit, const char *name,
                          ce_library_search *s);
ce_build_progress ce_search_test(const ce_library_search *s, const ce_library_build *build);
/* These two give NULL when no build is usable. The second also weighs the sources' parts. */
const ce_library_build *ce_search_best(const ce_library_search *s, ce_build_progress *furthest);
const ce_library_build *ce_search_choose(const ce_library_search *s, ce_build_progress *furthest);
/* Whether a version meets every demand. */
bool ce_search_allows(const ce_library_search *s, const char *version);
bool ce_is_same_build(const ce_archive *a, const ce_archive *b);
size_t ce_search_parts_in(const ce_library_search *s, const ce_library_build *build);
bool ce_search_is_as_fitting(const ce_library_search *s, const ce_library_build *other,
                             const ce_library_build *best);
bool ce_search_may_lack_libstdcxx(const ce_library_search *s, const ce_library_build *build);
ce_sources ce_search_static_sources(const ce_library_search *s);

/* library_refusal.c: why no build serves. Always an error. */
ce_error *ce_search_refusal(const ce_library_search *s, ce_build_progress furthest);
