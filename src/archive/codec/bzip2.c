/* bzip2. The stream is cut wherever a block's magic number appears, at any bit, and the pool
 * decodes the cuts. The number can also appear by chance inside a block, which then comes up
 * short and is joined to the next cut. */
#include "archive/codec/bzip2_block.h"
#include "archive/codec/codec.h"

#include <stdlib.h>

enum {
    MAX_SLOTS = 32,
    SLOT_MEMORY = CE_BZIP2_MEMORY + 1024 * 1024,
    LONGEST_BLOCK = 3 * 1024 * 1024, /* twenty bits for each symbol, and the tables */
    READ_SIZE = 64 * 1024,
    MAGIC_BITS = 48,
    STREAM_HEADER_BITS = 32,
    CRC_BITS = 32,
    LOOKAHEAD = 16,
};

typedef struct {
    unsigned char *bytes; /* followed by CE_BZIP2_PADDING */
    size_t size, capacity;
} span;

typedef struct {
    ce_task task;
    ce_bzip2_block *block;
    span cut;
    size_t start, position, end; /* bits */
    ce_bzip2_result result;
} slot;

typedef struct {
    /* A magic number covers five whole bytes, so one pair in every four bytes gives it away. */
    unsigned char may_start_magic[1 << 16];
    span pending;
    size_t start, scanned; /* the bit where the next cut starts; a byte count */
    bool drained, ended;
    uint32_t stream_crc;
    slot *slots[MAX_SLOTS]; /* the first `busy` are under way, oldest first */
    size_t count, busy;
} bzip2_state;

static bool is_stream_header(const unsigned char *bytes)
{
    return memcmp(bytes, "BZh", 3) == 0 && bytes[3] >= '1' && bytes[3] <= '9';
}

static bool is_bzip2(const ce_reader *input)
{
    uint64_t magic = input->left < 10 ? 0 : ce_big_endian(input->at + 4, 6);
    return (magic == CE_BZIP2_BLOCK_MAGIC || magic == CE_BZIP2_END_MAGIC) &&
           is_stream_header(input->at);
}

static void append(span *to, const unsigned char *bytes, size_t size)
{
    if (to->size + size + CE_BZIP2_PADDING > to->capacity) {
        to->capacity = to->size + size + CE_BZIP2_PADDING + READ_SIZE;
        to->bytes = ce_realloc(to->bytes, to->capacity);
    }
    if (size)
        memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
    memset(to->bytes + to->size, 0, CE_BZIP2_PADDING);
}

static ce_error *start(ce_decoder *decoder)
{
    bzip2_state *bz = decoder->state;
    for (int shift = 0; shift < 8; shift++)
        for (int pair = 0; pair < 4; pair++)
            bz->may_start_magic[CE_BZIP2_BLOCK_MAGIC >> (32 - shift - 8 * pair) & 0xFFFF] = 1;
    bz->start = STREAM_HEADER_BITS;
    append(&bz->pending, NULL, 0);
    return NULL;
}

/* The bit where the first magic number after `start` begins, or 0 if none is in hand. */
static size_t scan(bzip2_state *bz)
{
    const unsigned char *bytes = bz->pending.bytes;
    size_t limit = bz->pending.size + (bz->drained ? LOOKAHEAD : 0);
    for (size_t at = bz->scanned; at + LOOKAHEAD < limit; bz->scanned = at += 4) {
        if (!bz->may_start_magic[bytes[at] << 8 | bytes[at + 1]])
            continue;
        for (size_t bit = CE_MAX(at * 8, bz->start + 32) - 31; bit <= at * 8; bit++)
            if (ce_bits_at(bytes, bit, MAGIC_BITS) == CE_BZIP2_BLOCK_MAGIC)
                return bit;
    }
    return 0;
}

static ce_error *next_cut(ce_decoder *decoder, slot *s)
{
    bzip2_state *bz = decoder->state;
    size_t end = 0;
    while (!(end = scan(bz)) && !bz->drained && bz->pending.size < LONGEST_BLOCK) {
        CE_TRY(ce_reader_peek(decoder->input, 1));
        size_t size = CE_MIN(decoder->input->left, READ_SIZE);
        append(&bz->pending, decoder->input->at, size);
        ce_reader_drop(decoder->input, size);
        bz->drained = !size;
    }
    if (!end)
        end = (bz->drained ? bz->pending.size : bz->scanned) * 8;
    s->cut.size = 0;
    append(&s->cut, bz->pending.bytes, (end + 7) / 8);
    s->start = bz->start;
    s->end = end;
    bz->pending.size -= end / 8;
    memmove(bz->pending.bytes, bz->pending.bytes + end / 8, bz->pending.size + CE_BZIP2_PADDING);
    bz->start = end % 8;
    bz->scanned = 0;
    return NULL;
}

