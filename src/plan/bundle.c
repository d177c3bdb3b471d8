#include "plan/bundle.h"

#include "archive/libarchive.h"
#include "platform/os.h"
#include "platform/thread_pool.h"

#include <stdlib.h>

/* The last line is this, three digits of format, a space, the checksum and a line end. */
#define TRAILER "cudaenv-bundle "

enum {
    BUNDLE_FORMAT = 1,
    FORMAT_AT = sizeof TRAILER - 1,
    CHECKSUM_AT = FORMAT_AT + 4,
    TRAILER_SIZE = CHECKSUM_AT + CE_XXH3_DIGITS + 1,
    MOST_MEMBERS = 100000,
    CHUNK = 1024 * 1024,
};

enum {
    BLOCK = 512,
    NAME_SIZE = 100,
    MODE_AT = 100,
    SIZE_AT = 124,
    SUM_AT = 148,
    TYPE_AT = 156,
    TAR_MAGIC_AT = 257
};

static const char zeros[2 * BLOCK];

/* A file and the checksum of what was written to it. */
struct ce_bundle_writer {
    ce_file *file;
    ce_hash *hash;
};

typedef ce_error *(*sink)(void *state, const void *bytes, size_t size);

static ce_error *copy_range(const char *path, int64_t offset, int64_t size, sink put, void *state)
{
    ce_file *file = NULL;
    char *chunk = ce_realloc(NULL, CHUNK);
    ce_error *err = ce_os_open(&file, path, CE_OPEN_READ);
    for (int64_t done = 0; !err && done < size; done += CHUNK) {
        size_t wanted = (size_t)CE_MIN(size - done, CHUNK), got = 0;
        err = ce_os_interrupted() ? ce_fail(CE_INTERRUPTED, "interrupted")
                                  : ce_os_read_at(file, offset + done, chunk, wanted, &got);
        if (!err)
            err = got == wanted ? put(state, chunk, got) : ce_fail(CE_IO, "%s is cut short", path);
    }
    free(chunk);
    return ce_first(err, ce_os_close(file));
}

ce_error *ce_bundle_create(const char *path, ce_bundle_writer **out)
{
    *out = ce_calloc(sizeof **out);
    (*out)->hash = ce_hash_new(CE_XXH3);
    return ce_os_open(&(*out)->file, path, CE_OPEN_NEW);
}

static ce_error *put_summed(void *state, const void *bytes, size_t size)
{
    ce_bundle_writer *writer = state;
    ce_hash_add(writer->hash, bytes, size);
    return ce_os_write(writer->file, bytes, size);
}

static ce_error *pad(ce_bundle_writer *writer, int64_t size)
{
    return put_summed(writer, zeros, (size_t)((BLOCK - size % BLOCK) % BLOCK));
}

/* A number too large for its octal digits is written in base 256, as GNU tar does. */
static void put_number(unsigned char *field, size_t width, uint64_t number)
{
    bool fits_in_octal = number >> (3 * (width - 1)) == 0;
    if (fits_in_octal) {
        for (size_t i = width - 1; i-- > 0; number >>= 3)
            field[i] = (unsigned char)('0' + (number & 7));
        return;
    }
    for (size_t i = width; i-- > 0; number >>= 8)
        field[i] = (unsigned char)(number & 0xFF);
    field[0] |= 0x80;
}

/* libarchive's writers fill in owners and times, and spell numbers differently, so with them the
 * same lock would give another bundle than it did with earlier releases. */
static ce_error *put_header(ce_bundle_writer *writer, const char *name, char type, int64_t size)
{
    unsigned char header[BLOCK] = {0};
    memcpy(header, name, CE_MIN(strlen(name) + 1, NAME_SIZE));
    put_number(header + MODE_AT, 8, 0644);
    put_number(header + SIZE_AT, 12, (uint64_t)size);
    memset(header + SUM_AT, ' ', 8);
    header[TYPE_AT] = (unsigned char)type;
    memcpy(header + TAR_MAGIC_AT, "ustar  ", sizeof "ustar  ");
    uint64_t sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += header[i];
    put_number(header + SUM_AT, 8, sum);
    return put_summed(writer, header, BLOCK);
}

