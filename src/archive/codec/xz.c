/* The xz container, around liblzma's block decoder. Unlike liblzma's own threaded reader, it does
 * not decode blocks that lie wholly inside an unwanted member, as most of a static library does.
 * docs/benchmarks.md compares the two.
 *
 * Blocks that state their sizes, as threaded compressors write them, are decoded by the pool.
 * Others, and those for which there is no memory, are decoded as they stream by. */
#include "archive/codec/codec.h"

#include <lzma.h>
#include <stdlib.h>

enum { MAX_JOBS = 32, LARGEST_BLOCK = 256 * 1024 * 1024 };
/* A decoder needs a little more memory than its dictionary. */
enum { LARGEST_DECODER = (1 << CE_WINDOW_LIMIT_LOG) / 16 * 17 };

typedef struct {
    lzma_block block; /* liblzma points to it while it decodes */
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
} header;

typedef struct {
    ce_task task;
    header head;
    lzma_stream stream;
    unsigned char *buffer; /* the block's output, then its input */
    size_t capacity, reserved, in_size, out_size, handed;
    int64_t out_end;
    bool good;
} block_job;

typedef struct {
    enum { STREAM_START, BLOCK_START, HEADER_READ, IN_BLOCK, AT_END } place;
    lzma_stream_flags flags;
    lzma_index_hash *index;
    header head;
    lzma_stream stream;
    size_t stream_reserved;
    int64_t out_end;           /* of the blocks counted so far */
    block_job *jobs[MAX_JOBS]; /* the first `busy` are under way, oldest first */
    size_t count, busy;
} xz_state;

static bool is_xz(const ce_reader *input)
{
    static const unsigned char magic[] = {0xFD, '7', 'z', 'X', 'Z', 0};
    return ce_reader_starts_with(input, magic, sizeof magic);
}

static void free_filters(header *head)
{
    for (size_t i = 0; i < LZMA_FILTERS_MAX; i++) {
        free(head->filters[i].options);
        head->filters[i].options = NULL;
    }
}

static void decode_block(ce_task *task)
{
    block_job *job = (block_job *)task;
    job->good = lzma_block_decoder(&job->stream, &job->head.block) == LZMA_OK;
    job->stream.next_out = job->buffer;
    job->stream.avail_out = job->out_size;
    job->stream.next_in = job->buffer + job->out_size;
    job->stream.avail_in = job->in_size;
    job->good = job->good && lzma_code(&job->stream, LZMA_FINISH) == LZMA_STREAM_END;
}

static ce_error *count_block(xz_state *xz)
{
    const lzma_block *block = &xz->head.block;
    xz->place = BLOCK_START;
    xz->out_end += (int64_t)block->uncompressed_size;
    lzma_ret result = lzma_index_hash_append(xz->index, lzma_block_unpadded_size(block),
                                             block->uncompressed_size);
    return result == LZMA_OK ? NULL : ce_damaged(&ce_codec_xz);
}

static ce_error *read_stream_header(xz_state *xz, ce_reader *input)
{
    uint8_t bytes[LZMA_STREAM_HEADER_SIZE];
    CE_TRY(ce_reader_take(input, bytes, sizeof bytes));
    xz->index = lzma_index_hash_init(xz->index, NULL);
    xz->place = BLOCK_START;
    if (!xz->index || lzma_stream_header_decode(&xz->flags, bytes) != LZMA_OK)
        return ce_damaged(&ce_codec_xz);
    return NULL;
}

