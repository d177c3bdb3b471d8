#include "archive/libarchive.h"

#include <locale.h>
#include <stdio.h>

void ce_libarchive_prepare(void)
{
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        (void)setlocale(LC_CTYPE, "en_US.UTF-8");
}

static la_ssize_t on_read(struct archive *archive, void *state, const void **bytes)
{
    (void)archive;
    ce_libarchive *from = state;
    if (!from->input_error)
        from->input_error = ce_reader_peek(from->input, 1);
    if (from->input_error)
        return ARCHIVE_FATAL;
    size_t size = from->input->left;
    *bytes = from->input->at;
    ce_reader_drop(from->input, size);
    from->position += (int64_t)size;
    return (la_ssize_t)size;
}

static la_int64_t on_seek(struct archive *archive, void *state, la_int64_t offset, int whence)
{
    (void)archive;
    ce_libarchive *from = state;
    int64_t size = from->end - from->base, origin = whence == SEEK_END ? size : 0;
    if (whence == SEEK_CUR)
        origin = from->position;
    if (offset < -origin || offset > size - origin)
        return ARCHIVE_FATAL;
    from->position = origin + offset;
    ce_reader_close(from->input);
    from->input = ce_reader_of_spool(from->spool, from->base + from->position, -1);
    return from->position;
}

ce_error *ce_libarchive_open(ce_libarchive *from, int (*support)(struct archive *))
{
    from->archive = archive_read_new();
    if (!from->archive)
        return ce_fail(CE_FAILED, "cannot start libarchive");
    support(from->archive);
    archive_read_set_callback_data(from->archive, from);
    archive_read_set_read_callback(from->archive, on_read);
    if (from->spool) {
        archive_read_set_seek_callback(from->archive, on_seek);
        on_seek(from->archive, from, 0, SEEK_SET);
    }
    return archive_read_open1(from->archive) == ARCHIVE_OK ? NULL : ce_libarchive_fail(from);
}

void ce_libarchive_close(ce_libarchive *from)
{
    archive_read_free(from->archive);
    ce_error_free(from->input_error);
    if (from->spool)
        ce_reader_close(from->input);
}

ce_error *ce_libarchive_fail(ce_libarchive *from)
{
    ce_error *err = from->input_error;
    from->input_error = NULL;
    if (err)
        return err;
    if (from->input && from->input->ended)
        return ce_cut_short();
    const char *reason = archive_error_string(from->archive);
    return ce_fail(CE_BAD_ARCHIVE, "the archive is damaged (%s)", reason ? reason : "no details");
}

typedef struct {
    ce_reader reader;
    ce_libarchive *from;
    int64_t position, size;
    /* The block that was read last. A sparse file has holes before and after blocks. */
    const void *block;
    size_t block_size;
    la_int64_t block_at;
} content;

static ce_error *fill_content(ce_reader *reader)
{
    static const unsigned char hole[4096];
    content *c = (content *)reader;
    while (!c->block_size && c->position >= c->block_at) {
        int result =
            archive_read_data_block(c->from->archive, &c->block, &c->block_size, &c->block_at);
        if (result == ARCHIVE_EOF) {
            c->block_size = 0;
            c->block_at = c->size;
            break;
        }
        if (result != ARCHIVE_OK)
            return ce_libarchive_fail(c->from);
    }
    if (c->position < c->block_at) {
        reader->at = hole;
        reader->left = (size_t)CE_MIN(c->block_at - c->position, (int64_t)sizeof hole);
    } else {
        reader->at = c->block;
        reader->left = c->block_size;
        c->block_size = 0;
    }
    c->position += (int64_t)reader->left;
    return NULL;
}

ce_reader *ce_libarchive_content(ce_libarchive *from, int64_t size)
{
    content *c = ce_calloc(sizeof *c);
    *c = (content){.reader.fill = fill_content, .from = from, .size = size};
    return &c->reader;
}
