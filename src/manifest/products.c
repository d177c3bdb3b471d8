#include "manifest/products.h"

#include "manifest/query.h"

ce_error *ce_indexed_products(ce_ctx *ctx, ce_products *out)
{
    *out = (ce_products){0};
    ce_rows rows, labels;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/indexed_products.sql"));
    for (size_t i = 0; i < rows.len; i++) {
        ce_product product = {.name = ce_cell(&rows.at[i], "name"),
                              .folder = ce_cell(&rows.at[i], "folder")};
        CE_TRY(ce_query(ctx, &labels, "manifest/sql/known_labels.sql", product.name));
        for (size_t k = 0; k < labels.len; k++)
            CE_PUSH(ctx->arena, product.known_labels, ce_cell(&labels.at[k], "label"));
        CE_PUSH(ctx->arena, *out, product);
    }
    return NULL;
}
