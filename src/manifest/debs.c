#include "manifest/debs.h"

#include "manifest/query.h"

ce_error *ce_deb_repository(ce_ctx *ctx, const char *release, const char *platform,
                            const char **folder)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/deb_repository.sql", release, platform));
    if (!rows.len)
        return ce_fail(CE_UNAVAILABLE, "no apt repository is known for CUDA %s on %s", release,
                       platform);
    *folder = ce_cell(&rows.at[0], "folder");
    return NULL;
}

ce_error *ce_deb_hashes_load(ce_ctx *ctx, ce_archives *out)
{
    *out = (ce_archives){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/deb_hashes.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out,
                (ce_archive){.path = ce_cell(&rows.at[i], "path"),
                             .sha256 = ce_cell(&rows.at[i], "sha256"),
                             .size = ce_cell_int(&rows.at[i], "size")});
    return NULL;
}
