/* One bzip2 block, decoded by itself so that many can be decoded at once. libbz2 takes only whole
 * streams, and waits for a cache miss at every byte. */
#pragma once

#include "base/arena.h"

enum {
    CE_BZIP2_BLOCK_SIZE = 900000,
    CE_BZIP2_PADDING = 256,            /* readable bytes that must follow the input */
    CE_BZIP2_MEMORY = 6 * 1024 * 1024, /* about what one ce_bzip2_block takes */
};

#define CE_BZIP2_BLOCK_MAGIC UINT64_C(0x314159265359)
#define CE_BZIP2_END_MAGIC UINT64_C(0x177245385090)

typedef struct ce_bzip2_block ce_bzip2_block;

CE_NONNULL_RESULT ce_bzip2_block *ce_bzip2_block_new(void); /* release it with free() */

typedef enum { CE_BZIP2_GOOD, CE_BZIP2_SHORT, CE_BZIP2_DAMAGED } ce_bzip2_result;

/* Decodes the block whose magic number starts at bit `*position`, and moves that past it.
 * CE_BZIP2_SHORT means that it runs beyond bit `end`. */
ce_bzip2_result ce_bzip2_block_decode(ce_bzip2_block *block, const unsigned char *input,
                                      size_t *position, size_t end);

/* Copies out the next of the block's bytes, and gives 0 after the last. */
size_t ce_bzip2_block_read(ce_bzip2_block *block, unsigned char *out, size_t room);
/* After the last byte: whether the content matches the block's checksum, which it gives too. */
bool ce_bzip2_block_check(const ce_bzip2_block *block, uint32_t *checksum);

/* Written out, so that compilers make one load of it. */
static inline uint64_t ce_load_big(const unsigned char *p)
{
    return (uint64_t)p[0] << 56 | (uint64_t)p[1] << 48 | (uint64_t)p[2] << 40 |
           (uint64_t)p[3] << 32 | (uint64_t)p[4] << 24 | (uint64_t)p[5] << 16 |
           (uint64_t)p[6] << 8 | p[7];
}

/* From 1 to 56 bits, at any bit position. */
static inline uint64_t ce_bits_at(const unsigned char *input, size_t position, int count)
{
    return ce_load_big(input + position / 8) << (position % 8) >> (64 - count);
}
