/* Forward compatibility: a newer driver library over an older kernel module. */
#pragma once

#include "resolve/fit.h"
#include "source/source.h"

typedef struct {
    const char *obstacle; /* why it cannot work, or NULL */
    bool likely;          /* every GPU is known to support it */
} ce_compat_outlook;

/* For the machines whose driver is older than the toolkit. */
ce_error *ce_compat_judge(ce_ctx *ctx, ce_machines machines, const ce_toolkit *toolkit,
                          ce_compat_outlook *out);

/* The archive to take from these sources; its `path` is NULL when there is none. */
ce_error *ce_compat_archive(ce_ctx *ctx, ce_machines machines, const ce_toolkit *toolkit,
                            ce_sources sources, ce_artifact *out);

/* Whether to suggest `--with compat` for a toolkit that the driver is too old for. */
ce_error *ce_compat_offered(ce_ctx *ctx, ce_machines machines, const ce_toolkit *toolkit,
                            bool *out);

/* Whether the driver is known to be older than the toolkit. */
bool ce_compat_needed(const ce_machine *machine, const ce_toolkit *toolkit);
