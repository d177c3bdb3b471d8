/* What a CMake build folder records of CUDA. Nothing in it is run. */
#pragma once

#include "doctor/mixing/cuda_file.h"

bool ce_is_cmake_folder(ce_arena *arena, const char *folder);

/* Its nvcc first, then the libraries and headers that its cache names and its compilers read. */
ce_error *ce_cmake_folder_files(ce_origins *origins, const char *folder, ce_cuda_files *out);
