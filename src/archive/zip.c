#include "archive/zip.h"

#include "archive/codec/codec.h"

#include <archive_entry.h>

/* The records' sizes, and where their fields lie. Both kinds of header hold the common fields. */
enum { LOCAL_SIZE = 30, LOCAL_COMMON = 6 };
enum {
    CENTRAL_SIZE = 46,
    CENTRAL_SYSTEM = 5,
    CENTRAL_COMMON = 8,
    CENTRAL_COMMENT_SIZE = 32,
    CENTRAL_MODE = 40,
    CENTRAL_OFFSET = 42,
};
enum {
    COMMON_FLAGS = 0,
    COMMON_METHOD = 2,
    COMMON_CRC = 8,
    COMMON_STORED_SIZE = 12,
    COMMON_SIZE = 16,
    COMMON_NAME_SIZE = 20,
    COMMON_EXTRA_SIZE = 22,
};
enum { END_SIZE = 22, END_COUNT = 10, END_OFFSET = 16, LONGEST_COMMENT = 0xFFFF };
enum { LOCATOR_SIZE = 20, LOCATOR_OFFSET = 8 };
enum { END64_SIZE = 56, END64_COUNT = 32, END64_OFFSET = 48 };

enum { FLAG_ENCRYPTED = 1, FLAG_SIZES_FOLLOW = 8, SYSTEM_UNIX = 3 };
enum { EXTRA_HEADER_SIZE = 4, EXTRA_ZIP64 = 1 };

static ce_error *damaged(void)
{
    return ce_fail(CE_BAD_ARCHIVE, "the zip archive is damaged or ends too early");
}

/* The top bits are dropped, so that the sum of two fields cannot overflow. */
static int64_t field(const unsigned char *record, size_t at, int size)
{
    return (int64_t)(ce_little_endian(record + at, size) & INT64_MAX / 2);
}

static ce_error *read_at(ce_spool *spool, int64_t offset, void *buffer, size_t size)
{
    ce_reader *reader = ce_reader_of_spool(spool, offset, (int64_t)size);
    ce_error *err = ce_reader_take(reader, buffer, (int64_t)size);
    ce_reader_close(reader);
    return err;
}

/* The zip64 field holds, in this order, just those numbers that the header had no room for. */
static void read_zip64_field(const unsigned char *data, size_t size, ce_zip_entry *entry)
{
    int64_t *numbers[] = {&entry->size, &entry->stored_size, &entry->offset};
    size_t at = 0;
    for (size_t i = 0; i < CE_COUNT(numbers); i++) {
        if (*numbers[i] == UINT32_MAX && at + 8 <= size) {
            *numbers[i] = field(data, at, 8);
            at += 8;
        }
    }
}

static void read_extra_fields(const unsigned char *extra, size_t left, ce_zip_entry *entry)
{
    while (left >= EXTRA_HEADER_SIZE) {
        size_t size = EXTRA_HEADER_SIZE + (size_t)field(extra, 2, 2);
        if (size > left)
            return;
        if (field(extra, 0, 2) == EXTRA_ZIP64)
            read_zip64_field(extra + EXTRA_HEADER_SIZE, size - EXTRA_HEADER_SIZE, entry);
        extra += size;
        left -= size;
    }
}

/* Reads a header's common fields, and then the name and the extra fields that follow it. */
static ce_error *read_common(ce_arena *arena, const unsigned char *common, ce_reader *input,
                             ce_zip_entry *entry)
{
    entry->encrypted = (field(common, COMMON_FLAGS, 2) & FLAG_ENCRYPTED) != 0;
    entry->sizes_follow = (field(common, COMMON_FLAGS, 2) & FLAG_SIZES_FOLLOW) != 0;
    entry->method = (unsigned)field(common, COMMON_METHOD, 2);
    entry->crc = (uint32_t)field(common, COMMON_CRC, 4);
    entry->stored_size = field(common, COMMON_STORED_SIZE, 4);
    entry->size = field(common, COMMON_SIZE, 4);
    size_t name_size = (size_t)field(common, COMMON_NAME_SIZE, 2);
    size_t extra_size = (size_t)field(common, COMMON_EXTRA_SIZE, 2);
    if (name_size > CE_PATH_LIMIT)
        return ce_fail(CE_BAD_ARCHIVE, "it has a name longer than the limit of %d bytes",
                       CE_PATH_LIMIT);
    char *name = ce_alloc(arena, name_size + 1);
    CE_TRY(ce_reader_take(input, name, (int64_t)name_size));
    entry->path = name;
    CE_TRY(ce_reader_peek(input, extra_size));
    if (input->left < extra_size || strlen(name) != name_size)
        return damaged();
    read_extra_fields(input->at, extra_size, entry);
    ce_reader_drop(input, extra_size);
    return NULL;
}

