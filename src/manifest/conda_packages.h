/* The packages of conda-forge that are not NVIDIA's: host compilers, bindings and zlib. Each comes
 * as an archive with no product or release. */
#pragma once

#include "manifest/archives.h"

/* The g++ majors for a platform, the newest first. */
ce_error *ce_conda_gcc_majors(ce_ctx *ctx, const char *platform, ce_strs *out);

/* The packages of one major, with the newest sysroot for that glibc, or for any with NULL. */
ce_error *ce_conda_gcc_packages(ce_ctx *ctx, const char *platform, const char *major,
                                const char *glibc, ce_archives *out);

typedef struct {
    ce_archives packages; /* the binding's own comes first; empty when there is no build */
    const char *glibc;    /* the oldest that it runs on */
    ce_strs requirements; /* the Python packages that it needs */
} ce_conda_binding;

/* A binding's build for a platform, an interpreter's tag such as "cp311", and a toolkit. */
ce_error *ce_conda_binding_find(ce_ctx *ctx, const char *framework, const char *platform,
                                const char *tag, const char *cuda, ce_conda_binding *out);

typedef struct {
    ce_archive package;
    const char *file; /* the DLL's path in the package; NULL when this cuDNN does not need it */
    bool certain;     /* it is known to need it */
} ce_zlibwapi;

ce_error *ce_zlibwapi_for(ce_ctx *ctx, const char *cudnn, ce_zlibwapi *out);
