#include "plan/bundle.h"

#include "archive/libarchive.h"
#include "platform/digest.h"
#include "platform/os.h"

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

static ce_error *put_in_tar(void *state, const void *bytes, size_t size)
{
    ce_bundle_writer *writer = state;
    ce_hash_add(writer->hash, bytes, size);
    return ce_os_write(writer->file, bytes, size);
}

static ce_error *pad(ce_bundle_writer *writer, int64_t size)
{
    return put_in_tar(writer, zeros, (size_t)((BLOCK - size % BLOCK) % BLOCK));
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
    return put_in_tar(writer, header, BLOCK);
}

ce_error *ce_bundle_add(ce_bundle_writer *writer, const char *name, const char *file)
{
    int64_t size = ce_os_stat(file).size, name_size = (int64_t)strlen(name) + 1;
    if (name_size > NAME_SIZE) {
        CE_TRY(put_header(writer, "././@LongLink", 'L', name_size));
        CE_TRY(put_in_tar(writer, name, (size_t)name_size));
        CE_TRY(pad(writer, name_size));
    }
    CE_TRY(put_header(writer, name, '0', size));
    CE_TRY(copy_range(file, 0, size, put_in_tar, writer));
    return pad(writer, size);
}

ce_error *ce_bundle_finish(ce_bundle_writer *writer)
{
    CE_TRY(put_in_tar(writer, zeros, sizeof zeros));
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

static bool read_trailer(const char *path, int64_t size, char trailer[TRAILER_SIZE + 1])
{
    return size >= TRAILER_SIZE &&
           ce_ok(copy_range(path, size - TRAILER_SIZE, TRAILER_SIZE, put_in_memory, trailer)) &&
           ce_starts_with(trailer, TRAILER);
}

bool ce_bundle_recognise(const char *path)
{
    char magic[sizeof "ustar"] = "", trailer[TRAILER_SIZE + 1] = "";
    ce_file_info info = ce_os_stat(path);
    return info.kind == CE_FILE_REGULAR &&
           (read_trailer(path, info.size, trailer) ||
            (ce_ok(copy_range(path, TAR_MAGIC_AT, sizeof magic - 1, put_in_memory, magic)) &&
             ce_streq(magic, "ustar")));
}

static ce_error *verify(ce_arena *arena, const char *path)
{
    char trailer[TRAILER_SIZE + 1] = "";
    int64_t size = ce_os_stat(path).size, format = 0;
    if (!read_trailer(path, size, trailer))
        return ce_fail(CE_BAD_ARCHIVE, "the bundle is cut short, or cudaenv did not make it");
    if (ce_parse_count(ce_strndup(arena, trailer + FORMAT_AT, 3), &format) &&
        format > BUNDLE_FORMAT)
        return ce_hint(
            ce_fail(CE_NEWER_FORMAT, "the bundle's format is newer than this cudaenv reads"),
            "update cudaenv");
    const char *checksum = NULL;
    CE_TRY(ce_file_digest(arena, path, CE_XXH3, size - TRAILER_SIZE, &checksum));
    if (!ce_streq(trailer, ce_format(arena, TRAILER "%03d %s\n", BUNDLE_FORMAT, checksum)))
        return ce_fail(CE_BAD_ARCHIVE, "the bundle is damaged or was altered");
    return NULL;
}

/* Only the headers' pages are touched, so the mapping costs no memory. */
static ce_error *list_members(ce_arena *arena, ce_bundle *bundle)
{
    const unsigned char *bytes = NULL;
    size_t size = 0;
    CE_TRY(ce_os_map(arena, bundle->path, &bytes, &size));
    struct archive *tar = archive_read_new();
    if (!tar)
        return ce_fail(CE_FAILED, "cannot start libarchive");
    archive_read_support_format_tar(tar);
    int result = archive_read_open_memory(tar, bytes, size);
    struct archive_entry *entry = NULL;
    while (result == ARCHIVE_OK && bundle->members.len < MOST_MEMBERS &&
           (result = archive_read_next_header(tar, &entry)) == ARCHIVE_OK)
        CE_PUSH(arena, bundle->members,
                (ce_bundle_member){.name = ce_strdup(arena, archive_entry_pathname(entry)),
                                   .offset = archive_filter_bytes(tar, 0),
                                   .size = archive_entry_size(entry)});
    archive_read_free(tar);
    return result == ARCHIVE_EOF ? NULL : ce_fail(CE_BAD_ARCHIVE, "the bundle's list is damaged");
}

ce_error *ce_bundle_open(ce_arena *arena, const char *path, ce_bundle *out)
{
    *out = (ce_bundle){.path = path};
    ce_error *err = verify(arena, path);
    if (!err)
        err = list_members(arena, out);
    if (!err || (err->code != CE_BAD_ARCHIVE && err->code != CE_NEWER_FORMAT))
        return err;
    if (!err->hint)
        ce_hint(err, "nothing was installed; copy it again, or make it anew with `cudaenv bundle`");
    return ce_context(err, "%s", ce_os_native_path(arena, path));
}

static ce_error *put_in_file(void *state, const void *bytes, size_t size)
{
    return ce_os_write(state, bytes, size);
}

ce_error *ce_bundle_extract(const ce_bundle *bundle, const char *name, const char *file)
{
    for (size_t i = 0; i < bundle->members.len; i++) {
        const ce_bundle_member *member = &bundle->members.at[i];
        if (!ce_streq(member->name, name))
            continue;
        ce_file *copy = NULL;
        CE_TRY(ce_os_open(&copy, file, CE_OPEN_NEW));
        ce_error *err = copy_range(bundle->path, member->offset, member->size, put_in_file, copy);
        return ce_first(err, ce_os_close(copy));
    }
    return ce_fail(CE_NOT_FOUND, "the bundle lacks %s", name);
}
