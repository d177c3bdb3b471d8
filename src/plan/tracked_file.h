/* Project files and locks, which live in version control. */
#pragma once

#include "config/context.h"

/* Reads the text, and refuses a file with an unresolved merge conflict. One that was found above
 * the current folder must be trusted. */
ce_error *ce_read_merged(ce_ctx *ctx, const char *path, size_t limit, char **text);
