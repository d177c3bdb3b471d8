#include "project/find.h"

#include "base/path.h"
#include "config/trust.h"
#include "platform/os.h"
#include "platform/presence.h"
#include "prefix/pin.h"

ce_error *ce_project_find(ce_ctx *ctx, const char *name, const char **path)
{
    CE_TRY(ce_hint(ce_find_upward(ctx->arena, name, path),
                   "name the file, or work in a folder whose whole path you can read"));
    if (!*path || ce_streq(*path, ce_path(ctx->arena, ce_os_cwd(ctx->arena), name)))
        return NULL;
    CE_PUSH(ctx->arena, ctx->found_above, *path);
    return ce_trust_check(ctx->arena, &ctx->settings, *path);
}

ce_error *ce_project_find_beside(ce_ctx *ctx, const char *found, const char *name,
                                 const char **path)
{
    *path = ce_path(ctx->arena, ce_path_parent(ctx->arena, found), name);
    if (!ce_strs_has(ctx->found_above, found))
        return NULL;
    CE_PUSH(ctx->arena, ctx->found_above, *path);
    bool there = false;
    CE_TRY(ce_look_for(*path, &there));
    return there ? ce_trust_check(ctx->arena, &ctx->settings, *path) : NULL;
}