static bool has_more_cuts(const bzip2_state *bz)
{
    return !bz->drained || bz->pending.size;
}

static void decode_slot(ce_task *task)
{
    slot *s = (slot *)task;
    s->position = s->start;
    s->result = ce_bzip2_block_decode(s->block, s->cut.bytes, &s->position, s->end);
}

static ce_error *read_ahead(ce_decoder *decoder)
{
    bzip2_state *bz = decoder->state;
    size_t wanted = (size_t)CE_MIN(ce_thread_pool_threads(decoder->pool) + 2, MAX_SLOTS);
    while (has_more_cuts(bz) && bz->busy < wanted) {
        if (bz->busy == bz->count) {
            /* Joining a short block needs a second slot. */
            if (!ce_decoder_reserve(decoder, CE_MEMORY_GENERAL, SLOT_MEMORY, bz->count >= 2))
                break;
            slot *added = bz->slots[bz->count++] = ce_calloc(sizeof *added);
            *added = (slot){.task.run = decode_slot, .block = ce_bzip2_block_new()};
        }
        slot *s = bz->slots[bz->busy];
        CE_TRY(next_cut(decoder, s));
        bz->busy++;
        ce_thread_pool_submit(decoder->pool, &s->task);
    }
    return NULL;
}

static void retire(bzip2_state *bz, size_t index)
{
    slot *s = bz->slots[index];
    bz->busy--;
    memmove(bz->slots + index, bz->slots + index + 1, (bz->busy - index) * sizeof s);
    bz->slots[bz->busy] = s;
}

static ce_error *join_next_cut(ce_decoder *decoder)
{
    bzip2_state *bz = decoder->state;
    if (bz->busy < 2)
        return ce_cut_short();
    slot *s = bz->slots[0], *next = bz->slots[1];
    if (s->cut.size > LONGEST_BLOCK)
        return ce_damaged(&ce_codec_bzip2);
    ce_thread_pool_withdraw(decoder->pool, &next->task);
    s->cut.size = s->end / 8;
    s->end = s->cut.size * 8 + next->end;
    append(&s->cut, next->cut.bytes, next->cut.size);
    retire(bz, 1);
    decode_slot(&s->task);
    return NULL;
}

/* Between a block and the next cut there may be a stream's end, and the start of another. */
static ce_error *read_gap(bzip2_state *bz, const slot *s)
{
    const unsigned char *bytes = s->cut.bytes;
    for (size_t at = s->position; at < s->end; at += STREAM_HEADER_BITS) {
        if (at + MAGIC_BITS + CRC_BITS > s->end)
            return ce_cut_short();
        if (ce_bits_at(bytes, at, MAGIC_BITS) != CE_BZIP2_END_MAGIC ||
            ce_bits_at(bytes, at + MAGIC_BITS, CRC_BITS) != bz->stream_crc)
            return ce_damaged(&ce_codec_bzip2);
        bz->stream_crc = 0;
        at = (at + MAGIC_BITS + CRC_BITS + 7) / 8 * 8;
        bz->ended = !is_stream_header(bytes + at / 8);
        if (bz->ended)
            break;
    }
    return NULL;
}

static ce_error *step(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    bzip2_state *bz = decoder->state;
    size_t room = *size;
    *size = 0;
    CE_TRY(read_ahead(decoder));
    if (!bz->busy)
        return ce_cut_short();
    slot *s = bz->slots[0];
    ce_thread_pool_await(decoder->pool, &s->task);
    if (ce_bits_at(s->cut.bytes, s->start, MAGIC_BITS) != CE_BZIP2_END_MAGIC) {
        if (s->result == CE_BZIP2_SHORT)
            return join_next_cut(decoder);
        if (s->result == CE_BZIP2_GOOD && (*size = ce_bzip2_block_read(s->block, out, room)))
            return NULL;
        uint32_t crc = 0;
        if (s->result != CE_BZIP2_GOOD || !ce_bzip2_block_check(s->block, &crc))
            return ce_damaged(&ce_codec_bzip2);
        bz->stream_crc = (bz->stream_crc << 1 | bz->stream_crc >> 31) ^ crc;
    }
    CE_TRY(read_gap(bz, s));
    retire(bz, 0);
    *ended = bz->ended;
    return NULL;
}

static void stop(ce_decoder *decoder)
{
    bzip2_state *bz = decoder->state;
    for (size_t i = bz->count; i--;) {
        ce_thread_pool_withdraw(decoder->pool, &bz->slots[i]->task);
        free(bz->slots[i]->block);
        free(bz->slots[i]->cut.bytes);
        free(bz->slots[i]);
    }
    free(bz->pending.bytes);
}

const ce_codec ce_codec_bzip2 = {"bzip2", is_bzip2, sizeof(bzip2_state), start, step, stop};
