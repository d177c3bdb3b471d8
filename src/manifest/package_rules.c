#include "manifest/package_rules.h"

#include "manifest/query.h"

static ce_bringer read_bringer(ce_arena *arena, const ce_row *row)
{
    const char *kind = ce_cell(row, "kind");
    return (ce_bringer){.package = ce_cell(row, "package"),
                        .extras = ce_cell_words(arena, row, "extras"),
                        .releases = ce_split(arena, ce_cell(row, "releases"), ","),
                        .brings = ce_cell_words(arena, row, "brings"),
                        .companion = ce_streq(kind, "companion"),
                        .linked = ce_streq(kind, "linked"),
                        .loose = ce_streq(kind, "loose") || ce_streq(kind, "beside"),
                        .beside = ce_streq(kind, "beside"),
                        .extension = ce_streq(kind, "extension"),
                        .linux_only = ce_cell(row, "linux_only") != NULL,
                        .cc_first = ce_cell(row, "cc_first"),
                        .needs_nvcc = ce_cell(row, "needs_nvcc") != NULL};
}

static ce_cpu_package read_cpu_package(ce_arena *arena, const ce_row *row)
{
    return (ce_cpu_package){.package = ce_cell(row, "package"),
                            .releases = ce_split(arena, ce_cell(row, "releases"), ","),
                            .local = ce_cell(row, "local"),
                            .gpu_package = ce_cell(row, "gpu_package"),
                            .on_purpose = ce_cell(row, "on_purpose") != NULL};
}

static ce_image read_image(ce_arena *arena, const ce_row *row)
{
    return (ce_image){.pattern = ce_cell(row, "pattern"),
                      .first = ce_cell(row, "first"),
                      .last = ce_cell(row, "last"),
                      .packages = ce_cell_words(arena, row, "packages")};
}

static ce_maker_index read_index(ce_arena *arena, const ce_row *row)
{
    return (ce_maker_index){.framework = ce_cell(row, "framework"),
                            .first = ce_cell(row, "first"),
                            .last = ce_cell(row, "last"),
                            .cuda = ce_cell(row, "cuda"),
                            .option = ce_cell(row, "option"),
                            .url = ce_cell(row, "url"),
                            .package = ce_cell(row, "package"),
                            .release = ce_cell(row, "release"),
                            .local = ce_cell(row, "local"),
                            .unless = ce_cell_words(arena, row, "unless")};
}

static ce_unstated_limit read_limit(const ce_row *row)
{
    return (ce_unstated_limit){.framework = ce_cell(row, "framework"),
                               .first = ce_cell(row, "first"),
                               .last = ce_cell(row, "last"),
                               .requirement = ce_cell(row, "requirement")};
}

ce_error *ce_package_rules_load(ce_ctx *ctx, ce_package_rules *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_package_rules){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/bringers.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, out->bringers, read_bringer(arena, &rows.at[i]));
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/cpu_packages.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, out->cpu_packages, read_cpu_package(arena, &rows.at[i]));
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/images.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, out->images, read_image(arena, &rows.at[i]));
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/maker_indexes.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, out->indexes, read_index(arena, &rows.at[i]));
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/unstated_limits.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, out->limits, read_limit(&rows.at[i]));
    return NULL;
}

ce_error *ce_maker_hosts(ce_ctx *ctx, ce_strs *out)
{
    *out = (ce_strs){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/maker_hosts.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out, ce_cell(&rows.at[i], "host"));
    return NULL;
}
