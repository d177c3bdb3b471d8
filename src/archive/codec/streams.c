/* Codecs that a library decodes from start to end: zstd, LZ4 and base64. */
#include "archive/codec/codec.h"

#include <lz4frame.h>
#include <nettle/base64.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum { ZSTD_BUFFERS = 3 * 1024 * 1024, LZ4_BUFFERS = 9 * 1024 * 1024 };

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
    ZSTD_inBuffer from = {decoder->input->at, decoder->input->left, 0};
    ZSTD_outBuffer to = {out, *size, 0};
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

const ce_codec ce_codec_zstd = {"zstd",     is_zstd,   sizeof(zstd_state),
                                start_zstd, step_zstd, stop_zstd};

static bool is_lz4(const ce_reader *input)
{
    return ce_reader_starts_with(input, "\x04\x22\x4D\x18", 4);
}

static ce_error *start_lz4(ce_decoder *decoder)
{
    ce_decoder_reserve(decoder, CE_MEMORY_GENERAL, LZ4_BUFFERS, false);
    size_t result = LZ4F_createDecompressionContext(decoder->state, LZ4F_VERSION);
    return LZ4F_isError(result) ? ce_cannot_start(&ce_codec_lz4) : NULL;
}

static ce_error *step_lz4(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    CE_TRY(ce_reader_peek(decoder->input, 1));
    size_t used = decoder->input->left;
    size_t result =
        LZ4F_decompress(*(LZ4F_dctx **)decoder->state, out, size, decoder->input->at, &used, NULL);
    if (LZ4F_isError(result))
        return ce_damaged(&ce_codec_lz4);
    CE_TRY(ce_decoder_advance(decoder, used, *size));
    return result ? NULL : ce_decoder_continues(decoder, &ce_codec_lz4, ended);
}

static void stop_lz4(ce_decoder *decoder)
{
    LZ4F_freeDecompressionContext(*(LZ4F_dctx **)decoder->state);
}

const ce_codec ce_codec_lz4 = {"LZ4", is_lz4, sizeof(LZ4F_dctx *), start_lz4, step_lz4, stop_lz4};

/* Base64 has no magic number, but a tar header in it is a long run of its alphabet. */
static bool is_base64(const ce_reader *input)
{
    for (size_t i = 0; i < CE_MAGIC_SIZE; i++) {
        if (i == input->left)
            return false;
        char c = (char)input->at[i];
        if (!ce_is_alpha(c) && !ce_is_digit(c) && c != '+' && c != '/' && c != '\n')
            return false;
    }
    return true;
}

static ce_error *start_base64(ce_decoder *decoder)
{
    base64_decode_init(decoder->state);
    return NULL;
}

static ce_error *step_base64(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    CE_TRY(ce_reader_peek(decoder->input, 1));
    size_t used = CE_MIN(decoder->input->left, *size);
    *ended = !used;
    if (!base64_decode_update(decoder->state, size, out, used, (const char *)decoder->input->at))
        return ce_damaged(&ce_codec_base64);
    ce_reader_drop(decoder->input, used);
    return NULL;
}

const ce_codec ce_codec_base64 = {"base64",     is_base64,   sizeof(struct base64_decode_ctx),
                                  start_base64, step_base64, NULL};
