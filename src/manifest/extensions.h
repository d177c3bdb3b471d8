/* The rules for packages that must match PyTorch. manifests/schema/extensions.sql describes the
 * fields. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *version; /* NULL when `url` is a page of links */
    const char *torch_first, *torch_last;
    ce_strs cuda_tags;
    const char *python_first, *python_last;
    ce_strs platforms;
    const char *url;
} ce_maker_wheels;

/* A package's row, completed from the row for any package. */
typedef struct {
    const char *route; /* NULL when it has no row of its own */
    const char *first;
    int64_t job_memory; /* bytes */
    const char *threads_variable, *arch_variable;
    ce_strs targets, default_targets;
    ce_strs variables;
    ce_strs tools; /* requirements */
    const char *gcc_first;
    bool old_abi;
    CE_VEC(ce_maker_wheels) wheels; /* the newest first */
} ce_extension_rule;

/* `name` and the version of `torch` may be NULL. */
ce_error *ce_extension_rule_load(ce_ctx *ctx, const char *name, const char *torch,
                                 ce_extension_rule *out);
/* The package that a git repository of this name holds, or NULL. */
ce_error *ce_extension_of_repository(ce_ctx *ctx, const char *repository, const char **name);
