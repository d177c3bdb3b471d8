#include "ops/write_lock.h"

#include "ops/provision.h"
#include "platform/os.h"
#include "platform/presence.h"

enum { LARGEST_COMPARED = 16 * 1024 * 1024 };

bool ce_file_holds_lock(ce_arena *arena, const char *path, const ce_lockfile *lock)
{
    char *present = NULL;
    return ce_is_file(path) && ce_ok(ce_read_text(arena, path, LARGEST_COMPARED, &present)) &&
           ce_streq(present, ce_lockfile_text(arena, lock));
}

ce_error *ce_save_lock(ce_ctx *ctx, const ce_lockfile *lock, const char *path, bool *changed)
{
    const char *text = ce_lockfile_text(ctx->arena, lock);
    *changed = !ce_file_holds_lock(ctx->arena, path, lock);
    return *changed && !ctx->dry_run ? ce_replace_file(path, text, strlen(text)) : NULL;
}

ce_error *ce_write_lock(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                        const char *path, ce_written_lock *out)
{
    ce_lockfile previous;
    ce_error *err = ce_lockfile_read(ctx, path, path, &previous);
    if (ce_is_read_failure(err) || (err && err->code == CE_NEWER_FORMAT))
        return err;
    if (!ce_ok(err))
        previous = (ce_lockfile){0};
    CE_TRY(ce_lockfile_make(ctx, request, machines, &previous, &out->lock));
    return ce_save_lock(ctx, &out->lock, path, &out->changed);
}
