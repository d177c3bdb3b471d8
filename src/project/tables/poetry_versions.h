/* Poetry's constraints on versions, and the dependencies that hold them. */
#pragma once

#include "project/tables/table_file.h"

/* pip's specifiers for a constraint such as "^1.2", "~1.2", "1.2.*" or "*", joined by commas. For
 * alternatives ("||") it gives one range that covers them all. NULL gives "". */
const char *ce_poetry_specifiers(ce_arena *arena, const char *constraint, bool for_python);
bool ce_poetry_allows(ce_arena *arena, const char *constraint, bool for_python,
                      const char *version);

/* Tests the keys python, platform and markers of a dependency's table. */
ce_error *ce_poetry_holds(const ce_table_file *file, const ce_data *entry,
                          const ce_marker_facts *facts, bool *holds);
/* Reads a dependency's constraint, or its table with the version and the extras. */
ce_error *ce_poetry_requirement(const ce_table_file *file, const char *name, const ce_data *entry,
                                ce_required *out);
