#include "manifest/headers.h"

#include "manifest/query.h"

ce_error *ce_headers_load(ce_ctx *ctx, ce_headers *out)
{
    ce_rows rows;
    *out = (ce_headers){0};
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/headers.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out,
                (ce_header){.pattern = ce_cell(&rows.at[i], "header"),
                            .component = ce_cell(&rows.at[i], "component"),
                            .last = ce_cell(&rows.at[i], "last")});
    return NULL;
}

const ce_header *ce_header_find(ce_headers headers, const char *name)
{
    for (size_t i = 0; i < headers.len; i++)
        if (ce_glob(headers.at[i].pattern, name))
            return &headers.at[i];
    return NULL;
}

const char *ce_main_header(ce_headers headers, const char *component)
{
    for (size_t i = 0; i < headers.len; i++)
        if (ce_streq_case(headers.at[i].component, component))
            return headers.at[i].pattern;
    return NULL;
}
