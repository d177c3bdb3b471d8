/* The zip format, zip64 included: its headers and its members' content. It is read here and not by
 * libarchive so that ISA-L can inflate it. docs/benchmarks.md compares the two. */
#pragma once

#include "archive/unpack/sink.h"
#include "platform/thread_pool.h"

enum { CE_ZIP_STORED = 0, CE_ZIP_DEFLATED = 8 };
enum { CE_ZIP_LARGE_MEMBER = 16 * 1024 * 1024 }; /* it is worth inflating ahead */

typedef struct {
    const char *path; /* as the archive has it, unchecked */
    int64_t size, stored_size;
    uint32_t crc;
    unsigned method;
    bool encrypted;
    bool sizes_follow;     /* the local header lacks the sizes and the CRC */
    ce_incoming_kind kind; /* a local header tells only files from folders */
    /* Only the central directory has these. */
    int64_t offset; /* of the local header */
    bool executable;
} ce_zip_entry;

typedef CE_VEC(ce_zip_entry) ce_zip_entries;

/* Reads the central directory, which means waiting for the whole file. */
ce_error *ce_zip_list(ce_arena *arena, ce_spool *spool, ce_zip_entries *out);

/* Leaves the input at the member's data. The path is NULL when no local header comes next. */
ce_error *ce_zip_read_local_header(ce_arena *arena, ce_reader *input, ce_zip_entry *out);

/* Finds the record that follows the data of an entry with `sizes_follow`, given its size and CRC
 * and that a decoder took `read` bytes. Sets the stored size, and moves `*offset` from the data to
 * the next header. */
bool ce_zip_find_descriptor(ce_spool *spool, int64_t read, ce_zip_entry *entry, int64_t *offset);

bool ce_zip_is_readable(const ce_zip_entry *entry);
/* The content of a listed entry, which fails at its end if the CRC is wrong. With a pool it is
 * inflated ahead, on a thread of its own. Close `*out` even after a failure. */
ce_error *ce_zip_open_entry(ce_spool *spool, const ce_zip_entry *entry, ce_thread_pool *pool,
                            ce_reader **out);
