/* The variables that make compilers and build tools take an environment's headers and libraries,
 * and not those of a CUDA that is installed system-wide. */
#pragma once

#include "prefix/env.h"
#include "prefix/tree.h"

/* Whether the folder is below the prefix: in the tree, or on disk when that is NULL. */
bool ce_env_has_folder(ce_arena *arena, const ce_env *env, const ce_tree *tree, const char *folder);

/* None for an environment without headers, whose libraries would meet another toolkit's headers. */
ce_variables ce_build_variables(ce_arena *arena, const ce_env *env, const ce_tree *tree);

/* INCLUDE and LIB, for a process that has MSVC's own. Where those are unset they must stay so,
 * since clang-cl looks for MSVC by itself only then. */
ce_variables ce_msvc_variables(ce_arena *arena, const ce_env *env);

/* The folders of a CPATH that hold the headers of another toolkit than the environment's. */
ce_strs ce_rival_header_folders(ce_arena *arena, const ce_env *env, const char *cpath);

/* CMake passes the environment's headers with -isystem. gcc then ignores their place on CPATH, and
 * another toolkit's that are on the user's CPATH would win. This changes merged variables to move
 * those to C_INCLUDE_PATH and CPLUS_INCLUDE_PATH, which are searched after -isystem. */
void ce_demote_rival_headers(ce_arena *arena, const ce_env *env, const char *cpath,
                             ce_variables *merged);
