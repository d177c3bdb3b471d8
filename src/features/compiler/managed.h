/* A g++ that is unpacked into the environment, from conda-forge or from the distribution. */
#pragma once

#include "features/compiler/host.h"
#include "source/source.h"

typedef struct {
    const char *version; /* NULL when the source has none that fits */
    ce_artifacts artifacts;
} ce_managed;

typedef struct {
    const ce_toolkit *toolkit;
    const char *platform;
    const char *glibc;  /* the oldest that its programs must run on, or NULL */
    const char *series; /* the g++ major that was asked for, or NULL */
} ce_managed_need;

/* Whether a g++ major such as "11" meets the need. */
bool ce_managed_fits(const ce_managed_need *need, const char *major);

/* These change nothing and download nothing. */
ce_error *ce_managed_from_conda(ce_ctx *ctx, const ce_managed_need *need, ce_managed *out);
ce_error *ce_managed_from_debian(ce_ctx *ctx, const ce_managed_need *need, ce_managed *out);
