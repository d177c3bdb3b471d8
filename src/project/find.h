/* Finding the project file or the lock that a command was not told of. */
#pragma once

#include "config/context.h"

/* The nearest file of this name, going upward from the current folder, or NULL. One that lies above
 * the current folder must be trusted (see config/trust.h), now and when it is read. */
ce_error *ce_project_find(ce_ctx *ctx, const char *name, const char **path);

/* The path of a file beside that one. It need not exist, and is trusted on the same terms. */
ce_error *ce_project_find_beside(ce_ctx *ctx, const char *found, const char *name,
                                 const char **path);
