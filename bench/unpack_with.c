/* Unpacks an archive with cudaenv's reader, or with the library's reader that could replace it.
 * All of them write through the same sink, so only the reading differs.
 *
 * Usage: unpack_with cudaenv|cudaenv-zlib|liblzma|libarchive ARCHIVE FOLDER [PATTERN-TO-SKIP] */
#include "archive/codec/codec.h"
#include "archive/unpack/unpack.h"
#include "platform/os.h"

#include <lzma.h>
#include <stdatomic.h>
#include <stdio.h>

enum { XZ_MEMORY = 384 * 1024 * 1024 }; /* what cudaenv allows its own xz reader */

static ce_error *start_liblzma(ce_decoder *decoder)
{
    lzma_mt options = {.flags = LZMA_CONCATENATED,
                       .threads = (uint32_t)ce_thread_pool_threads(decoder->pool),
                       .memlimit_threading = XZ_MEMORY,
                       .memlimit_stop = XZ_MEMORY};
    lzma_ret result = lzma_stream_decoder_mt(decoder->state, &options);
    return result == LZMA_OK ? NULL : ce_cannot_start(&ce_codec_xz);
}

static ce_error *step_liblzma(ce_decoder *decoder, unsigned char *out, size_t *size, bool *ended)
{
    lzma_stream *stream = decoder->state;
    ce_reader *input = decoder->input;
    CE_TRY(ce_reader_peek(input, 1));
    stream->next_in = input->at;
    stream->avail_in = input->left;
    stream->next_out = out;
    stream->avail_out = *size;
    lzma_ret result = lzma_code(stream, input->left ? LZMA_RUN : LZMA_FINISH);
    ce_reader_drop(input, input->left - stream->avail_in);
    *size -= stream->avail_out;
    *ended = result == LZMA_STREAM_END;
    return *ended || result == LZMA_OK ? NULL : ce_damaged(&ce_codec_xz);
}

static void stop_liblzma(ce_decoder *decoder)
{
    lzma_end(decoder->state);
}

static ce_error *unpack_with_liblzma(ce_unpacker u)
{
    static const ce_codec threaded = {.name = "xz",
                                      .state_size = sizeof(lzma_stream),
                                      .start = start_liblzma,
                                      .step = step_liblzma,
                                      .stop = stop_liblzma};
    ce_reader *input = ce_reader_of_spool(u.spool, 0, -1), *decoded = NULL;
    ce_error *err = ce_codec_open(&threaded, input, u.pool, CE_DECODE_AHEAD, &decoded);
    if (!err)
        err = ce_unpack_tar(u, decoded);
    ce_reader_close(decoded);
    ce_reader_close(input);
    return err;
}

typedef struct {
    ce_unpacker u;
    atomic_size_t next; /* the first member that no thread has taken */
} shared_zip;

static ce_error *put_entry(ce_unpacker u, ce_libarchive *from, struct archive_entry *entry)
{
    ce_arena *scratch = ce_arena_new();
    bool is_file = archive_entry_filetype(entry) == AE_IFREG, wanted = false;
    ce_incoming in = {.within = "",
                      .path = archive_entry_pathname(entry),
                      .kind = is_file ? CE_INCOMING_FILE : CE_INCOMING_FOLDER,
                      .size = archive_entry_size(entry)};
    ce_reader *content = ce_libarchive_content(from, in.size);
    ce_error *err = ce_sink_admit(u.sink, scratch, &in, &wanted);
    if (!err && wanted)
        err = ce_sink_put(u.sink, scratch, &in, content);
    ce_reader_close(content);
    ce_arena_free(scratch);
    return err;
}

/* Each thread has a reader of its own, which seeks past the members that others have taken. */
static ce_error *read_zip_on_thread(void *state, size_t thread)
{
    (void)thread;
    shared_zip *zip = state;
    ce_libarchive from = {.spool = zip->u.spool, .end = ce_spool_look(zip->u.spool).written};
    ce_error *err = ce_libarchive_open(&from, archive_read_support_format_zip_seekable);
    for (size_t index = 0, taken = zip->next++; !err; index++) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(from.archive, &entry);
        if (result == ARCHIVE_EOF)
            break;
        if (result != ARCHIVE_OK) {
            err = ce_libarchive_fail(&from);
        } else if (index == taken) {
            err = put_entry(zip->u, &from, entry);
            taken = zip->next++;
        }
    }
    ce_libarchive_close(&from);
    return err;
}

static ce_error *unpack_with(const char *reader, ce_unpacker u)
{
    if (ce_streq(reader, "liblzma"))
        return unpack_with_liblzma(u);
    if (ce_streq(reader, "libarchive"))
        return ce_thread_pool_each(u.pool, (size_t)ce_thread_pool_threads(u.pool),
                                   read_zip_on_thread, &(shared_zip){.u = u});
    if (ce_streq(reader, "cudaenv"))
        ce_deflate_prepare();
    else if (!ce_streq(reader, "cudaenv-zlib"))
        return ce_fail(CE_USAGE, "there is no reader \"%s\"", reader);
    return ce_unpack(u);
}

static bool is_kept(const void *skipped, const char *path)
{
    return !skipped || !ce_glob(skipped, path);
}

static ce_error *run(ce_arena *arena, ce_strs args)
{
    if (args.len < 3)
        return ce_fail(CE_USAGE, "usage: unpack_with READER ARCHIVE FOLDER [PATTERN-TO-SKIP]");
    ce_file *file = NULL;
    CE_TRY(ce_os_open(&file, args.at[1], CE_OPEN_READ));
    ce_member_filter filter = {.keep = is_kept, .rules = args.len > 3 ? args.at[3] : NULL};
    ce_unpacker u = {.pool = ce_thread_pool_new(ce_os_cores()),
                     .spool = ce_spool_new(),
                     .sink = ce_sink_new(arena, filter, args.at[2]),
                     .within = ""};
    ce_spool_start(u.spool, file,
                   (ce_spool_state){.written = ce_os_stat(args.at[1]).size, .complete = true});
    ce_error *err = unpack_with(args.at[0], u);
    ce_thread_pool_free(u.pool);
    ce_spool_free(u.spool);
    return ce_first(err, ce_os_close(file));
}

int main(int argc, char **argv)
{
    ce_arena *arena = ce_arena_new();
    ce_libarchive_prepare();
    ce_error *err = run(arena, ce_os_start(arena, argc, argv));
    if (err)
        (void)fprintf(stderr, "error: %s\n", err->message);
    ce_arena_free(arena);
    return ce_ok(err) ? 0 : 1;
}
