/* The install feature for Windows: MSVC for nvcc, and zlib for cuDNN. */
#pragma once

#include "features/feature.h"

extern const ce_feature ce_windows_feature;
