#include "store/copy.h"

#include "platform/clone.h"
#include "platform/thread_pool.h"

#include <stdlib.h>

enum { PIECE_SIZE = 256 * 1024 };

ce_error *ce_copy_open(const char *original, const char *path, ce_copy *out, ce_partial *reader)
{
    *out = (ce_copy){0};
    *reader = (ce_partial){0};
    CE_TRY(ce_os_open(&out->original, original, CE_OPEN_READ));
    CE_TRY(ce_os_size(out->original, &out->size));
    ce_extents_add(&reader->held, (ce_extent){.start = 0, .end = out->size});
    CE_TRY(ce_remove_tree(path));
    CE_TRY(ce_os_open(&out->writer, path, CE_OPEN_NEW));
    return ce_os_open(&reader->file, path, CE_OPEN_READ);
}

static ce_error *copy_pieces(ce_copy *copy, char *piece)
{
    for (int64_t done = 0; done < copy->size;) {
        size_t size = (size_t)CE_MIN(copy->size - done, PIECE_SIZE), got = 0;
        CE_TRY(ce_interruption());
        if (ce_spool_look(copy->spool).stopped)
            return ce_fail(CE_INTERRUPTED, "interrupted");
        CE_TRY(ce_os_read_at(copy->original, done, piece, size, &got));
        if (got < size)
            return ce_hint(ce_fail(CE_IO, "the file shrank while it was read"),
                           "try again when nothing else is writing it");
        CE_TRY(ce_os_write_at(copy->writer, done, piece, size));
        done += (int64_t)size;
        ce_spool_advance(copy->spool, done, done, 0);
    }
    return NULL;
}

static void fill(void *state)
{
    ce_copy *copy = state;
    char *piece = ce_realloc(NULL, PIECE_SIZE);
    /* The file may have grown since it was measured, and the hash would not see the rest. */
    ce_error *err = ce_os_clone(copy->original, copy->writer)
                        ? ce_os_truncate(copy->writer, copy->size)
                        : copy_pieces(copy, piece);
    free(piece);
    copy->error = ce_first(err, ce_os_close(copy->writer));
    copy->writer = NULL;
    if (copy->error) {
        ce_spool_stop(copy->spool);
        return;
    }
    ce_spool_advance(copy->spool, copy->size, copy->size, 0);
    ce_spool_complete(copy->spool);
}

void ce_copy_start(ce_copy *copy, ce_spool *spool)
{
    copy->spool = spool;
    if (!ce_ok(ce_os_thread_start(&copy->thread, fill, copy)))
        fill(copy);
}

ce_error *ce_copy_wait(ce_copy *copy)
{
    ce_os_thread_join(copy->thread);
    return copy->error;
}

ce_error *ce_copy_close(ce_copy *copy)
{
    return ce_first(ce_os_close(copy->writer), ce_os_close(copy->original));
}

ce_error *ce_copy_whole(const char *original, const char *path)
{
    ce_copy copy;
    ce_partial reader;
    ce_error *err = ce_copy_open(original, path, &copy, &reader);
    if (!err) {
        copy.spool = ce_spool_new();
        fill(&copy);
        ce_spool_free(copy.spool);
    }
    return ce_first(ce_first(err, copy.error),
                    ce_first(ce_copy_close(&copy), ce_partial_close(&reader)));
}
