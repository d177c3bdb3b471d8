/* Activation for the later steps of a GitHub Actions job. */
#pragma once

#include "prefix/env.h"

/* Appends to the files that GITHUB_ENV and GITHUB_PATH name. */
ce_error *ce_github_activate(ce_ctx *ctx, const ce_env *env, bool no_libs);
