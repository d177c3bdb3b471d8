/* Project files and locks, which live in version control. */
#pragma once

#include "base/error.h"

/* Reads the text, and refuses a file with an unresolved merge conflict. */
ce_error *ce_read_merged(ce_arena *arena, const char *path, size_t limit, char **text);
