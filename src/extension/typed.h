/* The packages among the words that follow `add`, and the virtual environment that they are for. */
#pragma once

#include "features/python/interpreter.h"
#include "project/declared.h"

typedef struct {
    ce_strs things;       /* the other words, which may be mistakes */
    const char *unplaced; /* one of those that would be a package with a virtual environment */
    ce_required_list packages;
    ce_python python; /* only with packages */
} ce_typed_packages;

/* `python` and `environment` are what --python and --name give, or NULL. */
ce_error *ce_packages_typed(ce_ctx *ctx, ce_strs words, const char *python, const char *environment,
                            ce_typed_packages *out);
