/* zstd, which its library decodes from start to end. */
#include "archive/codec/codec.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum { ZSTD_BUFFERS = 3 * 1024 * 1024 };

typedef struct {
    ZSTD_DCtx *context;
    bool in_frame;
    uint64_t window;
} zstd_state;

static bool is_zstd(const ce_reader *input)
{
    uint64_t magic = input->left < 4 ? 0 : ce_little_endian(input->at, 4);
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static ce_error *start_zstd(ce_decoder *decoder)
{
    zstd_state *state = decoder->state;
    state->context = ZSTD_createDCtx();
    if (!state->context)
        return ce_cannot_start(&ce_codec_zstd);
    ZSTD_DCtx_setParameter(state->context, ZSTD_d_windowLogMax, CE_WINDOW_LIMIT_LOG);
    return NULL;
}

static ce_error *reserve_window(ce_decoder *decoder)
{
    zstd_state *state = decoder->state;
    ZSTD_frameHeader header;
    CE_TRY(ce_reader_peek(decoder->input, ZSTD_FRAMEHEADERSIZE_MAX));
    if (ZSTD_getFrameHeader(&header, decoder->input->at, decoder->input->left) != 0)
        return ce_damaged(&ce_codec_zstd);
    uint64_t window = CE_MIN(header.windowSize, header.frameContentSize);
    if (window > (uint64_t)1 << CE_WINDOW_LIMIT_LOG)
        return ce_window_too_large(&ce_codec_zstd);
    if (window > state->window) {
        size_t more = (size_t)(window - state->window) + (state->window ? 0 : ZSTD_BUFFERS);
        ce_decoder_reserve(decoder, CE_MEMORY_GENERAL, more, false);
        state->window = window;
    }
    return NULL;
}

static ce_error *step_zstd(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    zstd_state *state = decoder->state;
    CE_TRY(state->in_frame ? ce_reader_peek(decoder->input, 1) : reserve_window(decoder));
    ZSTD_inBuffer from = {.src = decoder->input->at, .size = decoder->input->left, .pos = 0};
    ZSTD_outBuffer to = {.dst = out, .size = *size, .pos = 0};
    size_t result = ZSTD_decompressStream(state->context, &to, &from);
    if (ZSTD_isError(result))
        return ce_damaged(&ce_codec_zstd);
    *size = to.pos;
    state->in_frame = result != 0;
    CE_TRY(ce_decoder_advance(decoder, from.pos, to.pos));
    return state->in_frame ? NULL : ce_decoder_continues(decoder, &ce_codec_zstd, ended);
}

static void stop_zstd(ce_decoder *decoder)
{
    ZSTD_freeDCtx(((zstd_state *)decoder->state)->context);
}

const ce_codec ce_codec_zstd = {.name = "zstd",
                                .matches = is_zstd,
                                .state_size = sizeof(zstd_state),
                                .start = start_zstd,
                                .step = step_zstd,
                                .stop = stop_zstd};
