/* The indexes of the frameworks' makers, and the packages that go with a build there. */
#pragma once

#include "features/python/wants.h"

/* The URL, or with a `mirror` and a host that the manifest knows as a maker's, its place
 * MIRROR/hosts/HOST/PATH. A mirror that is a folder gives a file: URL. */
ce_error *ce_maker_url(ce_ctx *ctx, const char *url, const char **out);

/* How to get a chosen build. */
typedef struct {
    /* With no option below, a range for the user's index: every allowed release that runs and that
     * suits the other wants. Otherwise the one release or series, as that index names it. */
    ce_requirement requirement;
    const char *option; /* "--index-url" or "--find-links"; NULL when the user's index has it */
    const char *url;    /* after ce_maker_url() */
    /* What must come from the same place, such as jaxlib or the project's torchvision, each pinned
     * to what goes with this release. */
    ce_requirements companions;
    /* Limits that the release needs and does not state, such as numpy<2 or protobuf<3.21. */
    ce_requirements limits;
} ce_supply_route;

ce_error *ce_want_route(ce_ctx *ctx, const ce_wants *wants, const ce_want *want,
                        const char *platform, ce_supply_route *out);

/* Reads a project into wants, and chooses their builds. `python` is a version such as "3.11", or
 * NULL to leave it open. With no framework there are no wants, and that is no error. */
ce_error *ce_wants_of_project(ce_ctx *ctx, const ce_declared *project, const char *python,
                              ce_machines machines, bool force, ce_wants *out);
