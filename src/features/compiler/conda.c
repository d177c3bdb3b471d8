#include "features/compiler/managed.h"

#include "base/version.h"

enum { UNPACKED_PERCENT = 450 };

bool ce_managed_fits(const ce_managed_need *need, const char *major)
{
    ce_compiler_verdict verdict =
        ce_compiler_judge(need->toolkit, &(ce_compiler){.kind = "gcc", .version = major});
    if (need->series)
        return ce_version_in(major, need->series) && verdict != CE_COMPILER_REFUSED;
    return verdict == CE_COMPILER_ACCEPTED;
}

static ce_error *add_packages(ce_ctx *ctx, const ce_managed_need *need, const char *major,
                              ce_managed *out)
{
    ce_rows rows;
    const char *glibc = need->glibc ? need->glibc : need->toolkit->glibc;
    CE_TRY(
        ce_query(ctx, &rows, "features/compiler/sql/packages.sql", need->platform, major, glibc));
    for (size_t i = 0; i < rows.len; i++) {
        const ce_row *row = &rows.at[i];
        ce_artifact artifact = {
            .name = ce_cell(row, "name"),
            .version = ce_cell(row, "version"),
            .component = "gcc",
            .source = ce_source_conda.name,
            .path = ce_cell(row, "path"),
            .sha256 = ce_cell(row, "sha256"),
            .size = ce_cell_int(row, "size"),
            .unpacked = ce_cell_int(row, "size") * UNPACKED_PERCENT / 100,
            .folder = CE_HOST_ROOT,
        };
        if (ce_starts_with(artifact.name, "gxx_impl")) {
            out->version = artifact.version;
            artifact.license = ce_cell(row, "license");
        }
        CE_PUSH(ctx->arena, out->artifacts, artifact);
    }
    return NULL;
}

ce_error *ce_managed_from_conda(ce_ctx *ctx, const ce_managed_need *need, ce_managed *out)
{
    *out = (ce_managed){0};
    ce_rows majors;
    CE_TRY(ce_query(ctx, &majors, "features/compiler/sql/majors.sql", need->platform));
    for (size_t i = 0; i < majors.len; i++)
        if (ce_managed_fits(need, ce_cell(&majors.at[i], "gcc")))
            return add_packages(ctx, need, ce_cell(&majors.at[i], "gcc"), out);
    return NULL;
}
