/* Telling a project's packages without CUDA code from those with it. */
#pragma once

#include "features/python/wants.h"

/* The manifest's row when the line means a build without CUDA, else NULL. `project` may be NULL. */
const ce_cpu_package *ce_cpu_package_of(ce_arena *arena, const ce_package_rules *rules,
                                        const ce_declared *project, const ce_required *line);

/* The variant that an index's address names, such as "cu118" or "cpu", or NULL. */
const char *ce_index_variant(ce_arena *arena, const char *url);

/* What the project's indexes say of the line's variant: its own index, else the project's. */
ce_stated ce_line_variant(ce_arena *arena, const ce_declared *project, const ce_required *line);

/* The row of the want's packages, if none of them has CUDA code. */
const ce_cpu_package *ce_want_cpu_package(ce_arena *arena, const ce_package_rules *rules,
                                          const ce_want *want);
/* The line that asks for it, for a sentence. */
const char *ce_cpu_package_text(ce_arena *arena, const ce_want *want, const ce_cpu_package *row);

/* Among the wants from `start` on, a build without CUDA that was chosen on purpose stays so and
 * loses its want, unless the project has nothing else. */
void ce_settle_cpu_packages(ce_arena *arena, ce_wants *wants, size_t start);
