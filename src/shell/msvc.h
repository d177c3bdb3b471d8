/* Putting an MSVC toolset that nvcc accepts into a child's variables. */
#pragma once

#include "prefix/env.h"

/* `changes`, as in ce_spawn.env, followed by the toolset's. Nothing is added on Linux, for an
 * environment without nvcc, when no toolset serves, or when one that does is loaded already. */
ce_strs ce_msvc_changes(ce_ctx *ctx, const ce_env *env, ce_strs changes);
