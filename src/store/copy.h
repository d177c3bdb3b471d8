/* Reading a file that is already on a disk just once, into a copy of our own. The hash and the
 * unpacker both read the copy, so nobody who can change the file can show them different bytes. */
#pragma once

#include "archive/spool.h"
#include "platform/thread.h"
#include "store/partial.h"

typedef struct {
    ce_file *original, *writer;
    int64_t size;
    ce_spool *spool;
    ce_thread *thread;
    ce_error *error;
} ce_copy;

/* Creates an empty file at `path`, and sets `*reader` to what it will hold. Close both results even
 * after a failure. */
ce_error *ce_copy_open(const char *original, const char *path, ce_copy *out, ce_partial *reader);
/* Fills the copy in the background, and then completes the spool, or stops it after a failure. */
void ce_copy_start(ce_copy *copy, ce_spool *spool);
ce_error *ce_copy_wait(ce_copy *copy);
ce_error *ce_copy_close(ce_copy *copy);

/* All of those steps. Unlike ce_os_copy(), it does not let the original's writers write the copy.
 */
ce_error *ce_copy_whole(const char *original, const char *path);
