/* libarchive, fed from a reader and read as one. */
#pragma once

#include "archive/reader.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct {
    struct archive *archive;
    ce_reader *input;
    ce_error *input_error;
    /* For formats that seek: the archive lies from `base` to `end` of this spool. */
    ce_spool *spool;
    int64_t base, end, position;
} ce_libarchive;

/* Call first, on the main thread: libarchive converts names to the locale's character set. */
void ce_libarchive_prepare(void);

/* `support` turns a format on. Close the result even after a failure. */
ce_error *ce_libarchive_open(ce_libarchive *from, int (*support)(struct archive *));
void ce_libarchive_close(ce_libarchive *from);
/* The input's error if there was one, else libarchive's. */
CE_NONNULL_RESULT ce_error *ce_libarchive_fail(ce_libarchive *from);
/* The content of the current entry, which is `size` bytes long; give 0 when that is unknown. */
CE_NONNULL_RESULT ce_reader *ce_libarchive_content(ce_libarchive *from, int64_t size);
