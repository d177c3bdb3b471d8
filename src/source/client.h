/* What the sources share that run a program of the user's. */
#pragma once

#include "source/routes.h"

/* A new folder in the home, which lasts as long as the context's arena. */
ce_error *ce_client_folder(ce_ctx *ctx, const char *prefix, const char **out);

/* Puts a file that the client downloaded at its target, in one step. The original stays. */
ce_error *ce_client_deliver(ce_arena *arena, const char *path, const ce_client_file *file);

/* The last line of a program's output that is not empty. */
const char *ce_client_last_line(ce_arena *arena, const char *output);

/* Downloads exact wheels with the user's pip and its own settings. CE_UNAVAILABLE when its index
 * has no such wheel, CE_NOT_FOUND when there is no pip, and CE_DOWNLOAD otherwise. */
ce_error *ce_pip_download(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files);

/* The same with micromamba, mamba or conda, after a look into their caches. */
ce_error *ce_conda_download(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files);
const char *ce_conda_client(ce_arena *arena); /* the first of those programs, or NULL */
