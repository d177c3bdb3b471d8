/* Adding what one reading has to another. What is there already stays. */
#pragma once

#include "project/declared.h"

void ce_merge_list(ce_arena *arena, ce_stated_list *into, ce_stated_list more);
void ce_merge_fact(ce_stated *fact, ce_stated more);
/* The files that were read, the reasons and the warnings. */
void ce_merge_notes(ce_arena *arena, ce_declared *out, const ce_declared *more);
/* The indexes, apart from one that replaces the user's. */
void ce_merge_indexes(ce_arena *arena, ce_declared *out, const ce_declared *more);
/* What a CMake build needs. */
void ce_merge_build(ce_arena *arena, ce_declared *out, const ce_declared *more);
/* Adds each dependency, unless `out` pins that package or says the very same of it. */
void ce_merge_dependencies(ce_arena *arena, ce_declared *out, ce_required_list more);
/* Whether it allows one release only. */
bool ce_required_is_pinned(ce_arena *arena, const ce_required *required);
