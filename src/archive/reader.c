#include "archive/reader.h"

#include <stdlib.h>

enum { PIECE_SIZE = 256 * 1024 };

ce_error *ce_cut_short(void)
{
    return ce_fail(CE_BAD_ARCHIVE, "the archive ends too early");
}

void ce_reader_close(ce_reader *reader)
{
    if (!reader)
        return;
    if (reader->release)
        reader->release(reader);
    free(reader->joined);
    free(reader);
}

static ce_error *refill(ce_reader *reader)
{
    reader->left = 0;
    ce_error *err = reader->ended ? NULL : reader->fill(reader);
    if (err)
        reader->left = 0;
    reader->ended = !reader->left;
    return err;
}

ce_error *ce_reader_peek(ce_reader *reader, size_t size)
{
    if (!reader->left)
        CE_TRY(refill(reader));
    if (reader->left >= size || reader->ended)
        return NULL;
    unsigned char *joined = NULL;
    size_t length = 0;
    ce_error *err = NULL;
    while (reader->left) {
        joined = ce_realloc(joined, length + reader->left);
        memcpy(joined + length, reader->at, reader->left);
        length += reader->left;
        if (length >= size)
            break;
        err = refill(reader);
    }
    free(reader->joined);
    reader->at = reader->joined = joined;
    reader->left = length;
    return err;
}

void ce_reader_drop(ce_reader *reader, size_t size)
{
    if (size)
        reader->at += size;
    reader->left -= size;
}

ce_error *ce_reader_take(ce_reader *reader, void *buffer, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        CE_TRY(ce_reader_peek(reader, 1));
        if (!reader->left)
            return ce_cut_short();
        size_t count = (size_t)CE_MIN((uint64_t)(size - done), reader->left);
        if (buffer)
            memcpy((char *)buffer + done, reader->at, count);
        ce_reader_drop(reader, count);
        done += (int64_t)count;
    }
    return NULL;
}

bool ce_reader_starts_with(const ce_reader *reader, const void *magic, size_t size)
{
    return reader->left >= size && memcmp(reader->at, magic, size) == 0;
}

typedef struct {
    ce_reader reader;
    ce_reader *source;
    int64_t remaining;
} slice;

static ce_error *fill_slice(ce_reader *reader)
{
    slice *part = (slice *)reader;
    if (!part->remaining)
        return NULL;
    CE_TRY(ce_reader_peek(part->source, 1));
    reader->at = part->source->at;
    reader->left = (size_t)CE_MIN((uint64_t)part->remaining, part->source->left);
    ce_reader_drop(part->source, reader->left);
    part->remaining -= (int64_t)reader->left;
    return reader->left ? NULL : ce_cut_short();
}

ce_reader *ce_reader_slice(ce_reader *source, int64_t size)
{
    slice *part = ce_calloc(sizeof *part);
    *part = (slice){.reader.fill = fill_slice, .source = source, .remaining = size};
    return &part->reader;
}

typedef struct {
    ce_reader reader;
    ce_spool *spool;
    int64_t offset, remaining;
    unsigned char piece[];
} spooled;

static ce_error *fill_spooled(ce_reader *reader)
{
    spooled *from = (spooled *)reader;
    if (!from->remaining)
        return NULL;
    size_t size = (size_t)CE_MIN((uint64_t)from->remaining, PIECE_SIZE);
    CE_TRY(ce_spool_read(from->spool, from->offset, from->piece, size, &reader->left));
    reader->at = from->piece;
    from->offset += (int64_t)reader->left;
    if (from->remaining < 0)
        return NULL;
    from->remaining -= (int64_t)reader->left;
    return reader->left ? NULL : ce_cut_short();
}

ce_reader *ce_reader_of_spool(ce_spool *spool, int64_t offset, int64_t size)
{
    spooled *from = ce_realloc(NULL, sizeof *from + (size_t)CE_MIN((uint64_t)size, PIECE_SIZE));
    *from =
        (spooled){.reader.fill = fill_spooled, .spool = spool, .offset = offset, .remaining = size};
    return &from->reader;
}

int64_t ce_reader_spool_offset(const ce_reader *reader)
{
    return ((const spooled *)reader)->offset - (int64_t)reader->left;
}
