/* Tar streams in any codec, the Debian packages that wrap one, and libarchive's entries. */
#include "archive/codec/codec.h"
#include "archive/unpack/unpack.h"
#include "platform/os.h"

#include <stdlib.h>
#include <wchar.h>

enum { MAX_DEPTH = 3, LONGEST_TRAILER = 16 * 1024 * 1024 };

/* On POSIX a name is its bytes. On Windows only libarchive's UTF-16 form holds every character. */
static const char *name_of(ce_arena *arena, struct archive_entry *entry,
                           const char *(*bytes_of)(struct archive_entry *),
                           const wchar_t *(*wide_of)(struct archive_entry *))
{
    if (!ce_os_is_windows())
        return bytes_of(entry);
    const wchar_t *wide = wide_of(entry);
    ce_buf name = {.arena = arena};
    if (!wide || !ce_ok(ce_os_to_utf8(CE_UTF16_LE, wide, wcslen(wide) * sizeof *wide, &name)))
        return NULL;
    return ce_buf_text(&name);
}

static ce_incoming describe(ce_unpacker u, ce_arena *arena, struct archive_entry *entry)
{
    ce_incoming in = {
        .within = u.within,
        .path = name_of(arena, entry, archive_entry_pathname, archive_entry_pathname_w),
        .link = name_of(arena, entry, archive_entry_hardlink, archive_entry_hardlink_w),
        .kind = CE_INCOMING_DEVICE,
        .rules = u.rules,
        .size = archive_entry_size(entry),
        .executable = (archive_entry_mode(entry) & 0111) != 0};
    if (in.link) {
        in.kind = CE_INCOMING_HARD_LINK;
    } else if (archive_entry_filetype(entry) == AE_IFLNK) {
        const char *link = name_of(arena, entry, archive_entry_symlink, archive_entry_symlink_w);
        in.kind = CE_INCOMING_LINK;
        in.link = link ? link : "";
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
        in.kind = CE_INCOMING_FILE;
    } else if (archive_entry_filetype(entry) == AE_IFDIR) {
        in.kind = CE_INCOMING_FOLDER;
    }
    return in;
}

static ce_error *put_or_open(ce_unpacker u, ce_arena *scratch, const ce_incoming *in,
                             ce_reader *content)
{
    if (u.depth && in->kind == CE_INCOMING_FILE && ce_ends_with(in->path, "run")) {
        CE_TRY(ce_reader_peek(content, CE_HEAD_SIZE));
        if (ce_is_runfile(content)) {
            if (u.depth == MAX_DEPTH)
                return ce_fail(CE_BAD_ARCHIVE, "it nests more than %d runfiles", MAX_DEPTH);
            u.within = in->path;
            return ce_unpack_runfile(u, content);
        }
    }
    if (u.rules == CE_RULES_WINDOWS && in->kind == CE_INCOMING_FILE && ce_os_is_windows() &&
        ce_ends_with_case(in->path, ".msi")) {
        u.within = in->path;
        return ce_unpack_msi(u, content);
    }
    return ce_sink_put(u.sink, scratch, in, content);
}

static ce_error *take_entry(ce_unpacker u, ce_libarchive *from, struct archive_entry *entry)
{
    ce_arena *scratch = ce_arena_new();
    ce_incoming in = describe(u, scratch, entry);
    bool wanted = false;
    ce_error *err = in.path
                        ? ce_sink_admit(u.sink, scratch, &in, &wanted)
                        : ce_fail(CE_BAD_ARCHIVE, "the name of one of its entries cannot be read");
    if (!err && wanted) {
        ce_reader *content = ce_libarchive_content(from, in.size);
        err = put_or_open(u, scratch, &in, content);
        ce_reader_close(content);
    } else if (!err && from->input->skip && in.kind == CE_INCOMING_FILE &&
               !archive_entry_sparse_count(entry)) {
        from->input->skip(from->input, archive_filter_bytes(from->archive, 0) + in.size);
    }
    ce_arena_free(scratch);
    return err;
}

static ce_error *take_entries(ce_unpacker u, ce_libarchive *from)
{
    for (;;) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(from->archive, &entry);
        if (from->input_error || result < ARCHIVE_WARN || result == ARCHIVE_RETRY)
            return ce_libarchive_fail(from);
        if (result == ARCHIVE_EOF)
            return NULL;
        CE_TRY(take_entry(u, from, entry));
    }
}

ce_error *ce_unpack_entries(ce_unpacker u, ce_libarchive *from, int (*support)(struct archive *))
{
    ce_error *err = ce_libarchive_open(from, support);
    if (!err)
        err = take_entries(u, from);
    ce_libarchive_close(from);
    return err;
}

