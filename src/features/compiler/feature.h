/* The install feature that gives nvcc a host compiler on Linux, and builds their GPU targets. */
#pragma once

#include "features/feature.h"
#include "manifest/toolkit.h"

extern const ce_feature ce_host_compiler_feature;

/* For a toolkit whose files cannot be changed: names a compiler of the machine's in variables. */
void ce_name_host_compiler(ce_ctx *ctx, const ce_toolkit *toolkit, ce_env *env);
