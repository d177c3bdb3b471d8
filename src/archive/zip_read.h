/* Reading a few members of a zip file, such as a wheel's metadata, without unpacking it. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct {
    const char *path;
    const char *bytes; /* followed by a NUL */
    size_t size;
} ce_zip_member;

typedef CE_VEC(ce_zip_member) ce_zip_members;

/* The files whose paths match a pattern (see ce_glob), in memory. Those that would take the total
 * past `limit` bytes are left out. */
ce_error *ce_zip_read(ce_arena *arena, const char *path, ce_strs patterns, size_t limit,
                      ce_zip_members *out);
