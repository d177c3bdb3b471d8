#include "manifest/virtual_target.h"

#include "manifest/query.h"

ce_error *ce_virtual_target(ce_ctx *ctx, const char *target, const char **out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/virtual_target.sql", target));
    *out = rows.len ? ce_cell(&rows.at[0], "virtual_target") : target;
    return NULL;
}
