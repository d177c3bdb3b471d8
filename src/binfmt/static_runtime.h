/* The CUDA runtime that nvcc links into a program, which has no name or version text of its own. */
#pragma once

#include "binfmt/binary.h"

/* Its version as CUDA numbers it, such as 12090. It is 0 when the file has none, and when that
 * cannot be read: only the code of the runtimes for x86-64 Linux is known. */
int ce_static_runtime_version(const ce_binary *binary);
