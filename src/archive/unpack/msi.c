/* MSI packages. Windows pushes their files' bytes where the sink pulls them, so each passes
 * through a scratch file. */
#include "platform/msi.h"
#include "archive/unpack/unpack.h"
#include "base/path.h"

typedef struct {
    ce_unpacker u;
    ce_arena *arena;
    ce_file *scratch;
    ce_incoming entry;
    int64_t written;
} package;

static ce_error *on_begin(void *state, const char *path, int64_t size, bool *wanted)
{
    package *p = state;
    p->entry =
        (ce_incoming){.within = p->u.within, .path = path, .rules = CE_RULES_WINDOWS, .size = size};
    p->written = 0;
    CE_TRY(ce_interruption());
    return ce_sink_admit(p->u.sink, p->arena, &p->entry, wanted);
}

static ce_error *on_write(void *state, const void *bytes, size_t size)
{
    package *p = state;
    p->written += (int64_t)size;
    return ce_os_write_at(p->scratch, p->written - (int64_t)size, bytes, size);
}

static ce_error *on_end(void *state)
{
    package *p = state;
    ce_spool *spool = ce_spool_new();
    ce_spool_start(spool, p->scratch, (ce_spool_state){.written = p->written, .complete = true});
    ce_reader *content = ce_reader_of_spool(spool, 0, p->written);
    ce_error *err = ce_sink_put(p->u.sink, p->arena, &p->entry, content);
    ce_reader_close(content);
    ce_spool_free(spool);
    return err;
}

static ce_error *read_package(ce_unpacker u, ce_arena *arena, const char *path)
{
    package p = {.u = u, .arena = arena};
    const char *cabinets = ce_path(arena, u.scratch_folder, "cabinets");
    CE_TRY(ce_remove_tree(cabinets));
    CE_TRY(ce_make_folders(cabinets));
    CE_TRY(ce_os_open(&p.scratch, ce_path(arena, u.scratch_folder, "file"), CE_OPEN_UPDATE));
    ce_error *err = ce_os_read_msi(
        path, cabinets,
        &(ce_msi_reader){.begin = on_begin, .write = on_write, .end = on_end, .state = &p});
    return ce_first(err, ce_os_close(p.scratch));
}

static ce_error *save(ce_reader *content, const char *path)
{
    ce_file *file = NULL;
    ce_error *err = ce_os_open(&file, path, CE_OPEN_REPLACE);
    while (!err && !(err = ce_reader_peek(content, 1)) && content->left) {
        err = ce_os_write(file, content->at, content->left);
        ce_reader_drop(content, content->left);
    }
    return ce_first(err, ce_os_close(file));
}

/* Windows opens a package by name and alone, so it gets a copy even of a download. */
ce_error *ce_unpack_msi(ce_unpacker u, ce_reader *input)
{
    ce_arena *arena = ce_arena_new();
    const char *path = ce_path(arena, u.scratch_folder, "package.msi");
    ce_error *err = ce_make_folders(u.scratch_folder);
    if (!err)
        err = save(input, path);
    /* Its reader runs only on Windows and is not fuzzed, so it gets no bytes that may be forged. */
    if (!err)
        err = ce_spool_await_proof(u.spool);
    if (!err)
        err = read_package(u, arena, path);
    ce_arena_free(arena);
    return err;
}
