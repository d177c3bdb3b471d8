/* Zip archives, whose members the pool inflates side by side, and the .conda packages that are
 * zips around a tar. libarchive reads a zip only from one end to the other. */
#include "archive/codec/codec.h"
#include "archive/unpack/unpack.h"
#include "base/map.h"

#include <libdeflate.h>
#include <stdlib.h>

enum {
    LOCAL_SIZE = 30,
    CENTRAL_SIZE = 46,
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    LONGEST_FIELD = 0xFFFF,
    ENCRYPTED = 1,
    SIZES_FOLLOW = 8,
    STORED = 0,
    DEFLATED = 8,
    MADE_ON_UNIX = 3,
    LARGE_MEMBER = 16 * 1024 * 1024,
};

typedef struct {
    ce_incoming in;
    int64_t offset, stored_size;
    uint32_t crc;
    unsigned flags, method;
} member;

typedef struct {
    ce_unpacker u;
    ce_arena *arena;
    CE_VEC(member) members;
} zip;

static ce_error *damaged(void)
{
    return ce_fail(CE_BAD_ARCHIVE, "the zip archive is damaged or ends too early");
}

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

/* Reads a record's name and extra fields. Numbers too large for the record are among those. */
static ce_error *read_name(ce_arena *arena, ce_reader *input, const unsigned char *lengths,
                           member *m)
{
    size_t name_size = (size_t)field(lengths, 0, 2), left = (size_t)field(lengths, 2, 2);
    char *name = ce_alloc(arena, name_size + 1);
    CE_TRY(ce_reader_take(input, name, (int64_t)name_size));
    m->in.path = name;
    CE_TRY(ce_reader_peek(input, left));
    if (input->left < left || strlen(name) != name_size)
        return damaged();
    const unsigned char *extra = input->at;
    ce_reader_drop(input, left);
    for (size_t size; left >= 4 && (size = 4 + (size_t)field(extra, 2, 2)) <= left;
         extra += size, left -= size) {
        int64_t *numbers[] = {&m->in.size, &m->stored_size, &m->offset};
        for (size_t i = 0, at = 4; field(extra, 0, 2) == 1 && i < 3 && at + 8 <= size; i++)
            if (*numbers[i] == UINT32_MAX) {
                *numbers[i] = field(extra, at, 8);
                at += 8;
            }
    }
    return NULL;
}

/* The part that local and central records have in common, from the flags on. */
static member read_common(const unsigned char *at)
{
    return (member){.flags = (unsigned)field(at, 0, 2),
                    .method = (unsigned)field(at, 2, 2),
                    .crc = (uint32_t)field(at, 8, 4),
                    .stored_size = field(at, 12, 4),
                    .in.size = field(at, 16, 4)};
}

static ce_error *find_directory(zip *z, int64_t *offset, int64_t *count)
{
    int64_t size = 0;
    CE_TRY(ce_spool_await(z->u.spool, &size));
    size_t at = (size_t)CE_MIN(size, LOCATOR_SIZE + END_SIZE + LONGEST_FIELD);
    unsigned char *tail = ce_alloc(z->arena, at), end64[END64_SIZE];
    CE_TRY(read_at(z->u.spool, size - (int64_t)at, tail, at));
    while (at >= END_SIZE && memcmp(tail + at - END_SIZE, "PK\x05\x06", 4) != 0)
        at--;
    if (at < END_SIZE + LOCATOR_SIZE)
        return damaged();
    const unsigned char *end = tail + at - END_SIZE, *locator = end - LOCATOR_SIZE;
    *count = field(end, 10, 2);
    *offset = field(end, 16, 4);
    if (memcmp(locator, "PK\x06\x07", 4) != 0)
        return NULL;
    CE_TRY(read_at(z->u.spool, field(locator, 8, 8), end64, sizeof end64));
    *count = field(end64, 32, 8);
    *offset = field(end64, 48, 8);
    return memcmp(end64, "PK\x06\x06", 4) == 0 ? NULL : damaged();
}

