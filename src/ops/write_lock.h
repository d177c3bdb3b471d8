/* Making a lock and keeping its file up to date. */
#pragma once

#include "machine/machine.h"
#include "plan/lock.h"

typedef struct {
    ce_lockfile lock;
    bool changed; /* false when the file already held this text, and was left alone */
} ce_written_lock;

/* Reuses the hashes of the lock at `path`. It replaces a damaged lock, but neither a newer format's
 * nor one that cannot be read. */
ce_error *ce_write_lock(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                        const char *path, ce_written_lock *out);

bool ce_file_holds_lock(ce_arena *arena, const char *path, const ce_lockfile *lock);
/* Writes the file unless it holds the lock already, or this is a dry run. */
ce_error *ce_save_lock(ce_ctx *ctx, const ce_lockfile *lock, const char *path, bool *changed);
