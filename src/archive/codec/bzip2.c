/* bzip2. The stream is cut wherever a block's magic number appears, at any bit, and the pool
 * decodes the cuts. The number can also appear by chance inside a block, which then comes up
 * short and is joined to the next cut. */
#include "archive/codec/bzip2_block.h"
#include "archive/codec/codec.h"

#include <stdlib.h>

enum {
    MAX_JOBS = 32,
    JOB_MEMORY = CE_BZIP2_MEMORY + 1024 * 1024,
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
} block_job;

typedef struct {
    /* A magic number covers five whole bytes, so one pair in every four bytes gives it away. */
    unsigned char may_start_magic[1 << 16];
    span pending;
    size_t start, scanned; /* the bit where the next cut starts; a byte count */
    bool drained, ended;
    uint32_t stream_crc;
    block_job *jobs[MAX_JOBS]; /* the first `busy` are under way, oldest first */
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

static ce_error *next_cut(ce_decoder *decoder, block_job *job)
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
    job->cut.size = 0;
    append(&job->cut, bz->pending.bytes, (end + 7) / 8);
    job->start = bz->start;
    job->end = end;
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

static void decode_block(ce_task *task)
{
    block_job *job = (block_job *)task;
    job->position = job->start;
    job->result = ce_bzip2_block_decode(job->block, job->cut.bytes, &job->position, job->end);
}

static ce_error *read_ahead(ce_decoder *decoder)
{
    bzip2_state *bz = decoder->state;
    size_t wanted = (size_t)CE_MIN(ce_thread_pool_threads(decoder->pool) + 2, MAX_JOBS);
    while (has_more_cuts(bz) && bz->busy < wanted) {
        if (bz->busy == bz->count) {
            /* Joining a short block needs a second job. */
            if (!ce_decoder_reserve(decoder, CE_MEMORY_GENERAL, JOB_MEMORY, bz->count >= 2))
                break;
            block_job *added = bz->jobs[bz->count++] = ce_calloc(sizeof *added);
            *added = (block_job){.task.run = decode_block, .block = ce_bzip2_block_new()};
        }
        block_job *job = bz->jobs[bz->busy];
        CE_TRY(next_cut(decoder, job));
        bz->busy++;
        ce_thread_pool_submit(decoder->pool, &job->task);
    }
    return NULL;
}

static void retire(bzip2_state *bz, size_t index)
{
    block_job *job = bz->jobs[index];
    bz->busy--;
    memmove(bz->jobs + index, bz->jobs + index + 1, (bz->busy - index) * sizeof job);
    bz->jobs[bz->busy] = job;
}

static ce_error *join_next_cut(ce_decoder *decoder)
{
    bzip2_state *bz = decoder->state;
    if (bz->busy < 2)
        return ce_cut_short();
    block_job *job = bz->jobs[0], *next = bz->jobs[1];
    if (job->cut.size > LONGEST_BLOCK)
        return ce_damaged(&ce_codec_bzip2);
    ce_thread_pool_withdraw(decoder->pool, &next->task);
    job->cut.size = job->end / 8;
    job->end = job->cut.size * 8 + next->end;
    append(&job->cut, next->cut.bytes, next->cut.size);
    retire(bz, 1);
    decode_block(&job->task);
    return NULL;
}

/* Between a block and the next cut there may be a stream's end, and the start of another. */
static ce_error *read_gap(bzip2_state *bz, const block_job *job)
{
    const unsigned char *bytes = job->cut.bytes;
    for (size_t at = job->position; at < job->end; at += STREAM_HEADER_BITS) {
        if (at + MAGIC_BITS + CRC_BITS > job->end)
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
    block_job *job = bz->jobs[0];
    ce_thread_pool_await(decoder->pool, &job->task);
    if (ce_bits_at(job->cut.bytes, job->start, MAGIC_BITS) != CE_BZIP2_END_MAGIC) {
        if (job->result == CE_BZIP2_SHORT)
            return join_next_cut(decoder);
        if (job->result != CE_BZIP2_GOOD)
            return ce_damaged(&ce_codec_bzip2);
        *size = ce_bzip2_block_read(job->block, out, room);
        if (*size)
            return NULL;
        uint32_t crc = 0;
        if (!ce_bzip2_block_check(job->block, &crc))
            return ce_damaged(&ce_codec_bzip2);
        bz->stream_crc = (bz->stream_crc << 1 | bz->stream_crc >> 31) ^ crc;
    }
    CE_TRY(read_gap(bz, job));
    retire(bz, 0);
    *ended = bz->ended;
    return NULL;
}

static void stop(ce_decoder *decoder)
{
    bzip2_state *bz = decoder->state;
    for (size_t i = bz->count; i--;) {
        ce_thread_pool_withdraw(decoder->pool, &bz->jobs[i]->task);
        free(bz->jobs[i]->block);
        free(bz->jobs[i]->cut.bytes);
        free(bz->jobs[i]);
    }
    free(bz->pending.bytes);
}

const ce_codec ce_codec_bzip2 = {.name = "bzip2",
                                 .matches = is_bzip2,
                                 .state_size = sizeof(bzip2_state),
                                 .start = start,
                                 .step = step,
                                 .stop = stop};
