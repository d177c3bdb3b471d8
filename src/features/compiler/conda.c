#include "features/compiler/managed.h"

#include "base/version.h"
#include "manifest/conda_packages.h"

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
    ce_archives packages;
    const char *glibc = need->glibc ? need->glibc : need->toolkit->glibc;
    CE_TRY(ce_conda_gcc_packages(ctx, need->platform, major, glibc, &packages));
    for (size_t i = 0; i < packages.len; i++) {
        ce_artifact artifact = ce_artifact_of(&packages.at[i], CE_COMPILER_COMPONENT);
        artifact.unpacked = artifact.size * UNPACKED_PERCENT / 100;
        artifact.folder = CE_HOST_ROOT;
        /* The compiler's own package gives the version and the licence for them all. */
        if (ce_starts_with(artifact.name, "gxx_impl"))
            out->version = artifact.version;
        else
            artifact.license = NULL;
        CE_PUSH(ctx->arena, out->artifacts, artifact);
    }
    return NULL;
}

ce_error *ce_managed_from_conda(ce_ctx *ctx, const ce_managed_need *need, ce_managed *out)
{
    *out = (ce_managed){0};
    ce_strs majors;
    CE_TRY(ce_conda_gcc_majors(ctx, need->platform, &majors));
    for (size_t i = 0; i < majors.len; i++)
        if (ce_managed_fits(need, majors.at[i]))
            return add_packages(ctx, need, majors.at[i], out);
    return NULL;
}