/* Its first block has a checksum that fits, or is the zeros of an empty archive. */
static bool is_tar(const ce_reader *input)
{
    enum { BLOCK = 512, SUM_AT = 148, SUM_SIZE = 8 };
    if (input->left < BLOCK)
        return false;
    char stated[SUM_SIZE + 1] = {0};
    memcpy(stated, input->at + SUM_AT, SUM_SIZE);
    long sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += i >= SUM_AT && i < SUM_AT + SUM_SIZE ? 0 : input->at[i];
    return !sum || strtol(stated, NULL, 8) == sum + SUM_SIZE * ' ';
}

/* A codec's last checksum lies beyond the tar's end. */
static ce_error *read_trailer(ce_reader *input)
{
    for (size_t seen = 0; seen < LONGEST_TRAILER && !input->ended;) {
        seen += input->left;
        ce_reader_drop(input, input->left);
        CE_TRY(ce_reader_peek(input, 1));
    }
    return NULL;
}

static ce_error *unreadable(ce_unpacker u)
{
    if (u.depth)
        return ce_fail(CE_BAD_ARCHIVE,
                       "its payload is not a tar packed with gzip, bzip2, xz, zstd, "
                       "LZ4 or compress, so cudaenv cannot read it");
    return ce_fail(CE_BAD_ARCHIVE,
                   "it is not an archive or installer of a kind that cudaenv can read");
}

static int support_tar(struct archive *archive)
{
    int result = archive_read_support_format_tar(archive);
    /* On Windows, libarchive would otherwise read names in the system's code page. */
    if (ce_os_is_windows())
        archive_read_set_format_option(archive, "tar", "hdrcharset", "UTF-8");
    return result;
}

/* A libarchive that was built without a codec's library warns, and would run the codec's program
 * instead. A filter cannot be turned off again, so each is tried on a spare reader first. */
static int support_rare_codecs(struct archive *archive)
{
    static int (*const filters[])(struct archive *) = {archive_read_support_filter_compress,
                                                       archive_read_support_filter_lz4,
                                                       archive_read_support_filter_lzop};
    struct archive *spare = archive_read_new();
    for (size_t i = 0; spare && i < CE_COUNT(filters); i++)
        if (filters[i](spare) == ARCHIVE_OK)
            filters[i](archive);
    archive_read_free(spare);
    return archive_read_support_format_raw(archive);
}

static ce_error *unpack_plain(ce_unpacker u, ce_reader *input)
{
    CE_TRY(ce_reader_peek(input, CE_MAGIC_SIZE));
    if (!is_tar(input))
        return unreadable(u);
    CE_TRY(ce_unpack_entries(u, &(ce_libarchive){.input = input}, support_tar));
    return read_trailer(input);
}

/* libarchive decodes it as one raw entry, so that read_trailer() reaches the codec's checksum.
 * Input in none of its codecs passes through, and is then found not to be a tar. */
static ce_error *unpack_rare_codec(ce_unpacker u, ce_reader *input)
{
    ce_libarchive from = {.input = input};
    struct archive_entry *entry = NULL;
    ce_error *err = ce_libarchive_open(&from, support_rare_codecs);
    if (!err && archive_read_next_header(from.archive, &entry) != ARCHIVE_OK)
        err = ce_libarchive_fail(&from);
    ce_reader *decoded = ce_libarchive_content(&from, 0);
    if (!err)
        err = unpack_plain(u, decoded);
    ce_reader_close(decoded);
    ce_libarchive_close(&from);
    return err;
}

ce_error *ce_unpack_tar(ce_unpacker u, ce_reader *input)
{
    const ce_codec *codec = NULL;
    CE_TRY(ce_codec_detect(input, &codec));
    if (is_tar(input) || !input->left)
        return unpack_plain(u, input);
    if (!codec)
        return unpack_rare_codec(u, input);
    ce_reader *decoded = NULL;
    unsigned flags = CE_DECODE_AHEAD | (u.decoding ? CE_DECODE_NESTED : 0);
    CE_TRY(ce_codec_open(codec, input, u.pool, flags, &decoded));
    u.decoding = true;
    ce_error *err = unpack_plain(u, decoded);
    ce_reader_close(decoded);
    return err;
}

ce_error *ce_unpack_deb(ce_unpacker u, ce_reader *input)
{
    enum { MAGIC_SIZE = 8, HEADER_SIZE = 60, SIZE_AT = 48 };
    u.rules = CE_RULES_SYSTEM;
    CE_TRY(ce_reader_take(input, NULL, MAGIC_SIZE));
    for (;;) {
        char header[HEADER_SIZE + 1] = {0};
        CE_TRY(ce_reader_take(input, header, HEADER_SIZE));
        if (!ce_is_digit(header[SIZE_AT]) || !ce_ends_with(header, "`\n"))
            return ce_fail(CE_BAD_ARCHIVE, "the package is damaged");
        int64_t size = strtoll(header + SIZE_AT, NULL, 10);
        if (ce_starts_with(header, "data.tar")) {
            ce_reader *data = ce_reader_slice(input, size);
            ce_error *err = ce_unpack_tar(u, data);
            ce_reader_close(data);
            return err;
        }
        CE_TRY(ce_reader_take(input, NULL, size + size % 2));
    }
}
