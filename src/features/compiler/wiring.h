/* The files and variables that lead nvcc and build tools to a compiler. */
#pragma once

#include "features/compiler/host.h"
#include "prefix/tree.h"

/* On the PATH of an environment that has a compiler of its own. It is $CXX, as a bare name
 * because makefiles split a path at its spaces. */
#define CE_HOST_CXX "cuda-g++"

/* Leads them to a compiler of the machine's. */
void ce_wire_system_compiler(ce_arena *arena, const ce_compiler *compiler, ce_tree *tree);

/* Makes the compiler below CE_HOST_ROOT work where it lies, and leads them to it. `here` says that
 * it will run on this machine, whose own libraries it can then build against. */
ce_error *ce_wire_managed_compiler(ce_arena *arena, const char *version, bool here, ce_tree *tree);

/* Patches the declarations in CUDA's math header that newer glibc headers contradict. */
ce_error *ce_patch_math_header(ce_ctx *ctx, const ce_toolkit *toolkit, ce_tree *tree);

/* Sets CUDAARCHS and TORCH_CUDA_ARCH_LIST from the plan's targets. */
void ce_add_arch_variables(ce_arena *arena, ce_env *env);
