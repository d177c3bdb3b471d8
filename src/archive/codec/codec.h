/* Decompression. A codec is a row of codec.c's table, and is recognised by content. */
#pragma once

#include "archive/reader.h"
#include "platform/thread_pool.h"

/* One run of a codec. */
typedef struct {
    ce_reader *input;
    ce_thread_pool *pool;
    bool nested; /* an outer decoder holds memory, so this one must not wait for any */
    size_t reserved[CE_MEMORY_KINDS];
    int64_t skip_until; /* output before this offset need not be right */
    void *state;        /* `state_size` zeroed bytes */
} ce_decoder;

typedef struct {
    const char *name;
    bool (*matches)(const ce_reader *input); /* sees CE_MAGIC_SIZE bytes, where there are as many */
    size_t state_size;
    ce_error *(*start)(ce_decoder *decoder); /* may be NULL */
    /* Decodes some input. `*size` is the room in `out`, and then what was written there, which
     * may be nothing. `*ended` is set after the last byte. */
    ce_error *(*step)(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended);
    void (*stop)(ce_decoder *decoder); /* also after a failed start; may be NULL */
} ce_codec;

enum { CE_MAGIC_SIZE = 512 };

extern const ce_codec ce_codec_gzip, ce_codec_deflate, ce_codec_zstd, ce_codec_xz, ce_codec_bzip2;

/* Looks for the faster inflater. Call it on the main thread, while nothing is being decoded. */
void ce_deflate_prepare(void);
/* The CRC-32 of zip and 7-Zip. Start with a `crc` of 0. */
uint32_t ce_crc32(uint32_t crc, const unsigned char *bytes, size_t size);

/* Sets `*codec` to NULL when the input is in none of them. */
ce_error *ce_codec_detect(ce_reader *input, const ce_codec **codec);

typedef enum {
    CE_DECODE_AHEAD = 1, /* on a thread of its own, while the caller writes what came before */
    CE_DECODE_NESTED = 2,
} ce_decode_flags;

/* Leave `input` alone until the result is closed. */
ce_error *ce_codec_open(const ce_codec *codec, ce_reader *input, ce_thread_pool *pool,
                        unsigned flags, ce_reader **out);

/* For codecs. Memory is given back when the decoder stops. What is not `optional` is always
 * granted, if need be after waiting for other archives. */
bool ce_decoder_reserve(ce_decoder *decoder, ce_memory_kind kind, size_t bytes, bool optional);
/* After a stream's end: whether another of the same codec follows. Anything else is padding. */
ce_error *ce_decoder_continues(ce_decoder *decoder, const ce_codec *codec, bool *ended);
/* Accounts for a step. One that neither reads nor writes has run out of input. */
ce_error *ce_decoder_advance(ce_decoder *decoder, size_t used, size_t made);
CE_NONNULL_RESULT ce_error *ce_cannot_start(const ce_codec *codec);
CE_NONNULL_RESULT ce_error *ce_damaged(const ce_codec *codec);

enum { CE_WINDOW_LIMIT_LOG = 28 }; /* the largest dictionary that is accepted: 256 MiB */
CE_NONNULL_RESULT ce_error *ce_window_too_large(const ce_codec *codec);
