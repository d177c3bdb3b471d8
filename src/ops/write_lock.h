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
