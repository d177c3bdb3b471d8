/* xz. Blocks that state their sizes, as threaded compressors write them, are decoded by the pool;
 * others, and those for which there is no memory, are decoded as they stream by. Blocks that
 * lie wholly inside a member that is not kept, as most of a static library does, are not decoded.
 */
#include "archive/codec/codec.h"

#include <lzma.h>
#include <stdlib.h>

enum { MAX_SLOTS = 32, LARGEST_BLOCK = 256 * 1024 * 1024 };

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
} slot;

typedef struct {
    enum { STREAM_START, BLOCK_START, HEADER_READ, IN_BLOCK, AT_END } place;
    lzma_stream_flags flags;
    lzma_index_hash *index;
    header head;
    lzma_stream stream;
    size_t stream_reserved;
    int64_t out_end;        /* of the blocks counted so far */
    slot *slots[MAX_SLOTS]; /* the first `busy` are under way, oldest first */
    size_t count, busy;
} xz_state;

static bool is_xz(const ce_reader *input)
{
    return ce_reader_starts_with(input,
                                 "\xFD"
                                 "7zXZ",
                                 6);
}

static void free_filters(header *head)
{
    for (size_t i = 0; i < LZMA_FILTERS_MAX; i++) {
        free(head->filters[i].options);
        head->filters[i].options = NULL;
    }
}

static void decode_slot(ce_task *task)
{
    slot *s = (slot *)task;
    s->good = lzma_block_decoder(&s->stream, &s->head.block) == LZMA_OK;
    s->stream.next_out = s->buffer;
    s->stream.avail_out = s->out_size;
    s->stream.next_in = s->buffer + s->out_size;
    s->stream.avail_in = s->in_size;
    s->good = s->good && lzma_code(&s->stream, LZMA_FINISH) == LZMA_STREAM_END;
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
    return xz->index && lzma_stream_header_decode(&xz->flags, bytes) == LZMA_OK
               ? NULL
               : ce_damaged(&ce_codec_xz);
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
    if (lzma_raw_decoder_memusage(xz->head.filters) > (uint64_t)17 << (CE_WINDOW_LIMIT_LOG - 4))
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

/* A slot that can take the block whose header was read, or NULL. */
static slot *find_slot(ce_decoder *decoder)
{
    xz_state *xz = decoder->state;
    const lzma_block *block = &xz->head.block;
    int threads = ce_thread_pool_threads(decoder->pool);
    if (xz->busy >= (size_t)CE_MIN(threads + 1, MAX_SLOTS) ||
        block->compressed_size > LARGEST_BLOCK || block->uncompressed_size > LARGEST_BLOCK)
        return NULL;
    if (xz->busy == xz->count)
        xz->slots[xz->count++] = ce_calloc(sizeof(slot));
    slot *s = xz->slots[xz->busy];
    s->in_size = (size_t)lzma_block_total_size(block) - block->header_size;
    s->out_size = (size_t)block->uncompressed_size;
    s->out_end = xz->out_end + (int64_t)s->out_size;
    if (s->out_end <= decoder->skip_until)
        return s;
    size_t size = s->in_size + s->out_size;
    if (threads == 1 || !reserve(decoder, &s->reserved,
                                 size + (size_t)lzma_raw_decoder_memusage(block->filters), true))
        return NULL;
    if (size > s->capacity) {
        s->capacity = size;
        s->buffer = ce_realloc(s->buffer, size);
    }
    return s;
}

static ce_error *submit_block(ce_decoder *decoder, slot *s)
{
    xz_state *xz = decoder->state;
    bool wanted = s->out_end > decoder->skip_until;
    CE_TRY(ce_reader_take(decoder->input, wanted ? s->buffer + s->out_size : NULL,
                          (int64_t)s->in_size));
    CE_TRY(count_block(xz));
    free_filters(&s->head);
    s->head = xz->head;
    s->head.block.filters = s->head.filters;
    memset(&xz->head, 0, sizeof xz->head);
    s->task.run = decode_slot;
    s->handed = 0;
    xz->busy++;
    if (wanted)
        ce_thread_pool_submit(decoder->pool, &s->task);
    return NULL;
}

/* Reads on until the slots are full or a block has to be streamed. */
static ce_error *read_ahead(ce_decoder *decoder)
{
    xz_state *xz = decoder->state;
    for (slot *s;;) {
        if (xz->place == STREAM_START)
            CE_TRY(read_stream_header(xz, decoder->input));
        else if (xz->place == BLOCK_START)
            CE_TRY(read_block_header(decoder));
        else if (xz->place == HEADER_READ && (s = find_slot(decoder)))
            CE_TRY(submit_block(decoder, s));
        else
            return NULL;
    }
}

static ce_error *hand_over(ce_decoder *decoder, unsigned char *out, size_t *size)
{
    xz_state *xz = decoder->state;
    slot *s = xz->slots[0];
    *size = CE_MIN(*size, s->out_size - s->handed);
    if (s->out_end <= decoder->skip_until) {
        ce_thread_pool_withdraw(decoder->pool, &s->task);
    } else {
        ce_thread_pool_await(decoder->pool, &s->task);
        if (!s->good)
            return ce_damaged(&ce_codec_xz);
        memcpy(out, s->buffer + s->handed, *size);
    }
    s->handed += *size;
    if (s->handed == s->out_size) {
        xz->busy--;
        memmove(xz->slots, xz->slots + 1, xz->busy * sizeof(slot *));
        xz->slots[xz->busy] = s;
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
        slot *s = xz->slots[i];
        ce_thread_pool_withdraw(decoder->pool, &s->task);
        lzma_end(&s->stream);
        free_filters(&s->head);
        free(s->buffer);
        free(s);
    }
    lzma_end(&xz->stream);
    lzma_index_hash_end(xz->index, NULL);
    free_filters(&xz->head);
}

const ce_codec ce_codec_xz = {"xz", is_xz, sizeof(xz_state), NULL, step, stop};