static ce_incoming_kind kind_of(const char *name, unsigned mode)
{
    if (ce_ends_with(name, "/") || ce_ends_with(name, "\\") || (mode & AE_IFMT) == AE_IFDIR)
        return CE_INCOMING_FOLDER;
    if ((mode & AE_IFMT) == AE_IFLNK)
        return CE_INCOMING_LINK;
    /* zip calls what it read from standard input a pipe. */
    return (mode & AE_IFMT) == AE_IFCHR || (mode & AE_IFMT) == AE_IFBLK ? CE_INCOMING_DEVICE
                                                                        : CE_INCOMING_FILE;
}

static ce_error *read_record(zip *z, ce_reader *input)
{
    unsigned char record[CENTRAL_SIZE];
    CE_TRY(ce_reader_take(input, record, sizeof record));
    if (memcmp(record, "PK\x01\x02", 4) != 0)
        return damaged();
    if (field(record, 28, 2) > CE_PATH_LIMIT)
        return ce_fail(CE_BAD_ARCHIVE, "it has a name longer than the limit of %d bytes",
                       CE_PATH_LIMIT);
    member m = read_common(record + 8);
    m.offset = field(record, 42, 4);
    CE_TRY(read_name(z->arena, input, record + 28, &m));
    unsigned mode = record[5] == MADE_ON_UNIX ? (unsigned)field(record, 40, 2) : 0;
    m.in.kind = kind_of(m.in.path, mode);
    m.in.executable = (mode & 0111) != 0;
    m.in.within = z->u.within;
    m.in.rules = CE_RULES_WINDOWS;
    CE_PUSH(z->arena, z->members, m);
    return ce_reader_take(input, NULL, field(record, 32, 2));
}

static ce_error *read_directory(zip *z)
{
    int64_t offset = 0, count = 0;
    CE_TRY(find_directory(z, &offset, &count));
    if (count > CE_ENTRY_LIMIT)
        return ce_fail(CE_BAD_ARCHIVE, "it has more entries than the limit of %d", CE_ENTRY_LIMIT);
    ce_reader *input = ce_reader_of_spool(z->u.spool, offset, -1);
    ce_error *err = NULL;
    for (int64_t i = 0; !err && i < count; i++)
        err = read_record(z, input);
    ce_reader_close(input);
    return err;
}

/* A member's content, which fails at its end when the checksum does not fit. */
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
    c->crc = libdeflate_crc32(c->crc, source->at, source->left);
    ce_reader_drop(source, source->left);
    return NULL;
}

static void release_content(ce_reader *reader)
{
    ce_reader_close(((content *)reader)->inflated);
    ce_reader_close(((content *)reader)->stored);
}

/* Close `*out` even after a failure. */
static ce_error *open_member(const zip *z, const member *m, ce_reader **out)
{
    unsigned char local[LOCAL_SIZE];
    *out = NULL;
    if (m->flags & ENCRYPTED || (m->method != STORED && m->method != DEFLATED))
        return ce_fail(CE_BAD_ARCHIVE, "its entry '%s' is encrypted, or not packed with deflate",
                       m->in.path);
    CE_TRY(read_at(z->u.spool, m->offset, local, sizeof local));
    int64_t start = m->offset + LOCAL_SIZE + field(local, 26, 2) + field(local, 28, 2);
    content *c = ce_calloc(sizeof *c);
    *c = (content){.reader = {.fill = fill_content, .release = release_content},
                   .stored = ce_reader_of_spool(z->u.spool, start, m->stored_size),
                   .stated_crc = m->crc};
    *out = &c->reader;
    unsigned flags = m->in.size > LARGE_MEMBER ? CE_DECODE_AHEAD : 0;
    return m->method == STORED
               ? NULL
               : ce_codec_open(&ce_codec_deflate, c->stored, z->u.pool, flags, &c->inflated);
}

