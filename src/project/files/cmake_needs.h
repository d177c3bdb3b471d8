/* What CMake commands say about CUDA. */
#pragma once

#include "project/files/cmake_script.h"

typedef struct {
    ce_arena *arena;
    ce_declared *out;
    /* For each reach: the first sign that CUDA is used, and the libraries that are linked. */
    ce_stated use[CE_CMAKE_NEVER];
    ce_stated_list targets[CE_CMAKE_NEVER];
    ce_stated_list architectures;
    ce_stated option;
    ce_stated default_architecture;
    bool has_open_default; /* such as "native", which every toolkit serves */
} ce_cmake_needs;

void ce_cmake_note_command(ce_cmake_needs *needs, ce_cmake_variables *variables,
                           const ce_cmake_command *command, ce_cmake_reach reach);
/* Notes the architectures that the variables name, at the end of a folder's commands. */
void ce_cmake_note_variables(ce_cmake_needs *needs, const ce_cmake_variables *variables);
/* Adds it all to `out`, if CUDA is used at all. */
void ce_cmake_needs_finish(ce_cmake_needs *needs);
