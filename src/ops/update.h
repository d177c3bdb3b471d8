/* Learning releases that are newer than this binary. */
#pragma once

#include "manifest/import.h"

typedef CE_VEC(ce_import) ce_imports;

/* Reads one redistrib_LABEL.json without storing it. */
ce_error *ce_update_read_file(ce_ctx *ctx, const char *path, ce_imports *out);

/* Reads what NVIDIA's or the mirror's folders list and the manifest lacks, without storing it. A
 * file that is missing or unsound gets a warning, and its place goes into `refused`. */
ce_error *ce_update_read_index(ce_ctx *ctx, ce_imports *out, ce_strs *refused);

/* Stores the imports, and leaves in the list those that brought something new. */
ce_error *ce_update_store(ce_ctx *ctx, ce_imports *imports);
