/* libFuzzer target: the decoders, against their libraries. The first two bytes choose how the rest
 * is read. */
#include "harness.h"

#include "archive/codec/bzip2_block.h"
#include "archive/codec/codec.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { MOST_OUTPUT = 2 * 1024 * 1024, MOST_MEMORY = 128 * 1024 * 1024 };
enum { THREADED = 1, AHEAD = 2, MENDED = 4, SKIPPING = 8, PACKED_HERE = 16 };

static unsigned char expected[MOST_OUTPUT];

/* Each library fills `expected` as far as it gets, and says whether ours must accept the input. */

static bool by_libbz2(fuzz_bytes in, size_t *size)
{
    bz_stream s = {.next_in = (char *)in.at,
                   .avail_in = (unsigned)in.size,
                   .next_out = (char *)expected,
                   .avail_out = MOST_OUTPUT};
    for (int result = BZ_STREAM_END; result == BZ_STREAM_END && s.avail_in;) {
        REQUIRE(BZ2_bzDecompressInit(&s, 0, 0) == BZ_OK);
        result = BZ2_bzDecompress(&s);
        BZ2_bzDecompressEnd(&s);
    }
    *size = MOST_OUTPUT - s.avail_out;
    /* libbz2 also takes randomised blocks, and tables with too many codes. */
    return false;
}

static bool by_liblzma(fuzz_bytes in, size_t *size)
{
    lzma_stream s = LZMA_STREAM_INIT;
    REQUIRE(lzma_stream_decoder(&s, MOST_MEMORY, LZMA_CONCATENATED) == LZMA_OK);
    s.next_in = in.at;
    s.avail_in = in.size;
    s.next_out = expected;
    s.avail_out = MOST_OUTPUT;
    bool good = lzma_code(&s, LZMA_FINISH) == LZMA_STREAM_END;
    *size = MOST_OUTPUT - s.avail_out;
    lzma_end(&s);
    return good;
}

static bool by_zlib(fuzz_bytes in, size_t *size)
{
    z_stream s = {.next_in = in.at,
                  .avail_in = (uInt)in.size,
                  .next_out = expected,
                  .avail_out = MOST_OUTPUT};
    REQUIRE(inflateInit2(&s, MAX_WBITS + 16) == Z_OK);
    int result = inflate(&s, Z_FINISH);
    while (result == Z_STREAM_END && s.avail_in && inflateReset(&s) == Z_OK)
        result = inflate(&s, Z_FINISH);
    *size = MOST_OUTPUT - s.avail_out;
    inflateEnd(&s);
    return result == Z_STREAM_END;
}

static bool by_libzstd(fuzz_bytes in, size_t *size)
{
    size_t result = ZSTD_decompress(expected, MOST_OUTPUT, in.at, in.size);
    *size = ZSTD_isError(result) ? 0 : result;
    /* In one call it takes any window, and formats from before zstd 1.0. */
    return false;
}

static void put_bits(unsigned char *bytes, size_t position, uint32_t number)
{
    for (int bit = 31; bit >= 0; bit--, position++) {
        unsigned mask = 0x80U >> position % 8;
        bytes[position / 8] = (bytes[position / 8] & ~mask) | (number >> bit & 1 ? mask : 0);
    }
}

/* Gives the first stream the checksums that our decoder finds. libbz2 writes a block before it
 * checks it, so a wrong result still shows. */
static void mend_bzip2(fuzz_bytes in)
{
    enum { MAGIC_BITS = 48, HEADER_BITS = 80, MOST_BLOCKS = 4 };
    static ce_bzip2_block *block;
    if (!block)
        block = ce_bzip2_block_new();
    uint32_t stream_crc = 0, crc = 0;
    size_t at = 32, end = in.size * 8;
    for (int i = 0; i < MOST_BLOCKS && at + HEADER_BITS <= end; i++) {
        size_t start = at;
        if (ce_bits_at(in.at, at, MAGIC_BITS) == CE_BZIP2_END_MAGIC)
            put_bits(in.at, at + MAGIC_BITS, stream_crc);
        if (ce_bzip2_block_decode(block, in.at, &at, end) != CE_BZIP2_GOOD)
            return;
        while (ce_bzip2_block_read(block, expected, MOST_OUTPUT))
            continue;
        ce_bzip2_block_check(block, &crc);
        put_bits(in.at, start + MAGIC_BITS, crc);
        stream_crc = (stream_crc << 1 | stream_crc >> 31) ^ crc;
    }
}

/* Mends the headers of the stream and of each block that can be found without decoding. */
static void mend_xz(fuzz_bytes in)
{
    if (in.size < LZMA_STREAM_HEADER_SIZE)
        return;
    fuzz_put_little_endian(in.at + 8, 4, lzma_crc32(in.at + 6, 2, 0));
    for (uint64_t at = LZMA_STREAM_HEADER_SIZE; at < in.size && in.at[at];) {
        unsigned char *header = in.at + at;
        size_t size = lzma_block_header_size_decode(*header), position = 2;
        lzma_vli packed = 0;
        if (at + size > in.size)
            return;
        fuzz_put_little_endian(header + size - 4, 4, lzma_crc32(header, size - 4, 0));
        bool states_size = (header[1] & 0x40) != 0;
        if (!states_size || lzma_vli_decode(&packed, NULL, header, &position, size) != LZMA_OK)
            return;
        at += size + (packed + 3) / 4 * 4 + lzma_check_size((lzma_check)(in.at[7] & 15));
    }
}

