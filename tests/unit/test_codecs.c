/* The decoders that split their input, against their libraries' encoders. */
#include "unit.h"

#include "archive/codec/codec.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>

typedef struct {
    unsigned char *at;
    size_t size;
} bytes;

typedef struct {
    ce_reader reader;
    bytes rest;
    size_t piece;
} memory_reader;

static ce_error *fill_from_memory(ce_reader *reader)
{
    memory_reader *from = (memory_reader *)reader;
    reader->at = from->rest.at;
    reader->left = CE_MIN(from->piece, from->rest.size);
    from->rest =
        (bytes){.at = from->rest.at + reader->left, .size = from->rest.size - reader->left};
    return NULL;
}

/* Gives the error, or else sets `*same`. */
static ce_error *decode(const ce_codec *codec, bytes packed, size_t piece, int threads,
                        bytes expected, bool *same)
{
    memory_reader *input = ce_calloc(sizeof *input);
    *input = (memory_reader){.reader.fill = fill_from_memory, .rest = packed, .piece = piece};
    ce_thread_pool *pool = ce_thread_pool_new(threads);
    ce_reader *output = NULL;
    size_t done = 0;
    *same = true;
    ce_error *err = ce_reader_peek(&input->reader, CE_MAGIC_SIZE);
    if (!err)
        err = ce_codec_open(codec, &input->reader, pool, CE_DECODE_AHEAD, &output);
    while (!err && !(err = ce_reader_peek(output, 1)) && output->left) {
        *same = *same && output->left <= expected.size - done &&
                memcmp(output->at, expected.at + done, output->left) == 0;
        done += output->left;
        ce_reader_drop(output, output->left);
    }
    *same &= done == expected.size;
    ce_reader_close(output);
    ce_reader_close(&input->reader);
    ce_thread_pool_free(pool);
    return err;
}

static void assert_decodes(const ce_codec *codec, bytes packed, size_t piece, int threads,
                           bytes expected)
{
    bool same = false;
    assert_ok(decode(codec, packed, piece, threads, expected, &same));
    assert_true(same);
}

static bytes room(ce_arena *arena, size_t size)
{
    return (bytes){.at = ce_alloc(arena, size + 1), .size = size};
}

static bytes joined(ce_arena *arena, bytes a, bytes b)
{
    bytes both = room(arena, a.size + b.size);
    memcpy(both.at, a.at, a.size);
    memcpy(both.at + a.size, b.at, b.size);
    return both;
}

/* Noise over an alphabet of random size, runs around the lengths that bzip2 treats specially, and
 * repeats. */
static bytes sample(ce_arena *arena, uint64_t *seed, size_t size)
{
    bytes plain = room(arena, size);
    uint32_t alphabet = 1U << unit_random(seed, 9), longest = 2U << unit_random(seed, 10);
    for (size_t at = 0; at < size;) {
        uint32_t kind = unit_random(seed, 3), back = 1 + unit_random(seed, 50);
        size_t end = at + 1 + unit_random(seed, longest);
        for (size_t start = at; at < CE_MIN(end, size); at++)
            if (kind == 0 && at > start)
                plain.at[at] = plain.at[start];
            else if (kind == 1 && at >= back)
                plain.at[at] = plain.at[at - back];
            else
                plain.at[at] = (unsigned char)unit_random(seed, alphabet);
    }
    return plain;
}

static bytes bzip2(ce_arena *arena, bytes plain, int level)
{
    bytes packed = room(arena, plain.size + plain.size / 50 + 1000);
    unsigned size = (unsigned)packed.size;
    assert_int_equal(BZ2_bzBuffToBuffCompress((char *)packed.at, &size, (char *)plain.at,
                                              (unsigned)plain.size, level, 0, 0),
                     BZ_OK);
    return (bytes){.at = packed.at, .size = size};
}

static bytes xz(ce_arena *arena, bytes plain, uint64_t block_size)
{
    bytes packed = room(arena, plain.size * 2 + 1000);
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_mt options = {.threads = 1, .block_size = block_size, .check = LZMA_CHECK_CRC64};
    assert_int_equal(block_size ? lzma_stream_encoder_mt(&stream, &options)
                                : lzma_easy_encoder(&stream, 0, LZMA_CHECK_CRC32),
                     LZMA_OK);
    stream.next_in = plain.at;
    stream.avail_in = plain.size;
    stream.next_out = packed.at;
    stream.avail_out = packed.size;
    assert_int_equal(lzma_code(&stream, LZMA_FINISH), LZMA_STREAM_END);
    packed.size -= stream.avail_out;
    lzma_end(&stream);
    return packed;
}

static bytes gzip(ce_arena *arena, bytes plain)
{
    bytes packed = room(arena, plain.size * 2 + 1000);
    z_stream stream = {.next_in = plain.at,
                       .avail_in = (uInt)plain.size,
                       .next_out = packed.at,
                       .avail_out = (uInt)packed.size};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size -= stream.avail_out;
    deflateEnd(&stream);
    return packed;
}

static void bzip2_round_trips(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 120; i++) {
        bytes plain = sample(*state, &seed, i < 12 ? (size_t)i : unit_random(&seed, 1U << i % 19));
        assert_decodes(&ce_codec_bzip2, bzip2(*state, plain, 1), 1 + unit_random(&seed, 70000),
                       1 + i % 3, plain);
    }
}

