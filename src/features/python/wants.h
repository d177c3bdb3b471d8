/* What --for and --with ask of Python, and the build chosen for each. */
#pragma once

#include "features/python/installed.h"
#include "features/python/targets.h"
#include "machine/machine.h"
#include "project/declared.h"
#include "requirement/requirement.h"

typedef enum {
    CE_WANT_NAMED,     /* a requirement, which the user installs afterwards */
    CE_WANT_WHEEL,     /* a file, likewise */
    CE_WANT_INSTALLED, /* already in an environment */
    CE_WANT_BINDING,   /* cudaenv supplies it */
} ce_want_kind;

typedef struct {
    ce_want_kind kind;
    const ce_framework *framework;
    ce_requirement requirement;
    const char *version;          /* NULL when a range was asked for */
    const char *file;             /* the wheel or requirements file that it came from, or NULL */
    const char *python;           /* the version that it must run on, or NULL */
    const ce_python *environment; /* where it is installed, or NULL */
    bool own;                     /* it comes with CUDA libraries, if the build can take them */
    ce_builds builds;             /* those that it may mean, the most wanted first */
    const ce_build *chosen;
    bool exact; /* nothing keeps it from the very toolkit that it was built with */
} ce_want;

typedef struct {
    ce_catalog catalog;
    CE_VEC(ce_want) wants;
    bool has_python;
    ce_python python;  /* --python, else the environment after --for, else the active one */
    bool python_named; /* it is not merely the active one */
    ce_strs reasons, warnings;
} ce_wants;

/* Reads the request's --for targets and bindings. */
ce_error *ce_wants_read(ce_ctx *ctx, const ce_request *request, const char *platform,
                        ce_wants *out);

/* Fills in the builds that a requirement may mean. `index` is a variant to prefer, or NULL. */
ce_error *ce_want_match(ce_arena *arena, ce_want *want, const char *index);

/* Chooses builds that run on the machines and, if possible, share a toolkit. A refusal names the
 * release that would run. */
ce_error *ce_wants_choose(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                          ce_wants *wants);

ce_need ce_want_need(ce_arena *arena, const ce_want *want);
bool ce_want_is_own(const ce_want *want, const ce_build *build);

/* What to give pip for a build. `version` narrows it to one release, and may be NULL. */
ce_requirement ce_build_requirement(ce_arena *arena, const ce_build *build, const char *version,
                                    bool windows);