static const struct {
    const ce_codec *codec;
    bool (*library)(fuzz_bytes in, size_t *size);
    void (*mend)(fuzz_bytes in);
} codecs[] = {
    {.codec = &ce_codec_bzip2, .library = by_libbz2, .mend = mend_bzip2},
    {.codec = &ce_codec_xz, .library = by_liblzma, .mend = mend_xz},
    {.codec = &ce_codec_gzip, .library = by_zlib},
    {.codec = &ce_codec_zstd, .library = by_libzstd},
};

typedef struct {
    ce_reader reader;
    fuzz_bytes rest;
    size_t piece_size;
    unsigned char *piece; /* a block of its own, so that the sanitizer sees its end */
} pieces;

static ce_error *next_piece(ce_reader *reader)
{
    pieces *from = (pieces *)reader;
    reader->left = CE_MIN(from->piece_size, from->rest.size);
    reader->at = from->piece = ce_realloc(from->piece, reader->left);
    memcpy(from->piece, from->rest.at, reader->left);
    from->rest.at += reader->left;
    from->rest.size -= reader->left;
    return NULL;
}

static void free_piece(ce_reader *reader)
{
    free(((pieces *)reader)->piece);
}

static ce_reader *read_in_pieces(fuzz_bytes in, size_t piece_size)
{
    pieces *from = ce_calloc(sizeof *from);
    *from = (pieces){.reader = {.fill = next_piece, .release = free_piece},
                     .rest = in,
                     .piece_size = piece_size};
    return &from->reader;
}

static void compare(const ce_codec *codec, ce_reader *input, unsigned options, size_t size,
                    bool must_accept)
{
    static ce_thread_pool *pools[2];
    if (!pools[options & THREADED])
        pools[options & THREADED] = ce_thread_pool_new(options & THREADED ? 3 : 1);
    ce_reader *output = NULL;
    REQUIRE(ce_ok(ce_codec_open(codec, input, pools[options & THREADED],
                                options & AHEAD ? CE_DECODE_AHEAD : 0, &output)));
    size_t done = 0, skipped = options & SKIPPING ? size / 2 : 0;
    bool same = true;
    ce_error *err = NULL;
    output->skip(output, (int64_t)skipped);
    while (done <= MOST_OUTPUT && !(err = ce_reader_peek(output, 1)) && output->left) {
        size_t from = CE_MAX(done, skipped), to = CE_MIN(done + output->left, size);
        same &= from >= to || memcmp(output->at + (from - done), expected + from, to - from) == 0;
        done += output->left;
        ce_reader_drop(output, output->left);
    }
    ce_reader_close(output);
    REQUIRE(!err || err->code == CE_BAD_ARCHIVE);
    REQUIRE(err || done > MOST_OUTPUT || same);
    REQUIRE(!must_accept || (!err && done == size));
    ce_error_free(err);
}

/* A byte below 16 repeats what came before, so that a short recipe fills several blocks. */
static size_t follow_recipe(fuzz_bytes recipe)
{
    enum { LONGEST = 120000 };
    size_t size = 0;
    for (size_t i = 0; i < recipe.size && size < LONGEST; i++) {
        size_t count = recipe.at[i] < 16 && size ? (size_t)1 << recipe.at[i] : 0;
        size_t back = count ? 1 + (size_t)recipe.at[i + 1] * recipe.at[i + 1] % size : 0;
        for (; count; count--, size++)
            expected[size] = expected[size - back];
        expected[size++] = recipe.at[i];
    }
    return size;
}

static void round_trip_bzip2(ce_arena *arena, fuzz_bytes recipe, unsigned options, size_t piece)
{
    size_t size = follow_recipe(recipe);
    unsigned room = (unsigned)size * 2 + 1000;
    unsigned char *packed = ce_alloc(arena, room);
    REQUIRE(BZ2_bzBuffToBuffCompress((char *)packed, &room, (char *)expected, (unsigned)size, 1, 0,
                                     1) == BZ_OK);
    ce_reader *input = read_in_pieces((fuzz_bytes){.at = packed, .size = room}, piece);
    compare(&ce_codec_bzip2, input, options, size, true);
    ce_reader_close(input);
}

static void decode(fuzz_bytes in, unsigned options, size_t piece)
{
    const ce_codec *codec = NULL;
    ce_reader *input = read_in_pieces(in, piece);
    REQUIRE(ce_ok(ce_codec_detect(input, &codec)));
    ce_reader_close(input);
    for (size_t i = 0; i < CE_COUNT(codecs); i++) {
        if (codecs[i].codec != codec)
            continue;
        if (codecs[i].mend && options & MENDED)
            codecs[i].mend(in);
        size_t size = 0;
        bool must_accept = codecs[i].library(in, &size);
        input = read_in_pieces(in, piece);
        REQUIRE(ce_ok(ce_reader_peek(input, CE_MAGIC_SIZE)));
        compare(codec, input, options, size, must_accept);
        ce_reader_close(input);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool prepared;
    if (!prepared)
        ce_deflate_prepare();
    prepared = true;
    if (size < 2)
        return 0;
    ce_arena *arena = ce_arena_new();
    fuzz_bytes in = {.at = ce_alloc(arena, size - 2 + CE_BZIP2_PADDING), .size = size - 2};
    memcpy(in.at, data + 2, in.size);
    size_t piece = 1 + (size_t)data[1] * data[1];
    if (data[0] & PACKED_HERE)
        round_trip_bzip2(arena, in, data[0], piece);
    else
        decode(in, data[0], piece);
    ce_arena_free(arena);
    return 0;
}