static ce_incoming_kind kind_of(const char *name, unsigned mode)
{
    unsigned type = mode & AE_IFMT;
    if (ce_ends_with(name, "/") || ce_ends_with(name, "\\") || type == AE_IFDIR)
        return CE_INCOMING_FOLDER;
    if (type == AE_IFLNK)
        return CE_INCOMING_LINK;
    /* A pipe counts as a file, because zip marks what it read from standard input as one. */
    return type == AE_IFCHR || type == AE_IFBLK ? CE_INCOMING_DEVICE : CE_INCOMING_FILE;
}

ce_error *ce_zip_read_local_header(ce_arena *arena, ce_reader *input, ce_zip_entry *out)
{
    unsigned char header[LOCAL_SIZE];
    *out = (ce_zip_entry){0};
    CE_TRY(ce_reader_peek(input, LOCAL_SIZE));
    if (!ce_reader_starts_with(input, "PK\x03\x04", 4))
        return NULL;
    CE_TRY(ce_reader_take(input, header, sizeof header));
    CE_TRY(read_common(arena, header + LOCAL_COMMON, input, out));
    out->kind = kind_of(out->path, 0);
    return NULL;
}

/* A descriptor is an optional signature, the CRC, and the two sizes in 4 or 8 bytes each. Gives its
 * length, or 0 when these bytes are not the entry's descriptor with another header after it. */
static size_t descriptor_length(const unsigned char *bytes, const ce_zip_entry *entry)
{
    for (size_t crc_at = 0; crc_at <= 4; crc_at += 4) {
        for (int width = 4; width <= 8; width += 4) {
            size_t sizes_at = crc_at + 4, end = sizes_at + 2 * (size_t)width;
            if ((!crc_at || memcmp(bytes, "PK\x07\x08", 4) == 0) &&
                field(bytes, crc_at, 4) == entry->crc &&
                field(bytes, sizes_at, width) == entry->stored_size &&
                field(bytes, sizes_at + (size_t)width, width) == entry->size &&
                memcmp(bytes + end, "PK", 2) == 0)
                return end;
        }
    }
    return 0;
}

bool ce_zip_find_descriptor(ce_spool *spool, int64_t read, ce_zip_entry *entry, int64_t *offset)
{
    /* ISA-L may have taken a word more than the stream holds. */
    enum { OVERSHOOT = 8, DESCRIPTOR_AND_MORE = 26 };
    unsigned char bytes[OVERSHOOT + DESCRIPTOR_AND_MORE];
    int64_t first = CE_MAX(read - OVERSHOOT, 0);
    if (!ce_ok(read_at(spool, *offset + first, bytes, sizeof bytes)))
        return false;
    for (entry->stored_size = read; entry->stored_size >= first; entry->stored_size--) {
        size_t length = descriptor_length(bytes + (entry->stored_size - first), entry);
        if (length) {
            *offset += entry->stored_size + (int64_t)length;
            return true;
        }
    }
    return false;
}

static ce_error *read_central_header(ce_arena *arena, ce_reader *input, ce_zip_entries *entries)
{
    unsigned char header[CENTRAL_SIZE];
    CE_TRY(ce_reader_take(input, header, sizeof header));
    if (memcmp(header, "PK\x01\x02", 4) != 0)
        return damaged();
    ce_zip_entry entry = {.offset = field(header, CENTRAL_OFFSET, 4)};
    CE_TRY(read_common(arena, header + CENTRAL_COMMON, input, &entry));
    unsigned mode = 0;
    if (header[CENTRAL_SYSTEM] == SYSTEM_UNIX)
        mode = (unsigned)field(header, CENTRAL_MODE, 2);
    entry.kind = kind_of(entry.path, mode);
    entry.executable = (mode & 0111) != 0;
    CE_PUSH(arena, *entries, entry);
    return ce_reader_take(input, NULL, field(header, CENTRAL_COMMENT_SIZE, 2));
}