ce_error *ce_bundle_add(ce_bundle_writer *writer, const char *name, const char *file)
{
    int64_t size = ce_os_stat(file).size, name_size = (int64_t)strlen(name) + 1;
    if (name_size > NAME_SIZE) {
        CE_TRY(put_header(writer, "././@LongLink", 'L', name_size));
        CE_TRY(put_summed(writer, name, (size_t)name_size));
        CE_TRY(pad(writer, name_size));
    }
    CE_TRY(put_header(writer, name, '0', size));
    CE_TRY(copy_range(file, 0, size, put_summed, writer));
    return pad(writer, size);
}

ce_error *ce_bundle_finish(ce_bundle_writer *writer)
{
    CE_TRY(put_summed(writer, zeros, sizeof zeros));
    char checksum[CE_HASH_TEXT_SIZE];
    ce_hash_finish(writer->hash, checksum);
    ce_arena *scratch = ce_arena_new();
    ce_error *err =
        ce_os_write(writer->file, ce_format(scratch, TRAILER "%03d %s\n", BUNDLE_FORMAT, checksum),
                    TRAILER_SIZE);
    ce_arena_free(scratch);
    return err ? err : ce_os_sync(writer->file);
}

void ce_bundle_close(ce_bundle_writer *writer)
{
    if (!writer)
        return;
    ce_error_free(ce_os_close(writer->file));
    ce_hash_free(writer->hash);
    free(writer);
}

static ce_error *put_in_memory(void *state, const void *bytes, size_t size)
{
    memcpy(state, bytes, size);
    return NULL;
}

bool ce_bundle_recognise(const char *path)
{
    char magic[sizeof "ustar"] = "", trailer[TRAILER_SIZE + 1] = "";
    ce_file_info info = ce_os_stat(path);
    if (info.kind != CE_FILE_REGULAR || info.size < TRAILER_SIZE)
        return false;
    /* A file that cannot be read is taken for a lock, whose reader then reports the error. */
    ce_error_free(copy_range(path, info.size - TRAILER_SIZE, TRAILER_SIZE, put_in_memory, trailer));
    ce_error_free(copy_range(path, TAR_MAGIC_AT, sizeof magic - 1, put_in_memory, magic));
    return ce_starts_with(trailer, TRAILER) || ce_streq(magic, "ustar");
}

static ce_error *read_trailer(ce_arena *arena, ce_file *file, int64_t offset, char *trailer)
{
    size_t got = 0;
    int64_t format = 0;
    CE_TRY(offset < 0 ? NULL : ce_os_read_at(file, offset, trailer, TRAILER_SIZE, &got));
    if (got != TRAILER_SIZE || !ce_starts_with(trailer, TRAILER))
        return ce_fail(CE_BAD_ARCHIVE, "the bundle is cut short, or cudaenv did not make it");
    if (ce_parse_count(ce_strndup(arena, trailer + FORMAT_AT, 3), &format) &&
        format > BUNDLE_FORMAT)
        return ce_hint(
            ce_fail(CE_NEWER_FORMAT, "the bundle's format is newer than this cudaenv reads"),
            "update cudaenv");
    return NULL;
}

/* The tar part of a bundle, which is summed as it is read. */
typedef struct {
    ce_reader reader;
    ce_file *file;
    int64_t offset, end;
    ce_hash *hash;
    ce_error *error; /* the file's own, which ends the reading */
    unsigned char chunk[CHUNK];
} summed;

static ce_error *fill_summed(ce_reader *reader)
{
    summed *from = (summed *)reader;
    from->error = ce_interruption();
    if (!from->error)
        from->error = ce_os_read_at(from->file, from->offset, from->chunk,
                                    (size_t)CE_MIN(from->end - from->offset, CHUNK), &reader->left);
    reader->at = from->chunk;
    reader->left = from->error ? 0 : reader->left;
    from->offset += (int64_t)reader->left;
    ce_hash_add(from->hash, from->chunk, reader->left);
    return NULL;
}

