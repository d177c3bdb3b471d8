#include "manifest/math_clashes.h"

#include "manifest/query.h"

ce_error *ce_math_clashes_after(ce_ctx *ctx, const char *glibc, ce_math_clashes *out)
{
    *out = (ce_math_clashes){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/math_clashes.sql", glibc));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out,
                (ce_math_clash){.function = ce_cell(&rows.at[i], "function"),
                                .glibc = ce_cell(&rows.at[i], "glibc")});
    return NULL;
}
