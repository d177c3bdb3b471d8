#include "manifest/python_wheels.h"

#include "manifest/query.h"

ce_error *ce_python_wheels_load(ce_ctx *ctx, ce_python_wheels *out)
{
    *out = (ce_python_wheels){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/python_wheels.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out,
                (ce_python_wheel){.package = ce_cell(&rows.at[i], "package"),
                                  .python = ce_cell(&rows.at[i], "python"),
                                  .first = ce_cell(&rows.at[i], "first"),
                                  .last = ce_cell(&rows.at[i], "last")});
    return NULL;
}
