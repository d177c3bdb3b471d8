/* A download's file, FILE.part. Ranges that come side by side leave holes in it, and then
 * FILE.part.ranges lists the bytes that it holds. Without that list it has no holes. */
#pragma once

#include "net/extents.h"
#include "platform/file.h"

typedef struct {
    ce_file *file;
    ce_extents held;
    const char *list_path;
    ce_file *list; /* open once there has been a hole */
} ce_partial;

/* Without `resume`, what an earlier run left is dropped. Close it even after a failure. */
ce_error *ce_partial_open(ce_arena *arena, const char *path, bool resume, ce_partial *out);
ce_error *ce_partial_write(ce_partial *partial, int64_t offset, const void *bytes, size_t size);
/* Removes the list if no hole is left. */
ce_error *ce_partial_close(ce_partial *partial);
