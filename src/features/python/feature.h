/* The install feature behind `--for` and the bindings. */
#pragma once

#include "features/feature.h"

extern const ce_feature ce_python_feature;
