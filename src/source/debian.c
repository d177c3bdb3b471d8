/* The distribution's packages of an older g++, which apt-get downloads without root. */
#include "base/path.h"
#include "platform/os.h"
#include "source/client.h"

static ce_error *download(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files)
{
    (void)routes;
    ce_arena *arena = ctx->arena;
    if (ctx->offline)
        return ce_fail(CE_UNREACHABLE, "g++ is not in the store, and --offline was given");
    ce_spawn spawn = {.argv = CE_STRS(arena, "apt-get", "download", "--quiet", "--")};
    CE_TRY(ce_client_folder(ctx, "apt", &spawn.folder));
    for (size_t i = 0; i < files->len; i++) {
        const ce_artifact *artifact = files->at[i].artifact;
        CE_PUSH(arena, spawn.argv, ce_format(arena, "%s=%s", artifact->name, artifact->version));
    }
    ce_note(ctx, "downloading g++ with apt-get");
    ce_spawn_result result;
    CE_TRY(ce_os_run(arena, &spawn, &result));
    if (result.status != 0)
        return ce_hint(ce_fail(CE_UNREACHABLE, "apt-get could not download g++: %s",
                               ce_client_last_line(arena, result.output)),
                       "its package lists may be out of date: `apt-get update` renews them");
    for (size_t i = 0; i < files->len; i++)
        CE_TRY(ce_client_deliver(arena, ce_path(arena, spawn.folder, files->at[i].artifact->path),
                                 &files->at[i]));
    files->len = 0;
    return NULL;
}

const ce_source ce_source_debian = {
    .name = "debian",
    .title = "the distribution",
    .download = download,
};