static ce_error *read_stream_end(ce_decoder *decoder)
{
    xz_state *xz = decoder->state;
    ce_reader *input = decoder->input;
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK) {
        size_t used = 0;
        CE_TRY(ce_reader_peek(input, 1));
        if (!input->left)
            return ce_cut_short();
        result = lzma_index_hash_decode(xz->index, input->at, &used, input->left);
        ce_reader_drop(input, used);
    }
    uint8_t bytes[LZMA_STREAM_HEADER_SIZE];
    lzma_stream_flags footer;
    if (result != LZMA_STREAM_END)
        return ce_damaged(&ce_codec_xz);
    CE_TRY(ce_reader_take(input, bytes, sizeof bytes));
    if (lzma_stream_footer_decode(&footer, bytes) != LZMA_OK ||
        lzma_stream_flags_compare(&xz->flags, &footer) != LZMA_OK)
        return ce_damaged(&ce_codec_xz);
    CE_TRY(ce_reader_peek(input, 1));
    while (input->left && !input->at[0]) {
        ce_reader_drop(input, 1);
        CE_TRY(ce_reader_peek(input, 1));
    }
    bool ended = false;
    CE_TRY(ce_decoder_continues(decoder, &ce_codec_xz, &ended));
    xz->place = ended ? AT_END : STREAM_START;
    return NULL;
}

static ce_error *read_block_header(ce_decoder *decoder)
{
    xz_state *xz = decoder->state;
    uint8_t bytes[LZMA_BLOCK_HEADER_SIZE_MAX];
    CE_TRY(ce_reader_peek(decoder->input, 1));
    if (!decoder->input->left || !decoder->input->at[0])
        return read_stream_end(decoder);
    xz->head.block = (lzma_block){.header_size = lzma_block_header_size_decode(*decoder->input->at),
                                  .check = xz->flags.check,
                                  .filters = xz->head.filters};
    CE_TRY(ce_reader_take(decoder->input, bytes, xz->head.block.header_size));
    if (lzma_block_header_decode(&xz->head.block, NULL, bytes) != LZMA_OK)
        return ce_damaged(&ce_codec_xz);
    if (lzma_raw_decoder_memusage(xz->head.filters) > LARGEST_DECODER)
        return ce_window_too_large(&ce_codec_xz);
    xz->place = HEADER_READ;
    return NULL;
}

static bool reserve(ce_decoder *decoder, size_t *reserved, size_t wanted, bool optional)
{
    if (wanted > *reserved &&
        !ce_decoder_reserve(decoder, CE_MEMORY_XZ, wanted - *reserved, optional))
        return false;
    *reserved = CE_MAX(*reserved, wanted);
    return true;
}

/* A job that can take the block whose header was read, or NULL. */
static block_job *find_job(ce_decoder *decoder)
{
    xz_state *xz = decoder->state;
    const lzma_block *block = &xz->head.block;
    int threads = ce_thread_pool_threads(decoder->pool);
    if (xz->busy >= (size_t)CE_MIN(threads + 1, MAX_JOBS) ||
        block->compressed_size > LARGEST_BLOCK || block->uncompressed_size > LARGEST_BLOCK)
        return NULL;
    if (xz->busy == xz->count)
        xz->jobs[xz->count++] = ce_calloc(sizeof(block_job));
    block_job *job = xz->jobs[xz->busy];
    job->in_size = (size_t)lzma_block_total_size(block) - block->header_size;
    job->out_size = (size_t)block->uncompressed_size;
    job->out_end = xz->out_end + (int64_t)job->out_size;
    if (job->out_end <= decoder->skip_until)
        return job;
    size_t size = job->in_size + job->out_size;
    if (threads == 1 || !reserve(decoder, &job->reserved,
                                 size + (size_t)lzma_raw_decoder_memusage(block->filters), true))
        return NULL;
    if (size > job->capacity) {
        job->capacity = size;
        job->buffer = ce_realloc(job->buffer, size);
    }
    return job;
}

static ce_error *submit_block(ce_decoder *decoder, block_job *job)
{
    xz_state *xz = decoder->state;
    bool wanted = job->out_end > decoder->skip_until;
    CE_TRY(ce_reader_take(decoder->input, wanted ? job->buffer + job->out_size : NULL,
                          (int64_t)job->in_size));
    CE_TRY(count_block(xz));
    free_filters(&job->head);
    job->head = xz->head;
    job->head.block.filters = job->head.filters;
    memset(&xz->head, 0, sizeof xz->head);
    job->task.run = decode_block;
    job->handed = 0;
    xz->busy++;
    if (wanted)
        ce_thread_pool_submit(decoder->pool, &job->task);
    return NULL;
}

