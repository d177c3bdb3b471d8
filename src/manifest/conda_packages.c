#include "manifest/conda_packages.h"

#include "manifest/query.h"

static ce_archive read_package(const ce_row *row)
{
    return (ce_archive){.source = "conda",
                        .name = ce_cell(row, "name"),
                        .version = ce_cell(row, "version"),
                        .path = ce_cell(row, "path"),
                        .sha256 = ce_cell(row, "sha256"),
                        .size = ce_cell_int(row, "size"),
                        .license = ce_cell(row, "license")};
}

static ce_archives read_packages(ce_arena *arena, ce_rows rows)
{
    ce_archives packages = {0};
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, packages, read_package(&rows.at[i]));
    return packages;
}

ce_error *ce_conda_gcc_majors(ce_ctx *ctx, const char *platform, ce_strs *out)
{
    *out = (ce_strs){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/gcc_majors.sql", platform));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out, ce_cell(&rows.at[i], "gcc"));
    return NULL;
}

ce_error *ce_conda_gcc_packages(ce_ctx *ctx, const char *platform, const char *major,
                                const char *glibc, ce_archives *out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/gcc_packages.sql", platform, major, glibc));
    *out = read_packages(ctx->arena, rows);
    return NULL;
}

ce_error *ce_conda_binding_find(ce_ctx *ctx, const char *framework, const char *platform,
                                const char *tag, const char *cuda, ce_conda_binding *out)
{
    *out = (ce_conda_binding){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/conda_bindings.sql", framework, platform, tag, cuda));
    if (rows.len)
        *out =
            (ce_conda_binding){.packages = read_packages(ctx->arena, rows),
                               .glibc = ce_cell(&rows.at[0], "glibc"),
                               .requirements = ce_cell_words(ctx->arena, &rows.at[0], "requires")};
    return NULL;
}

ce_error *ce_zlibwapi_for(ce_ctx *ctx, const char *cudnn, ce_zlibwapi *out)
{
    *out = (ce_zlibwapi){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/zlibwapi.sql", cudnn));
    if (rows.len)
        *out = (ce_zlibwapi){.package = read_package(&rows.at[0]),
                             .file = ce_cell(&rows.at[0], "file"),
                             .certain = ce_cell_int(&rows.at[0], "certain") != 0};
    return NULL;
}