static ce_error *find_directory(ce_arena *arena, ce_spool *spool, int64_t *offset, int64_t *count)
{
    int64_t size = 0;
    CE_TRY(ce_spool_await(spool, &size));
    size_t at = (size_t)CE_MIN(size, LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT);
    unsigned char *tail = ce_alloc(arena, at), end64[END64_SIZE];
    CE_TRY(read_at(spool, size - (int64_t)at, tail, at));
    while (at >= END_SIZE && memcmp(tail + at - END_SIZE, "PK\x05\x06", 4) != 0)
        at--;
    if (at < END_SIZE)
        return damaged();
    const unsigned char *end = tail + at - END_SIZE;
    *count = field(end, END_COUNT, 2);
    *offset = field(end, END_OFFSET, 4);
    if (at < END_SIZE + LOCATOR_SIZE || memcmp(end - LOCATOR_SIZE, "PK\x06\x07", 4) != 0)
        return NULL;
    CE_TRY(read_at(spool, field(end - LOCATOR_SIZE, LOCATOR_OFFSET, 8), end64, sizeof end64));
    *count = field(end64, END64_COUNT, 8);
    *offset = field(end64, END64_OFFSET, 8);
    return memcmp(end64, "PK\x06\x06", 4) == 0 ? NULL : damaged();
}

ce_error *ce_zip_list(ce_arena *arena, ce_spool *spool, ce_zip_entries *out)
{
    int64_t offset = 0, count = 0;
    *out = (ce_zip_entries){0};
    CE_TRY(find_directory(arena, spool, &offset, &count));
    if (count > CE_ENTRY_LIMIT)
        return ce_fail(CE_BAD_ARCHIVE, "it has more entries than the limit of %d", CE_ENTRY_LIMIT);
    ce_reader *input = ce_reader_of_spool(spool, offset, -1);
    ce_error *err = NULL;
    for (int64_t i = 0; !err && i < count; i++)
        err = read_central_header(arena, input, out);
    ce_reader_close(input);
    return err;
}

typedef struct {
    ce_reader reader;
    ce_reader *stored, *inflated;
    uint32_t crc, stated_crc;
} content;

static ce_error *fill_content(ce_reader *reader)
{
    content *c = (content *)reader;
    ce_reader *source = c->inflated ? c->inflated : c->stored;
    CE_TRY(ce_reader_peek(source, 1));
    if (!source->left)
        return c->crc == c->stated_crc ? NULL : damaged();
    reader->at = source->at;
    reader->left = source->left;
    c->crc = ce_crc32(c->crc, source->at, source->left);
    ce_reader_drop(source, source->left);
    return NULL;
}

static void release_content(ce_reader *reader)
{
    ce_reader_close(((content *)reader)->inflated);
    ce_reader_close(((content *)reader)->stored);
}

bool ce_zip_is_readable(const ce_zip_entry *entry)
{
    return !entry->encrypted &&
           (entry->method == CE_ZIP_STORED || entry->method == CE_ZIP_DEFLATED);
}

ce_error *ce_zip_open_entry(ce_spool *spool, const ce_zip_entry *entry, ce_thread_pool *pool,
                            ce_reader **out)
{
    unsigned char header[LOCAL_SIZE];
    *out = NULL;
    if (!ce_zip_is_readable(entry))
        return ce_fail(CE_BAD_ARCHIVE, "its entry '%s' is encrypted, or not packed with deflate",
                       entry->path);
    CE_TRY(read_at(spool, entry->offset, header, sizeof header));
    int64_t start = entry->offset + LOCAL_SIZE + field(header, LOCAL_COMMON + COMMON_NAME_SIZE, 2) +
                    field(header, LOCAL_COMMON + COMMON_EXTRA_SIZE, 2);
    content *c = ce_calloc(sizeof *c);
    *c = (content){.reader = {.fill = fill_content, .release = release_content},
                   .stored = ce_reader_of_spool(spool, start, entry->stored_size),
                   .stated_crc = entry->crc};
    *out = &c->reader;
    if (entry->method == CE_ZIP_STORED)
        return NULL;
    unsigned flags = pool ? CE_DECODE_AHEAD : 0;
    return ce_codec_open(&ce_codec_deflate, c->stored, pool, flags, &c->inflated);
}
