/* Python's part after an environment is published: linking it, and checking the bindings. */
#pragma once

#include "features/python/hook.h"

/* The virtual or conda environment to link: `where`, else the active one. Fails, having changed
 * nothing, when it cannot take a link. */
ce_error *ce_python_linkable(ce_ctx *ctx, const char *where, ce_python *out);

/* Links it, and warns of what will not work there. */
ce_error *ce_python_link(ce_ctx *ctx, const ce_env *env, const ce_python *python);

/* Imports each binding in the interpreter that it was made for. It needs a driver. */
ce_error *ce_python_check_imports(ce_ctx *ctx, const ce_env *env);
