/* The wheels that cudaenv built, which it keeps. */
#pragma once

#include "plan/plan.h"

/* A build depends on the toolkit and the platform; the wheel's name tells the interpreter. */
char *ce_built_wheels_folder(ce_arena *arena, const char *home, const ce_plan *plan);
/* The same as a path below any home. */
char *ce_built_wheels_below(ce_arena *arena, const char *toolkit, const char *platform);
