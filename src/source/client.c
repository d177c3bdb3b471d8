#include "source/client.h"

#include "base/path.h"
#include "platform/os.h"

static void remove_folder(void *folder)
{
    ce_error_free(ce_remove_tree(folder));
}

ce_error *ce_client_folder(ce_ctx *ctx, const char *prefix, const char **out)
{
    char *folder = NULL;
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_temp_folder(ctx->arena, ce_home_path(ctx, "downloads"), prefix, &folder));
    ce_arena_defer(ctx->arena, remove_folder, folder);
    *out = folder;
    return NULL;
}

ce_error *ce_client_deliver(ce_arena *arena, const char *path, const ce_client_file *file)
{
    const char *staged = ce_format(arena, "%s.client.part", file->target);
    CE_TRY(ce_make_folders(ce_path_parent(arena, staged)));
    CE_TRY(ce_remove_tree(staged));
    if (!ce_ok(ce_os_hardlink(path, staged)))
        CE_TRY(ce_os_copy(path, staged));
    return ce_os_rename(staged, file->target);
}

const char *ce_client_last_line(ce_arena *arena, const char *output)
{
    ce_strs lines = ce_split(arena, ce_trim(arena, output), "\r\n");
    return lines.len ? ce_trim(arena, lines.at[lines.len - 1]) : "it printed nothing";
}