/* Reads on until every job is busy or a block has to be streamed. */
static ce_error *read_ahead(ce_decoder *decoder)
{
    xz_state *xz = decoder->state;
    for (block_job *job;;) {
        if (xz->place == STREAM_START)
            CE_TRY(read_stream_header(xz, decoder->input));
        else if (xz->place == BLOCK_START)
            CE_TRY(read_block_header(decoder));
        else if (xz->place == HEADER_READ && (job = find_job(decoder)))
            CE_TRY(submit_block(decoder, job));
        else
            return NULL;
    }
}

static ce_error *hand_over(ce_decoder *decoder, unsigned char *out, size_t *size)
{
    xz_state *xz = decoder->state;
    block_job *job = xz->jobs[0];
    *size = CE_MIN(*size, job->out_size - job->handed);
    if (job->out_end <= decoder->skip_until) {
        ce_thread_pool_withdraw(decoder->pool, &job->task);
    } else {
        ce_thread_pool_await(decoder->pool, &job->task);
        if (!job->good)
            return ce_damaged(&ce_codec_xz);
        memcpy(out, job->buffer + job->handed, *size);
    }
    job->handed += *size;
    if (job->handed == job->out_size) {
        xz->busy--;
        memmove(xz->jobs, xz->jobs + 1, xz->busy * sizeof(block_job *));
        xz->jobs[xz->busy] = job;
    }
    return NULL;
}

static ce_error *stream_block(ce_decoder *decoder, unsigned char *out, size_t *size)
{
    xz_state *xz = decoder->state;
    ce_reader *input = decoder->input;
    if (xz->place == HEADER_READ) {
        reserve(decoder, &xz->stream_reserved, (size_t)lzma_raw_decoder_memusage(xz->head.filters),
                false);
        if (lzma_block_decoder(&xz->stream, &xz->head.block) != LZMA_OK)
            return ce_damaged(&ce_codec_xz);
        free_filters(&xz->head);
        xz->place = IN_BLOCK;
    }
    CE_TRY(ce_reader_peek(input, 1));
    if (!input->left)
        return ce_cut_short();
    xz->stream.next_in = input->at;
    xz->stream.avail_in = input->left;
    xz->stream.next_out = out;
    xz->stream.avail_out = *size;
    lzma_ret result = lzma_code(&xz->stream, LZMA_RUN);
    *size -= xz->stream.avail_out;
    ce_reader_drop(input, input->left - xz->stream.avail_in);
    if (result == LZMA_STREAM_END)
        return count_block(xz);
    return result == LZMA_OK ? NULL : ce_damaged(&ce_codec_xz);
}

static ce_error *step(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    xz_state *xz = decoder->state;
    CE_TRY(read_ahead(decoder));
    if (xz->busy)
        return hand_over(decoder, out, size);
    if (xz->place != AT_END)
        return stream_block(decoder, out, size);
    *size = 0;
    *ended = true;
    return NULL;
}

static void stop(ce_decoder *decoder)
{
    xz_state *xz = decoder->state;
    for (size_t i = xz->count; i--;) {
        block_job *job = xz->jobs[i];
        ce_thread_pool_withdraw(decoder->pool, &job->task);
        lzma_end(&job->stream);
        free_filters(&job->head);
        free(job->buffer);
        free(job);
    }
    lzma_end(&xz->stream);
    lzma_index_hash_end(xz->index, NULL);
    free_filters(&xz->head);
}

const ce_codec ce_codec_xz = {
    .name = "xz", .matches = is_xz, .state_size = sizeof(xz_state), .step = step, .stop = stop};
