/* gzip and zip's deflate, by ISA-L where the build and the system have it, and else by zlib. */
#include "archive/codec/codec.h"
#include "platform/cpu.h"
#include "platform/os.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef CE_HAVE_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#endif

typedef struct inflater inflater;

typedef struct {
    bool (*start)(inflater *state, bool gzip); /* again for each further stream */
    /* Sets `*used` and `*size` to what it read and wrote. False when the data is damaged. */
    bool (*run)(inflater *state, const unsigned char *in, size_t *used, unsigned char *out,
                size_t *size, bool *ended);
    uint32_t (*crc)(uint32_t crc, const unsigned char *bytes, size_t size);
} engine;

struct inflater {
    z_stream zlib;
#ifdef CE_HAVE_ISAL
    struct inflate_state isal;
#endif
};

static bool start_zlib(inflater *state, bool gzip)
{
    enum { GZIP_WRAPPER = 16 };
    inflateEnd(&state->zlib);
    return inflateInit2(&state->zlib, gzip ? MAX_WBITS + GZIP_WRAPPER : -MAX_WBITS) == Z_OK;
}

static bool run_zlib(inflater *state, const unsigned char *in, size_t *used, unsigned char *out,
                     size_t *size, bool *ended)
{
    z_stream *stream = &state->zlib;
    stream->next_in = in;
    stream->avail_in = (uInt)*used;
    stream->next_out = out;
    stream->avail_out = (uInt)*size;
    int result = inflate(stream, Z_NO_FLUSH);
    *used -= stream->avail_in;
    *size -= stream->avail_out;
    *ended = result == Z_STREAM_END;
    return *ended || result == Z_OK || result == Z_BUF_ERROR;
}

static uint32_t crc_zlib(uint32_t crc, const unsigned char *bytes, size_t size)
{
    return (uint32_t)crc32(crc, bytes, (uInt)size);
}

static const engine zlib_engine = {.start = start_zlib, .run = run_zlib, .crc = crc_zlib};
static const engine *best = &zlib_engine;

#ifdef CE_HAVE_ISAL
static void (*isal_start)(struct inflate_state *);
static int (*isal_run)(struct inflate_state *);
static uint32_t (*isal_crc)(uint32_t, const unsigned char *, uint64_t);

static bool start_isal(inflater *state, bool gzip)
{
    isal_start(&state->isal);
    state->isal.crc_flag = gzip ? ISAL_GZIP : ISAL_DEFLATE;
    return true;
}

static bool run_isal(inflater *state, const unsigned char *in, size_t *used, unsigned char *out,
                     size_t *size, bool *ended)
{
    struct inflate_state *stream = &state->isal;
    stream->next_in = (uint8_t *)in;
    stream->avail_in = (uint32_t)*used;
    stream->next_out = out;
    stream->avail_out = (uint32_t)*size;
    int result = isal_run(stream);
    ce_cpu_clear_wide_registers();
    *used -= stream->avail_in;
    *size -= stream->avail_out;
    *ended = stream->block_state == ISAL_BLOCK_FINISH;
    return result == ISAL_DECOMP_OK;
}

static uint32_t crc_isal(uint32_t crc, const unsigned char *bytes, size_t size)
{
    crc = isal_crc(crc, bytes, size);
    ce_cpu_clear_wide_registers();
    return crc;
}

static const engine isal_engine = {.start = start_isal, .run = run_isal, .crc = crc_isal};
#endif

void ce_deflate_prepare(void)
{
#if defined(CE_LOAD_ISAL)
    ce_library *library = NULL;
    if (ce_ok(ce_os_load_library(&library, CE_LOAD_ISAL, false))) {
        isal_start = (void (*)(struct inflate_state *))ce_os_symbol(library, "isal_inflate_init");
        isal_run = (int (*)(struct inflate_state *))ce_os_symbol(library, "isal_inflate");
        isal_crc = (uint32_t(*)(uint32_t, const unsigned char *, uint64_t))ce_os_symbol(
            library, "crc32_gzip_refl");
    }
    best = isal_start && isal_run && isal_crc ? &isal_engine : &zlib_engine;
#elif defined(CE_HAVE_ISAL)
    isal_start = isal_inflate_init;
    isal_run = isal_inflate;
    isal_crc = crc32_gzip_refl;
    best = &isal_engine;
#endif
}

uint32_t ce_crc32(uint32_t crc, const unsigned char *bytes, size_t size)
{
    return best->crc(crc, bytes, size);
}

static bool is_gzip(const ce_reader *input)
{
    return ce_reader_starts_with(input, "\x1F\x8B\x08", 3);
}

static ce_error *start(ce_decoder *decoder, bool gzip)
{
    inflater *state = decoder->state;
    return best->start(state, gzip) ? NULL : ce_cannot_start(&ce_codec_deflate);
}

static ce_error *start_gzip(ce_decoder *decoder)
{
    return start(decoder, true);
}

static ce_error *start_deflate(ce_decoder *decoder)
{
    return start(decoder, false);
}

static ce_error *step_deflate(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    inflater *state = decoder->state;
    CE_TRY(ce_reader_peek(decoder->input, 1));
    size_t used = decoder->input->left;
    if (!best->run(state, decoder->input->at, &used, out, size, ended))
        return ce_damaged(&ce_codec_deflate);
    return ce_decoder_advance(decoder, used, *size + *ended);
}

static ce_error *step_gzip(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    CE_TRY(step_deflate(decoder, out, size, ended));
    if (!*ended)
        return NULL;
    CE_TRY(start_gzip(decoder));
    return ce_decoder_continues(decoder, &ce_codec_gzip, ended);
}

static void stop(ce_decoder *decoder)
{
    inflateEnd(&((inflater *)decoder->state)->zlib);
}

const ce_codec ce_codec_gzip = {.name = "gzip",
                                .matches = is_gzip,
                                .state_size = sizeof(inflater),
                                .start = start_gzip,
                                .step = step_gzip,
                                .stop = stop};
const ce_codec ce_codec_deflate = {.name = "deflate",
                                   .state_size = sizeof(inflater),
                                   .start = start_deflate,
                                   .step = step_deflate,
                                   .stop = stop};
