/* Small gzip files, in memory. */
#pragma once

#include "base/error.h"

/* Replaces gzip's bytes with their content, and leaves any others as they are. Damage, and content
 * past `limit` bytes, give CE_BAD_INPUT. */
ce_error *ce_gunzip(ce_arena *arena, size_t limit, const char **bytes, size_t *size);
