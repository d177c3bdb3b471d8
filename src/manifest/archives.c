#include "manifest/archives.h"

#include "base/path.h"
#include "manifest/query.h"

static ce_archive read_archive(const ce_row *row)
{
    return (ce_archive){
        .source = ce_cell(row, "source"),
        .product = ce_cell(row, "product"),
        .release = ce_cell(row, "release"),
        .platform = ce_cell(row, "platform"),
        .built = ce_cell(row, "built"),
        .name = ce_cell(row, "name"),
        .version = ce_cell(row, "version"),
        .path = ce_cell(row, "path"),
        .sha256 = ce_cell(row, "sha256"),
        .md5 = ce_cell(row, "md5"),
        .size = ce_cell_int(row, "size"),
        .glibc = ce_cell(row, "glibc"),
        .license = ce_cell(row, "license"),
    };
}

static ce_archives read_archives(ce_arena *arena, ce_rows rows)
{
    ce_archives archives = {0};
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, archives, read_archive(&rows.at[i]));
    return archives;
}

ce_error *ce_releases_load(ce_ctx *ctx, const char *platform, ce_releases *out)
{
    *out = (ce_releases){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/releases.sql", platform));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out,
                (ce_release){.source = ce_cell(&rows.at[i], "source"),
                             .release = ce_cell(&rows.at[i], "release"),
                             .whole = ce_cell_int(&rows.at[i], "whole") != 0});
    return NULL;
}

ce_error *ce_release_archives(ce_ctx *ctx, const ce_release *release, const char *platform,
                              ce_archives *out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/release_archives.sql", release->source,
                    release->release, platform, release->whole ? "1" : "0"));
    *out = read_archives(ctx->arena, rows);
    return NULL;
}

ce_error *ce_library_builds_load(ce_ctx *ctx, const char *product, const char *platform,
                                 ce_library_builds *out)
{
    *out = (ce_library_builds){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/library_archives.sql", product, platform));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out,
                (ce_library_build){.archive = read_archive(&rows.at[i]),
                                   .serves = ce_cell(&rows.at[i], "serves"),
                                   .cc_min = ce_cell(&rows.at[i], "cc_min"),
                                   .cudnn = ce_cell(&rows.at[i], "cudnn"),
                                   .libstdcxx = ce_cell(&rows.at[i], "libstdcxx"),
                                   .libstdcxx_glibc = ce_cell(&rows.at[i], "libstdcxx_glibc")});
    return NULL;
}

ce_error *ce_compat_archives(ce_ctx *ctx, const char *cuda, const char *platform, ce_archives *out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/compat_archives.sql", cuda, platform));
    *out = read_archives(ctx->arena, rows);
    return NULL;
}

ce_error *ce_archive_by_file(ce_ctx *ctx, const char *sha256, const char *name, ce_archive *out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/archive_by_file.sql", sha256, name));
    *out = rows.len ? read_archive(&rows.at[0]) : (ce_archive){0};
    return NULL;
}

ce_error *ce_wheels_named(ce_ctx *ctx, ce_strs projects, const char *platform, ce_archives *out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/wheels_named.sql", ce_join(ctx->arena, projects, " "),
                    platform));
    *out = read_archives(ctx->arena, rows);
    return NULL;
}

ce_error *ce_archive_limits_load(ce_ctx *ctx, const char *source, const char *path,
                                 ce_archive_limits *out)
{
    *out = (ce_archive_limits){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/archive_limits.sql", source, path));
    if (rows.len)
        *out = (ce_archive_limits){.glibc = ce_cell(&rows.at[0], "glibc"),
                                   .cc_min = ce_cell(&rows.at[0], "cc_min")};
    return NULL;
}

ce_error *ce_host_location(ce_ctx *ctx, const char *source, const char *path, const char **out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/host.sql", source, path));
    if (!rows.len)
        return ce_fail(CE_BAD_INPUT, "the manifest has no host for %s", path);
    *out = ce_path(ctx->arena, ce_cell(&rows.at[0], "url"), path);
    return NULL;
}
