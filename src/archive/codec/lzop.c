/* lzop's container and LZO1X, which makeself allows. liblzo2's licence rules out linking it. */
#include "archive/codec/codec.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    LARGEST_BLOCK = 4 * 1024 * 1024,
    ADLER_OF_OUTPUT = 0x1,
    ADLER_OF_INPUT = 0x2,
    HAS_EXTRA_FIELD = 0x40,
    CRC_OF_OUTPUT = 0x100,
    CRC_OF_INPUT = 0x200,
    HAS_FILTER = 0x800,
};

typedef struct {
    uint32_t flags;
    unsigned char *buffer; /* a block's output, then its input */
    size_t size, handed;
} lzop_state;

typedef struct {
    const unsigned char *in, *in_end;
    unsigned char *start, *out, *out_end;
    bool damaged;
} lzo;

static size_t next_byte(lzo *z)
{
    z->damaged |= z->in == z->in_end;
    return z->damaged ? 1 : *z->in++;
}

/* A length field of zero goes on in the following bytes. */
static size_t length_of(lzo *z, size_t code, size_t mask)
{
    if (code & mask)
        return code & mask;
    size_t length = mask, byte = 0;
    while (!(byte = next_byte(z)))
        length += 255;
    return length + byte;
}

static void copy_literals(lzo *z, size_t count)
{
    z->damaged |= count > (size_t)(z->in_end - z->in) || count > (size_t)(z->out_end - z->out);
    if (z->damaged)
        return;
    memcpy(z->out, z->in, count);
    z->in += count;
    z->out += count;
}

static void copy_match(lzo *z, size_t distance, size_t count)
{
    z->damaged |= distance > (size_t)(z->out - z->start) || count > (size_t)(z->out_end - z->out);
    for (; !z->damaged && count; count--, z->out++)
        *z->out = *(z->out - distance);
}

static bool decode_block(lzo *z)
{
    size_t literals = 0; /* how many the last instruction copied, which gives short codes meaning */
    if (z->in<z->in_end && * z->in> 17)
        copy_literals(z, literals = next_byte(z) - 17);
    while (!z->damaged) {
        size_t code = next_byte(z), distance = 0, count = 0;
        if (code < 16 && !literals) {
            copy_literals(z, literals = length_of(z, code, 15) + 3);
            continue;
        }
        if (code < 16) {
            distance = (next_byte(z) << 2) + (code >> 2) + (literals < 4 ? 1 : 2049);
            count = literals < 4 ? 2 : 3;
        } else if (code >= 64) {
            distance = (next_byte(z) << 3) + (code >> 2 & 7) + 1;
            count = (code >> 5) + 1;
        } else {
            bool distant = code < 32;
            count = length_of(z, code, distant ? 7 : 31) + 2;
            distance = distant ? 16384 + ((code & 8) << 11) : 1;
            code = next_byte(z);
            distance += (next_byte(z) << 6) + (code >> 2);
            if (distant && distance == 16384)
                return !z->damaged && z->out == z->out_end;
        }
        copy_match(z, distance, count);
        copy_literals(z, literals = code & 3);
    }
    return false;
}

static bool is_lzop(const ce_reader *input)
{
    return ce_reader_starts_with(input, "\x89LZO\0\r\n\x1A\n", 9);
}

static ce_error *take_number(ce_reader *input, uint32_t *number)
{
    unsigned char bytes[4] = {0};
    ce_error *err = ce_reader_take(input, bytes, sizeof bytes);
    *number = (uint32_t)ce_big_endian(bytes, 4);
    return err;
}

static ce_error *start(ce_decoder *decoder)
{
    enum { FLAGS_AT = 17, NAME_LENGTH_AT = 33, CHECKSUM_SIZE = 4 };
    lzop_state *state = decoder->state;
    unsigned char header[NAME_LENGTH_AT + 1];
    CE_TRY(ce_reader_take(decoder->input, header, sizeof header));
    state->flags = (uint32_t)ce_big_endian(header + FLAGS_AT, 4);
    if (state->flags & (HAS_EXTRA_FIELD | HAS_FILTER))
        return ce_fail(CE_BAD_ARCHIVE, "its lzop data uses a filter, which cudaenv cannot undo");
    return ce_reader_take(decoder->input, NULL, header[NAME_LENGTH_AT] + CHECKSUM_SIZE);
}

static ce_error *read_block(lzop_state *state, ce_reader *input, uint32_t size)
{
    uint32_t stored = 0, adler = 0, crc = 0, flags = state->flags;
    CE_TRY(take_number(input, &stored));
    if (size > LARGEST_BLOCK || stored > size)
        return ce_damaged(&ce_codec_lzop);
    CE_TRY(flags & ADLER_OF_OUTPUT ? take_number(input, &adler) : NULL);
    CE_TRY(flags & CRC_OF_OUTPUT ? take_number(input, &crc) : NULL);
    int unused = stored < size ? !!(flags & ADLER_OF_INPUT) + !!(flags & CRC_OF_INPUT) : 0;
    CE_TRY(ce_reader_take(input, NULL, 4 * unused));
    unsigned char *out = state->buffer = ce_realloc(state->buffer, (size_t)size * 2);
    unsigned char *in = stored < size ? out + size : out;
    CE_TRY(ce_reader_take(input, in, stored));
    if ((in != out && !decode_block(&(lzo){in, in + stored, out, out, out + size, false})) ||
        (flags & ADLER_OF_OUTPUT && adler != adler32(1, out, size)) ||
        (flags & CRC_OF_OUTPUT && crc != crc32(0, out, size)))
        return ce_damaged(&ce_codec_lzop);
    state->size = size;
    state->handed = 0;
    return NULL;
}

static ce_error *step(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    lzop_state *state = decoder->state;
    if (state->handed == state->size) {
        uint32_t next = 0;
        CE_TRY(take_number(decoder->input, &next));
        *ended = !next;
        CE_TRY(next ? read_block(state, decoder->input, next) : NULL);
    }
    *size = CE_MIN(*size, state->size - state->handed);
    if (*size)
        memcpy(out, state->buffer + state->handed, *size);
    state->handed += *size;
    return NULL;
}

static void stop(ce_decoder *decoder)
{
    free(((lzop_state *)decoder->state)->buffer);
}

const ce_codec ce_codec_lzop = {"lzop", is_lzop, sizeof(lzop_state), start, step, stop};
