#include "manifest/msvc.h"

#include "manifest/query.h"

ce_error *ce_msvc_release_within(ce_ctx *ctx, const char *first, const char *last,
                                 ce_msvc_release *out)
{
    *out = (ce_msvc_release){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/msvc_toolset.sql", first, last));
    if (rows.len)
        *out = (ce_msvc_release){.toolset = ce_cell(&rows.at[0], "toolset"),
                                 .studio = ce_cell(&rows.at[0], "studio"),
                                 .component = ce_cell(&rows.at[0], "component")};
    return NULL;
}
