#include "features/compat/feature.h"
#include "features/compiler/feature.h"
#include "features/python/feature.h"

extern const ce_feature ce_windows_feature;

const ce_feature *const ce_features[] = {
    &ce_host_compiler_feature, &ce_windows_feature, &ce_compat_feature, &ce_python_feature, NULL,
};
