/* conda's match specs. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct {
    const char *name;       /* in lower case, without its channel */
    ce_strs specifiers;     /* as pip writes them; none for a version that pip could not name */
    const char *build;      /* "" when there is none; it may hold "*" */
    const char *cuda_label; /* "11.7" of the channel nvidia/label/cuda-11.7.0, or NULL */
} ce_conda_spec;

ce_error *ce_conda_spec_parse(ce_arena *arena, const char *text, ce_conda_spec *out);
const char *ce_conda_cuda_label(ce_arena *arena, const char *channel);
