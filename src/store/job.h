/* The work on one archive. A worker unpacks it while the network's thread downloads it, or
 * another copies it from a disk, and a third thread hashes it. */
#pragma once

#include "archive/spool.h"
#include "base/hash.h"
#include "net/net.h"
#include "platform/thread.h"
#include "platform/thread_pool.h"
#include "store/copy.h"
#include "store/entry.h"
#include "store/partial.h"

enum { CE_NOTE_SIZE = 1024 };

typedef struct {
    /* Set before the work starts. */
    const ce_store *store;
    ce_net *net; /* NULL when offline */
    ce_thread_pool *pool;
    ce_monitor *monitor;
    ce_spool *spool;
    ce_item *item;
    const char *key;
    const char *download; /* where a finished download lies */
    const char *target;   /* where to put the archive itself, instead of unpacking it */

    /* The worker's own, until the job is done. */
    ce_arena *arena;
    char sha256[CE_HASH_TEXT_SIZE];
    int64_t size, took_ms;
    ce_error *error;

    /* Under the monitor. */
    enum { CE_JOB_WAITING, CE_JOB_RUNNING, CE_JOB_DONE, CE_JOB_REPORTED } state;
    char note[CE_NOTE_SIZE]; /* for the main thread to show */
} ce_job;

ce_error *ce_job_run(ce_job *job);
void ce_job_note(ce_job *job, const char *text);

/* One attempt to get the archive's bytes and check them. */
typedef struct {
    ce_job *job;
    const char *url;    /* NULL when the file is on a disk */
    bool trusts_ranges; /* a wrong hash will show if they were wrong */
    ce_partial partial; /* the spool's file */
    ce_copy copy;       /* fills it when there is no URL */
    ce_hash *sha256, *md5;
    bool pieced;  /* the bytes are not simply one answer to a request for the whole file */
    bool restart; /* it failed, and the way that it was pieced together may be to blame */
    ce_error *error;
} ce_download;

/* A thread's function, for a ce_download. It completes or stops the job's spool. */
void ce_download_run(void *state);
