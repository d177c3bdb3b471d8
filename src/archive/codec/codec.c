/* The table of codecs, and the reader that drives one. */
#include "archive/codec/codec.h"

#include "platform/os.h"

#include <stdlib.h>

enum { PIECE_SIZE = 512 * 1024, PIECES_AHEAD = 4 };

static const ce_codec *const codecs[] = {&ce_codec_gzip, &ce_codec_zstd, &ce_codec_xz,
                                         &ce_codec_bzip2};

ce_error *ce_codec_detect(ce_reader *input, const ce_codec **codec)
{
    *codec = NULL;
    CE_TRY(ce_reader_peek(input, CE_MAGIC_SIZE));
    for (size_t i = 0; !*codec && i < CE_COUNT(codecs); i++)
        if (codecs[i]->matches(input))
            *codec = codecs[i];
    return NULL;
}

bool ce_decoder_reserve(ce_decoder *decoder, ce_memory_kind kind, size_t bytes, bool optional)
{
    ce_reserve_mode mode = CE_RESERVE_IF_FREE;
    if (!optional)
        mode = decoder->nested || decoder->reserved[kind] ? CE_RESERVE_ANYWAY : CE_RESERVE_WAIT;
    bool granted = ce_thread_pool_reserve(decoder->pool, kind, bytes, mode);
    decoder->reserved[kind] += granted ? bytes : 0;
    return granted;
}

ce_error *ce_decoder_continues(ce_decoder *decoder, const ce_codec *codec, bool *ended)
{
    CE_TRY(ce_reader_peek(decoder->input, CE_MAGIC_SIZE));
    *ended = !codec->matches(decoder->input);
    return NULL;
}

ce_error *ce_decoder_advance(ce_decoder *decoder, size_t used, size_t made)
{
    ce_reader_drop(decoder->input, used);
    return used || made ? NULL : ce_cut_short();
}

ce_error *ce_cannot_start(const ce_codec *codec)
{
    return ce_fail(CE_FAILED, "cannot start the %s decoder", codec->name);
}

ce_error *ce_damaged(const ce_codec *codec)
{
    return ce_fail(CE_BAD_ARCHIVE, "its %s data is damaged", codec->name);
}

ce_error *ce_window_too_large(const ce_codec *codec)
{
    return ce_fail(CE_BAD_ARCHIVE, "its %s dictionary is larger than the limit of %d MiB",
                   codec->name, 1 << (CE_WINDOW_LIMIT_LOG - 20));
}

/* With a thread, pieces go round a ring: those from `returned` to `decoded` are the reader's. */
typedef struct {
    ce_reader reader;
    const ce_codec *codec;
    ce_decoder decoder;
    bool ended;
    unsigned char *pieces;
    size_t sizes[PIECES_AHEAD];

    ce_thread *thread;
    ce_monitor *monitor;
    uint64_t decoded, lent, returned;
    int64_t skip_until;
    ce_error *error;
    bool finished, closing;
} decoding;

static ce_error *decode_piece(decoding *d, size_t index)
{
    size_t *filled = &d->sizes[index];
    for (*filled = 0; !d->ended && *filled < PIECE_SIZE;) {
        size_t size = PIECE_SIZE - *filled;
        unsigned char *out = d->pieces + index * PIECE_SIZE + *filled;
        CE_TRY(d->codec->step(&d->decoder, out, &size, &d->ended));
        *filled += size;
    }
    return ce_interruption();
}

static void decode_ahead(void *object)
{
    decoding *d = object;
    ce_monitor_enter(d->monitor);
    while (!d->closing && !d->finished) {
        if (d->decoded - d->returned == PIECES_AHEAD) {
            ce_monitor_wait(d->monitor, -1);
            continue;
        }
        d->decoder.skip_until = d->skip_until;
        ce_monitor_leave(d->monitor);
        ce_error *err = decode_piece(d, d->decoded % PIECES_AHEAD);
        ce_monitor_enter(d->monitor);
        d->error = err;
        d->decoded += !err;
        d->finished = err || d->ended;
        ce_monitor_wake_all(d->monitor);
    }
    ce_monitor_leave(d->monitor);
}

static ce_error *fill(ce_reader *reader)
{
    decoding *d = (decoding *)reader;
    if (!d->thread) {
        CE_TRY(decode_piece(d, 0));
        reader->at = d->pieces;
        reader->left = d->sizes[0];
        return NULL;
    }
    ce_error *err = NULL;
    ce_monitor_enter(d->monitor);
    d->returned = d->lent;
    ce_monitor_wake_all(d->monitor);
    while (d->lent == d->decoded && !d->finished)
        ce_monitor_wait(d->monitor, -1);
    if (d->lent < d->decoded) {
        size_t index = d->lent++ % PIECES_AHEAD;
        reader->at = d->pieces + index * PIECE_SIZE;
        reader->left = d->sizes[index];
    } else {
        err = d->error;
        d->error = NULL;
    }
    ce_monitor_leave(d->monitor);
    return err;
}

static void skip(ce_reader *reader, int64_t end)
{
    decoding *d = (decoding *)reader;
    if (!d->thread) {
        d->decoder.skip_until = end;
        return;
    }
    ce_monitor_enter(d->monitor);
    d->skip_until = end;
    ce_monitor_leave(d->monitor);
}

static void release(ce_reader *reader)
{
    decoding *d = (decoding *)reader;
    if (d->thread) {
        ce_monitor_enter(d->monitor);
        d->closing = true;
        ce_monitor_wake_all(d->monitor);
        ce_monitor_leave(d->monitor);
        ce_os_thread_join(d->thread);
    }
    if (d->codec->stop)
        d->codec->stop(&d->decoder);
    ce_error_free(d->error);
    ce_monitor_free(d->monitor);
    free(d->decoder.state);
    free(d->pieces);
    for (int kind = 0; kind < CE_MEMORY_KINDS; kind++)
        if (d->decoder.reserved[kind])
            ce_thread_pool_release(d->decoder.pool, (ce_memory_kind)kind,
                                   d->decoder.reserved[kind]);
}

ce_error *ce_codec_open(const ce_codec *codec, ce_reader *input, ce_thread_pool *pool,
                        unsigned flags, ce_reader **out)
{
    bool ahead = (flags & CE_DECODE_AHEAD) && ce_thread_pool_threads(pool) > 1;
    decoding *d = ce_calloc(sizeof *d);
    *d = (decoding){.reader = {.fill = fill, .release = release, .skip = skip},
                    .codec = codec,
                    .decoder = {.input = input,
                                .pool = pool,
                                .nested = (flags & CE_DECODE_NESTED) != 0,
                                .state = ce_calloc(codec->state_size)},
                    .pieces = ce_realloc(NULL, (size_t)PIECE_SIZE * (ahead ? PIECES_AHEAD : 1))};
    ce_error *err = codec->start ? codec->start(&d->decoder) : NULL;
    if (!err && ahead) {
        d->monitor = ce_monitor_new();
        /* Without a thread the reader decodes for itself. */
        ce_error_free(ce_os_thread_start(&d->thread, decode_ahead, d));
    }
    if (err)
        ce_reader_close(&d->reader);
    *out = err ? NULL : &d->reader;
    return err;
}
