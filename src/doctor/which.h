/* Which file of a name wins inside an environment. */
#pragma once

#include "prefix/env.h"

typedef struct {
    const char *kind; /* "program", "library" or "header" */
    const char *path; /* NULL when there is none */
    bool inside;      /* it is the environment's own */

    /* Unless it is inside. These are NULL for a file that is not CUDA's, and for the driver's. */
    const char *thing;      /* what `add` takes for it, such as "cublas" or "cufft-static" */
    const char *title;      /* "cuBLAS" */
    bool held;              /* the environment has that part, though not a file of this name */
    const char *off_path;   /* the environment's own copy, which is kept off the loader's path */
    const char *other_cuda; /* the toolkits that have a file of this name, if its own has none */
    bool of_driver;
} ce_which;

/* A program is looked for as `run` does, a shared library as the loader does, and a header or a
 * library that is only linked as nvcc and then the host compiler do. */
ce_error *ce_which_find(ce_ctx *ctx, const ce_env *env, const char *name, bool no_libs,
                        ce_which *out);
