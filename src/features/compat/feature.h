/* The install feature behind `--with compat`. */
#pragma once

#include "features/feature.h"

extern const ce_feature ce_compat_feature;