/* False when the tar is damaged. A bundle has no sparse files, whose size is not their length. */
static bool read_member(ce_arena *arena, struct archive *tar, struct archive_entry *entry,
                        ce_bundle *bundle)
{
    ce_bundle_member member = {.name = ce_strdup(arena, archive_entry_pathname(entry)),
                               .offset = archive_filter_bytes(tar, 0)};
    ce_hash *hash = ce_hash_new(CE_XXH3);
    const void *block = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    int result = ARCHIVE_OK;
    while ((result = archive_read_data_block(tar, &block, &size, &offset)) == ARCHIVE_OK) {
        ce_hash_add(hash, block, size);
        member.size += (int64_t)size;
    }
    ce_hash_finish(hash, member.checksum);
    ce_hash_free(hash);
    CE_PUSH(arena, bundle->members, member);
    return result == ARCHIVE_EOF && member.size == archive_entry_size(entry);
}

static bool list_members(ce_arena *arena, ce_reader *input, ce_bundle *bundle)
{
    ce_libarchive from = {.input = input};
    struct archive_entry *entry = NULL;
    int result = ARCHIVE_OK;
    bool good = ce_ok(ce_libarchive_open(&from, archive_read_support_format_tar));
    while (good && bundle->members.len < MOST_MEMBERS &&
           (result = archive_read_next_header(from.archive, &entry)) == ARCHIVE_OK)
        good = read_member(arena, from.archive, entry, bundle);
    ce_libarchive_close(&from);
    return result == ARCHIVE_EOF;
}

static ce_error *read_bundle(ce_arena *arena, summed *tar, ce_bundle *bundle)
{
    char trailer[TRAILER_SIZE + 1] = "", checksum[CE_HASH_TEXT_SIZE];
    CE_TRY(ce_os_size(tar->file, &tar->end));
    tar->end -= TRAILER_SIZE;
    CE_TRY(read_trailer(arena, tar->file, tar->end, trailer));
    bool listed = list_members(arena, &tar->reader, bundle);
    while (!tar->reader.ended) {
        ce_reader_drop(&tar->reader, tar->reader.left);
        CE_TRY(ce_reader_peek(&tar->reader, 1));
    }
    CE_TRY(tar->error);
    ce_hash_finish(tar->hash, checksum);
    if (!ce_streq(trailer, ce_format(arena, TRAILER "%03d %s\n", BUNDLE_FORMAT, checksum)))
        return ce_fail(CE_BAD_ARCHIVE, "the bundle is damaged or was altered");
    return listed ? NULL : ce_fail(CE_BAD_ARCHIVE, "the bundle's list is damaged");
}

ce_error *ce_bundle_open(ce_arena *arena, const char *path, ce_bundle *out)
{
    *out = (ce_bundle){.path = path};
    summed *tar = ce_calloc(sizeof *tar);
    tar->reader.fill = fill_summed;
    tar->hash = ce_hash_new(CE_XXH3);
    ce_error *err = ce_os_open(&tar->file, path, CE_OPEN_READ);
    if (!err)
        err = read_bundle(arena, tar, out);
    err = ce_first(err, ce_os_close(tar->file));
    ce_hash_free(tar->hash);
    ce_reader_close(&tar->reader);
    if (!err || (err->code != CE_BAD_ARCHIVE && err->code != CE_NEWER_FORMAT))
        return err;
    if (!err->hint)
        ce_hint(err, "nothing was installed; copy it again, or make it anew with `cudaenv bundle`");
    return ce_context(err, "%s", ce_os_native_path(arena, path));
}

static ce_error *extract(const char *path, const ce_bundle_member *member, const char *file)
{
    char checksum[CE_HASH_TEXT_SIZE];
    ce_bundle_writer copy = {0};
    CE_TRY(ce_os_open(&copy.file, file, CE_OPEN_NEW));
    copy.hash = ce_hash_new(CE_XXH3);
    ce_error *err = copy_range(path, member->offset, member->size, put_summed, &copy);
    ce_hash_finish(copy.hash, checksum);
    ce_hash_free(copy.hash);
    CE_TRY(ce_first(err, ce_os_close(copy.file)));
    if (ce_streq(checksum, member->checksum))
        return NULL;
    return ce_hint(ce_fail(CE_BAD_ARCHIVE, "%s changed while it was read", path),
                   "nothing was installed; try again when nothing else is writing it");
}

ce_error *ce_bundle_extract(const ce_bundle *bundle, const char *name, const char *file)
{
    for (size_t i = 0; i < bundle->members.len; i++)
        if (ce_streq(bundle->members.at[i].name, name))
            return extract(bundle->path, &bundle->members.at[i], file);
    return ce_fail(CE_NOT_FOUND, "the bundle lacks %s", name);
}