static ce_error *put_member(void *state, size_t index)
{
    const zip *z = state;
    ce_reader *reader = NULL;
    ce_arena *scratch = ce_arena_new();
    ce_error *err = open_member(z, &z->members.at[index], &reader);
    if (!err)
        err = ce_sink_put(z->u.sink, scratch, &z->members.at[index].in, reader);
    ce_reader_close(reader);
    ce_arena_free(scratch);
    return err;
}

static ce_error *read_link(zip *z, member *m)
{
    ce_reader *reader = NULL;
    ce_error *err = open_member(z, m, &reader);
    if (!err)
        err = ce_reader_peek(reader, CE_PATH_LIMIT + 1);
    if (!err)
        m->in.link = ce_strndup(z->arena, (const char *)reader->at, reader->left);
    ce_reader_close(reader);
    return err;
}

static int largest_first(const void *a, const void *b)
{
    int64_t first = ((const member *)a)->in.size, second = ((const member *)b)->in.size;
    return (first < second) - (first > second);
}

static ce_error *unpack_members(zip *z)
{
    ce_map places = {.arena = z->arena};
    size_t count = 0;
    for (size_t i = 0; i < z->members.len; i++) {
        member m = z->members.at[i];
        bool wanted = false;
        CE_TRY(m.in.kind == CE_INCOMING_LINK ? read_link(z, &m) : NULL);
        CE_TRY(ce_sink_admit(z->u.sink, z->arena, &m.in, &wanted));
        if (!wanted)
            continue;
        /* Of two members with one name the later counts, whichever thread is quicker. */
        size_t place = count;
        if (!ce_map_get(&places, m.in.path, &place))
            ce_map_put(&places, m.in.path, count++);
        z->members.at[place] = m;
    }
    if (count)
        qsort(z->members.at, count, sizeof(member), largest_first);
    return ce_thread_pool_each(z->u.pool, count, put_member, z);
}

static bool is_conda_payload(const char *name)
{
    return ce_glob("pkg-*.tar.zst", name) && !strchr(name, '/');
}

static ce_error *unpack_conda(const zip *z, ce_reader *payload)
{
    ce_unpacker u = z->u;
    u.rules = CE_RULES_CONDA;
    return ce_unpack_tar(u, payload);
}

/* Finds a .conda package's payload while it downloads, when the local records allow that. */
static ce_error *find_conda_payload(zip *z, ce_reader *input, ce_reader **payload)
{
    for (;;) {
        unsigned char local[LOCAL_SIZE];
        CE_TRY(ce_reader_peek(input, LOCAL_SIZE));
        if (!ce_reader_starts_with(input, "PK\x03\x04", 4))
            return NULL;
        CE_TRY(ce_reader_take(input, local, sizeof local));
        member m = read_common(local + 6);
        CE_TRY(read_name(z->arena, input, local + 26, &m));
        if (m.flags & (ENCRYPTED | SIZES_FOLLOW) || m.method != STORED)
            return NULL;
        if (is_conda_payload(m.in.path))
            *payload = ce_reader_slice(input, m.stored_size);
        if (!ce_streq(m.in.path, "metadata.json") && !ce_glob("info-*.tar.zst", m.in.path))
            return NULL;
        CE_TRY(ce_reader_take(input, NULL, m.stored_size));
    }
}

ce_error *ce_unpack_zip(ce_unpacker u, ce_reader *input)
{
    zip z = {.u = u, .arena = ce_arena_new()};
    ce_reader *payload = NULL;
    ce_error *err = find_conda_payload(&z, input, &payload);
    if (!err && !payload)
        err = read_directory(&z);
    for (size_t i = 0; !err && !payload && i < z.members.len; i++)
        if (is_conda_payload(z.members.at[i].in.path))
            err = open_member(&z, &z.members.at[i], &payload);
    if (!err)
        err = payload ? unpack_conda(&z, payload) : unpack_members(&z);
    ce_reader_close(payload);
    ce_arena_free(z.arena);
    return err;
}
