/* Bindings and their dependencies: a wheel that was built here, else the mirror's, else pip's. */
#include "source/python.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/digest.h"
#include "source/client.h"

char *ce_built_wheels_below(ce_arena *arena, const char *toolkit, const char *platform)
{
    return ce_format(arena, "wheels/cuda-%s-%s", ce_version_head(arena, toolkit, 2), platform);
}

char *ce_built_wheels_folder(ce_arena *arena, const char *home, const ce_plan *plan)
{
    return ce_path(arena, home, ce_built_wheels_below(arena, plan->toolkit, plan->platform));
}

static ce_error *locate(ce_ctx *ctx, const ce_routes *routes, const ce_plan *plan,
                        const ce_artifact *artifact, const char **location)
{
    const char *folder = ce_built_wheels_folder(ctx->arena, ce_home_path(ctx, ""), plan);
    const char *built = ce_path(ctx->arena, folder, artifact->path), *sha256 = NULL;
    bool kept = ce_ok(ce_file_digest(ctx->arena, built, CE_SHA256, -1, &sha256)) &&
                ce_streq(sha256, artifact->sha256);
    *location =
        kept ? built : ce_routes_place(ctx->arena, routes, &ce_source_python, artifact->path);
    return NULL;
}

static ce_error *download(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files)
{
    ce_error *err = ce_pip_download(ctx, routes, files);
    if (err && err->code == CE_UNAVAILABLE)
        return ce_hint(err, "a wheel that was built for the lock travels only in a mirror or a "
                            "bundle, made where the lock was");
    return err;
}

const ce_source ce_source_python = {
    .name = "python",
    .title = "pip's index",
    .mirror_folder = "python",
    .beside_lock = true,
    .locate = locate,
    .download = download,
};
