#include "manifest/hardware.h"

#include "manifest/query.h"

ce_error *ce_gpu_facts_load(ce_ctx *ctx, const char *id, const char *name, ce_gpu_facts *out)
{
    *out = (ce_gpu_facts){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/gpu.sql", id, id ? NULL : name));
    if (rows.len == 1)
        *out = (ce_gpu_facts){.name = ce_cell(&rows.at[0], "name"),
                              .cc = ce_cell(&rows.at[0], "cc"),
                              .last_branch = ce_cell(&rows.at[0], "last_branch")};
    return NULL;
}

ce_error *ce_jetson_facts_load(ce_ctx *ctx, const char *l4t, ce_jetson_facts *out)
{
    *out = (ce_jetson_facts){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/jetson.sql", l4t));
    if (rows.len)
        *out = (ce_jetson_facts){.cuda = ce_cell(&rows.at[0], "cuda"),
                                 .platform = ce_cell(&rows.at[0], "platform")};
    return NULL;
}

ce_error *ce_gpu_compat_support(ce_ctx *ctx, const char *name, ce_compat_support *out)
{
    *out = CE_COMPAT_UNKNOWN;
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/compat_gpu.sql", name));
    if (rows.len)
        *out = ce_cell_int(&rows.at[0], "supported") ? CE_COMPAT_SUPPORTED : CE_COMPAT_UNSUPPORTED;
    return NULL;
}
