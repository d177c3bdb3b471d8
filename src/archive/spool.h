/* An archive's file, which one thread may still be writing while others read it. */
#pragma once

#include "platform/file.h"

typedef struct ce_spool ce_spool;

typedef struct {
    int64_t written; /* bytes that can be read */
    int64_t arrived; /* those, and the bytes that lie behind a hole */
    int64_t checked; /* bytes that the hash has seen */
    int64_t total;   /* 0 when unknown */
    int64_t read;
    bool complete; /* no more will be written */
    bool unproven; /* its hash has yet to be found right */
    bool stopped;  /* the work is no longer wanted, or the writer failed */
} ce_spool_state;

/* One spool serves each attempt at an archive in turn, so a watcher may hold on to it. */
CE_NONNULL_RESULT ce_spool *ce_spool_new(void);
void ce_spool_free(ce_spool *spool);
/* The file stays the caller's. It must be open for as long as anyone reads. */
void ce_spool_start(ce_spool *spool, ce_file *file, ce_spool_state state);
ce_spool_state ce_spool_look(ce_spool *spool);

void ce_spool_advance(ce_spool *spool, int64_t written, int64_t arrived, int64_t total);
void ce_spool_complete(ce_spool *spool);
void ce_spool_prove(ce_spool *spool);
void ce_spool_stop(ce_spool *spool);   /* ends this attempt: readers get CE_INTERRUPTED */
void ce_spool_cancel(ce_spool *spool); /* ends later attempts too */

/* Waits until there is something at `offset`, so only the end gives no bytes. */
ce_error *ce_spool_read(ce_spool *spool, int64_t offset, void *buffer, size_t size, size_t *got);
/* The same for the one who hashes it, who gets the bytes after those that were checked. */
ce_error *ce_spool_check(ce_spool *spool, void *buffer, size_t size, size_t *got);
/* Waits for the whole file, for formats that are read from their end. */
ce_error *ce_spool_await(ce_spool *spool, int64_t *size);
/* Waits until its hash is found right. A wrong one stops the spool. */
ce_error *ce_spool_await_proof(ce_spool *spool);