static void bzip2_takes_full_blocks_and_long_runs(void **state)
{
    uint64_t seed = 2;
    bytes noise = room(*state, 950000), zeros = room(*state, 9000000), period = room(*state, 70000);
    for (size_t i = 0; i < noise.size; i++)
        noise.at[i] = (unsigned char)unit_random(&seed, 256);
    for (size_t i = 0; i < period.size; i++)
        period.at[i] = (unsigned char)(i % 7);
    bytes all[] = {noise, zeros, period};
    for (size_t i = 0; i < CE_COUNT(all); i++)
        assert_decodes(&ce_codec_bzip2, bzip2(*state, all[i], 9), 1 << 16, 2, all[i]);
}

/* A block lists the bytes that it uses as a bit map, and these bytes spell the magic number. */
static void bzip2_is_not_misled_by_a_magic_number_inside_a_block(void **state)
{
    const uint64_t magic = 0x314159265359;
    uint64_t seed = 3;
    bytes plain = room(*state, 350000);
    for (size_t i = 0; i < plain.size;) {
        uint32_t byte = unit_random(&seed, 48);
        if (magic >> (47 - byte) & 1 && (!i || plain.at[i - 1] != byte))
            plain.at[i++] = (unsigned char)byte;
    }
    bytes packed = bzip2(*state, plain, 1);
    assert_int_equal(ce_big_endian(packed.at + 19, 7) << 9 >> 16, magic);
    for (int threads = 1; threads <= 3; threads++)
        assert_decodes(&ce_codec_bzip2, packed, 4096, threads, plain);
}

static void streams_follow_one_another_and_padding_is_ignored(void **state)
{
    uint64_t seed = 4;
    ce_arena *arena = *state;
    bytes a = sample(arena, &seed, 150000), b = sample(arena, &seed, 900), none = room(arena, 0);
    const struct {
        const ce_codec *codec;
        bytes parts[4];
    } cases[] = {
        {.codec = &ce_codec_bzip2,
         .parts = {bzip2(arena, none, 1), bzip2(arena, a, 1), bzip2(arena, none, 5),
                   bzip2(arena, b, 9)}},
        {.codec = &ce_codec_xz,
         .parts = {xz(arena, none, 0), xz(arena, a, 20000), room(arena, 8), xz(arena, b, 0)}},
        {.codec = &ce_codec_gzip,
         .parts = {gzip(arena, none), gzip(arena, a), gzip(arena, none), gzip(arena, b)}},
    };
    for (size_t i = 0; i < CE_COUNT(cases); i++) {
        bytes packed = none;
        for (size_t part = 0; part < 4; part++)
            packed = joined(arena, packed, cases[i].parts[part]);
        for (size_t piece = 1; piece < 100000; piece *= 37)
            assert_decodes(cases[i].codec, joined(arena, packed, room(arena, piece % 2 * 100)),
                           piece, 3, joined(arena, a, b));
    }
}

/* CUDAENV_FUZZ_ROUNDS asks for a longer run. */
static void damage_is_reported_or_harmless(void **state)
{
    int64_t rounds = 6;
    ce_parse_count(getenv("CUDAENV_FUZZ_ROUNDS"), &rounds);
    uint64_t seed = 5;
    for (int64_t round = 0; round < rounds; round++) {
        ce_arena *arena = ce_arena_new();
        bytes plain = sample(arena, &seed, 1 + unit_random(&seed, round % 3 ? 3000 : 130000));
        const ce_codec *codecs[] = {&ce_codec_bzip2, &ce_codec_bzip2, &ce_codec_xz, &ce_codec_gzip};
        bytes small = bzip2(arena, plain, 1);
        bytes all[] = {small, small, xz(arena, plain, 20000), gzip(arena, plain)};
        for (int i = 0; i < 120; i++) {
            bytes packed = joined(arena, all[i % 4], room(arena, 0));
            uint32_t at = unit_random(&seed, (uint32_t)CE_MIN(packed.size, i % 4 ? 1U << 30 : 90));
            bool cut = i % 5 == 0, same = false;
            if (cut)
                packed.size = at;
            else
                packed.at[at] ^= (unsigned char)(1U << unit_random(&seed, 8));
            ce_error *err = decode(codecs[i % 4], packed, 5000, 1 + i / 4 % 2, plain, &same);
            if (err || cut)
                assert_fails(err, CE_BAD_ARCHIVE);
            else
                assert_true(same);
        }
        ce_arena_free(arena);
    }
    (void)state;
}

static void crc32_matches_the_published_value(void **state)
{
    (void)state;
    const unsigned char digits[] = "123456789";
    assert_int_equal(ce_crc32(ce_crc32(0, digits, 4), digits + 4, 5), 0xCBF43926);
}

static void the_faster_inflater_agrees(void **state)
{
    ce_deflate_prepare();
    crc32_matches_the_published_value(state);
    streams_follow_one_another_and_padding_is_ignored(state);
    damage_is_reported_or_harmless(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(bzip2_round_trips),
        UNIT(bzip2_takes_full_blocks_and_long_runs),
        UNIT(bzip2_is_not_misled_by_a_magic_number_inside_a_block),
        UNIT(streams_follow_one_another_and_padding_is_ignored),
        UNIT(damage_is_reported_or_harmless),
        UNIT(crc32_matches_the_published_value),
        UNIT(the_faster_inflater_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
