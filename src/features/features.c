#include "base/version.h"
#include "features/compat/feature.h"
#include "features/compiler/feature.h"
#include "features/program/feature.h"
#include "features/python/feature.h"
#include "features/windows/feature.h"

const ce_feature *const ce_features[] = {
    &ce_host_compiler_feature, &ce_windows_feature, &ce_compat_feature,
    &ce_program_feature,       &ce_python_feature,  NULL,
};

const char *ce_oldest_glibc(ce_machines machines)
{
    const char *oldest = NULL;
    for (size_t i = 0; i < machines.len; i++) {
        const char *glibc = machines.at[i].glibc;
        if (glibc && (!oldest || ce_version_compare(glibc, oldest) < 0))
            oldest = glibc;
    }
    return oldest;
}
