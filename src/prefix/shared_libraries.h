/* Finding a shared library in an environment, whatever its version and its layout. */
#pragma once

#include "prefix/env.h"

/* A new list, which the caller may extend. */
ce_strs ce_env_library_folders(ce_arena *arena, const ce_env *env);

/* The path of libSTEM.so.N or STEM64_N.dll in the first folder that has one, or NULL. */
const char *ce_shared_library_find(ce_arena *arena, ce_strs folders, const char *stem);
