/* Python packages that must match the framework in a virtual environment. */
#pragma once

#include "features/python/step.h"
#include "machine/machine.h"
#include "manifest/frameworks.h"
#include "plan/plan.h"
#include "project/declared.h"

typedef enum {
    CE_ROUTE_ORDINARY, /* no rule concerns it, and nothing shows that it builds CUDA code */
    CE_ROUTE_PREBUILT, /* its maker should have a wheel; if that fails, it is built */
    CE_ROUTE_SOURCE,
} ce_extension_route;

/* The PyTorch that the package is for. It need not be installed yet. */
typedef struct {
    const ce_build *build; /* NULL with no PyTorch */
    const char *version;   /* "2.7.1", or only "2.7" before it is installed */
    const char *python;    /* "3.12" */
    ce_machines machines;
} ce_extension_target;

/* How the package would be had. It contacts and changes nothing. `reason` is a sentence for a plan.
 * Packages that the framework's own index has for each build, such as torchvision, are ordinary
 * here: see features/python/makers.h. */
ce_error *ce_extension_route_of(ce_ctx *ctx, const ce_extension_target *target,
                                const ce_required *package, ce_extension_route *route,
                                const char **reason);

typedef struct {
    ce_python python; /* the virtual environment, with its framework installed */
    ce_package_tool tool;
    ce_machines machines;
    /* What to install and link if a build needs nvcc and the link, if any, has none that serves. */
    ce_request toolkit;
    const char *constraints; /* a file for the tool's -c, or NULL */
    ce_strs index_options;   /* for the tool, from the project's files */
    bool no_dependencies;    /* they are installed already */
    bool force;              /* build again, whatever is installed or kept */
} ce_extension_job;

typedef struct {
    const char *name, *version;
    bool changed;       /* false when this very build was installed already */
    const char *before; /* the version that was installed, or NULL */
    const char *origin; /* "installed", "kept", "prebuilt", "index" or "source" */
    const char *wheel;  /* the kept file, or NULL */
    ce_strs reasons;
    CE_VEC(ce_strs) steps; /* the commands that ran, or with the context's `dry_run` would */
    const ce_plan *plan;   /* of the environment that a build uses, or NULL */
    int64_t downloaded;    /* for that environment */
} ce_extension_added;

/* Installs the package by its route, and builds one that has none. It never replaces the framework.
 * With nothing to do it starts no program, so it is quick to repeat. */
ce_error *ce_extension_add(ce_ctx *ctx, const ce_extension_job *job, const ce_required *package,
                           ce_extension_added *out);
