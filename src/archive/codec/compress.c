/* The Unix `compress` format, through libarchive's filter. */
#include "archive/codec/codec.h"
#include "archive/libarchive.h"

static bool is_compress(const ce_reader *input)
{
    return ce_reader_starts_with(input, "\x1F\x9D", 2);
}

static int support(struct archive *archive)
{
    archive_read_support_filter_compress(archive);
    return archive_read_support_format_raw(archive);
}

static ce_error *start(ce_decoder *decoder)
{
    ce_libarchive *from = decoder->state;
    struct archive_entry *entry = NULL;
    from->input = decoder->input;
    CE_TRY(ce_libarchive_open(from, support));
    return archive_read_next_header(from->archive, &entry) == ARCHIVE_OK ? NULL
                                                                         : ce_libarchive_fail(from);
}

static ce_error *step(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    ce_libarchive *from = decoder->state;
    la_ssize_t count = archive_read_data(from->archive, out, *size);
    if (count < 0)
        return ce_libarchive_fail(from);
    *size = (size_t)count;
    *ended = !count;
    return NULL;
}

static void stop(ce_decoder *decoder)
{
    ce_libarchive_close(decoder->state);
}

const ce_codec ce_codec_compress = {"compress", is_compress, sizeof(ce_libarchive),
                                    start,      step,        stop};
