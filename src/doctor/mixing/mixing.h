/* Findings on programs and CMake build folders that mix toolkits, or that took a file from outside
 * an environment because it lacks that file. */
#pragma once

#include "doctor/why/loader.h"

/* `build` is the CMake build folder that the programs lie in, or NULL. With `build_only`, what
 * depends on this shell's loader path is left out. */
ce_error *ce_check_mixing(ce_diagnosis *d, const char *build, const ce_process *processes,
                          size_t count, bool build_only);
