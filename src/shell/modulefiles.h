/* Modules for Lmod (Lua) and Environment Modules (Tcl). */
#pragma once

#include "prefix/env.h"

typedef struct {
    ce_strs modules; /* such as "cuda/12.6" */
    ce_strs removed; /* those whose environment is gone */
    bool changed;
} ce_modules;

/* Makes `folder`/`family` match the environments. Files that cudaenv did not write there are never
 * changed: one that is in the way gives CE_EXISTS before anything is written. */
ce_error *ce_modulefiles_write(ce_ctx *ctx, const char *folder, const char *family,
                               ce_modules *out);
