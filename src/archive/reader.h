/* Streams of bytes that lend their own buffers, so that stacking them copies nothing. */
#pragma once

#include "archive/spool.h"

typedef struct ce_reader ce_reader;
struct ce_reader {
    const unsigned char *at; /* the bytes in hand, valid until the next call on this reader */
    size_t left;
    /* Sets the two above to the next piece, and `left` to 0 at the end. */
    ce_error *(*fill)(ce_reader *reader);
    void (*release)(ce_reader *reader); /* may be NULL */
    /* Promises that no byte before offset `end` will be looked at again. May be NULL. */
    void (*skip)(ce_reader *reader, int64_t end);
    unsigned char *joined;
    bool ended;
};

/* Frees a reader, which must be the first member of a heap block. It leaves the reader's source
 * open, and accepts NULL. */
void ce_reader_close(ce_reader *reader);

/* Brings at least `size` bytes in hand, or all that remain. */
ce_error *ce_reader_peek(ce_reader *reader, size_t size);
void ce_reader_drop(ce_reader *reader, size_t size); /* of those in hand */
/* Reads exactly `size` bytes, or skips them when `buffer` is NULL. */
ce_error *ce_reader_take(ce_reader *reader, void *buffer, int64_t size);
bool ce_reader_starts_with(const ce_reader *reader, const void *magic, size_t size);

/* Exactly the next `size` bytes of another reader. */
CE_NONNULL_RESULT ce_reader *ce_reader_slice(ce_reader *source, int64_t size);
/* A spool from `offset` on; a negative `size` reads to its end. */
CE_NONNULL_RESULT ce_reader *ce_reader_of_spool(ce_spool *spool, int64_t offset, int64_t size);
/* Where the next byte of such a reader lies in the spool. */
int64_t ce_reader_spool_offset(const ce_reader *reader);

CE_NONNULL_RESULT ce_error *ce_cut_short(void); /* CE_BAD_ARCHIVE */

static inline uint64_t ce_little_endian(const unsigned char *bytes, int count)
{
    uint64_t number = 0;
    while (count--)
        number = number << 8 | bytes[count];
    return number;
}

static inline uint64_t ce_big_endian(const unsigned char *bytes, int count)
{
    uint64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[i];
    return number;
}
