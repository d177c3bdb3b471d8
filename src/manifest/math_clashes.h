/* Functions that both CUDA's math header and newer glibc headers declare. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *function;
    const char *glibc; /* the first release that declares it */
} ce_math_clash;

typedef CE_VEC(ce_math_clash) ce_math_clashes;

/* Those that came after the given glibc release. */
ce_error *ce_math_clashes_after(ce_ctx *ctx, const char *glibc, ce_math_clashes *out);
