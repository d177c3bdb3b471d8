#include "manifest/frameworks.h"

#include "base/version.h"
#include "manifest/query.h"

ce_strs ce_toolkits_between(ce_arena *arena, const ce_catalog *catalog, const char *first,
                            const char *last)
{
    ce_strs list = {0};
    for (size_t i = 0; i < catalog->toolkits.len; i++)
        if (ce_version_between(catalog->toolkits.at[i].cuda, first, last))
            CE_PUSH(arena, list, catalog->toolkits.at[i].cuda);
    return list;
}

static ce_build read_build(ce_arena *arena, const ce_catalog *catalog, const ce_row *row)
{
    return (ce_build){
        .first = ce_cell(row, "first"),
        .last = ce_cell(row, "last"),
        .package = ce_cell(row, "package"),
        .variant = ce_cell(row, "variant"),
        .selector = ce_cell(row, "selector"),
        .built = ce_cell(row, "built"),
        .toolkits = ce_toolkits_between(arena, catalog, ce_cell(row, "cuda_first"),
                                        ce_cell(row, "cuda_last")),
        .cudnn = ce_cell(row, "cudnn"),
        .cudnn_first = ce_cell(row, "cudnn_first"),
        .library = ce_cell(row, "library"),
        .runtime = ce_cell(row, "runtime"),
        .cc_first = ce_cell(row, "cc_first"),
        .cc_last = ce_cell(row, "cc_last"),
        .python_first = ce_cell(row, "python_first"),
        .python_last = ce_cell(row, "python_last"),
        .numpy = ce_cell(row, "numpy"),
        .windows = ce_cell(row, "windows"),
        .glibc = ce_cell(row, "glibc"),
        .optional = ce_cell(row, "optional"),
        .arm = {.missing = ce_cell_int(row, "not_on_arm") != 0,
                .selector = ce_cell(row, "arm_selector"),
                .targets = ce_cell_words(arena, row, "arm_targets"),
                .lacks = ce_cell_words(arena, row, "arm_lacks")},
    };
}

static ce_framework read_framework(ce_arena *arena, const ce_row *row)
{
    return (ce_framework){
        .name = ce_cell(row, "name"),
        .title = ce_cell(row, "title"),
        .packages = ce_cell_words(arena, row, "packages"),
        .aliases = ce_cell_words(arena, row, "aliases"),
        .modules = ce_cell_words(arena, row, "modules"),
        .parts = ce_cell_words(arena, row, "parts"),
        .extras = ce_cell_words(arena, row, "extras"),
        .incidental = ce_cell(row, "incidental") != NULL,
        .jit = ce_cell(row, "jit") != NULL,
        .ignores_loader_path = ce_cell(row, "ignores_loader_path") != NULL,
        .binding = ce_cell(row, "binding"),
        .undeclared = ce_cell_words(arena, row, "undeclared"),
        .check_modules = ce_cell_words(arena, row, "check_module"),
        .build_file = ce_cell(row, "build_file"),
        .cuda_key = ce_cell(row, "cuda_key"),
        .cudnn_key = ce_cell(row, "cudnn_key"),
        .cpu_mark = ce_cell_words(arena, row, "cpu_mark"),
        .binaries = ce_cell_words(arena, row, "binaries"),
    };
}

static ce_error *read_recommended(ce_ctx *ctx, ce_framework *framework)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/recommended_libraries.sql", framework->name));
    for (size_t i = 0; i < rows.len; i++) {
        const ce_row *row = &rows.at[i];
        CE_PUSH(ctx->arena, framework->recommended,
                (ce_recommendation){.first = ce_cell(row, "first"),
                                    .last = ce_cell(row, "last"),
                                    .cuda = ce_cell(row, "cuda"),
                                    .library = ce_cell(row, "library"),
                                    .at_least = ce_cell(row, "at_least")});
    }
    return NULL;
}

ce_error *ce_catalog_load(ce_ctx *ctx, ce_catalog *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_catalog){0};
    CE_TRY(ce_toolkits_load(ctx, &out->toolkits));
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/cuda_packages.sql"));
    for (size_t i = 0; i < rows.len; i++) {
        CE_PUSH(arena, out->cuda_packages, ce_cell(&rows.at[i], "pattern"));
        if (ce_cell(&rows.at[i], "marks_own"))
            CE_PUSH(arena, out->own_marks, ce_cell(&rows.at[i], "pattern"));
    }
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/frameworks.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, out->frameworks, read_framework(arena, &rows.at[i]));
    for (size_t i = 0; i < out->frameworks.len; i++) {
        ce_framework *framework = &out->frameworks.at[i];
        CE_TRY(ce_query(ctx, &rows, "manifest/sql/framework_builds.sql", framework->name));
        for (size_t j = 0; j < rows.len; j++) {
            CE_PUSH(arena, framework->builds, read_build(arena, out, &rows.at[j]));
            framework->builds.at[j].framework = framework;
        }
        CE_TRY(read_recommended(ctx, framework));
    }
    return NULL;
}

ce_error *ce_binding_names(ce_ctx *ctx, ce_strs *out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/frameworks.sql"));
    for (size_t i = 0; i < rows.len; i++)
        if (ce_cell(&rows.at[i], "binding"))
            CE_PUSH(ctx->arena, *out, ce_cell(&rows.at[i], "name"));
    return NULL;
}
