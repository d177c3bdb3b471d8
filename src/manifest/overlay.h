/* HOME/manifest.db, which holds what `cudaenv update` imported. It is read whole and replaced by
 * rename, so it needs no SQLite locks and is safe on NFS. The site's is read too, and never
 * written. */
#pragma once

#include "manifest/import.h"

/* Adds to the open manifest, in memory, the rows that it lacks. */
ce_error *ce_overlay_add(ce_ctx *ctx, const ce_import *import, bool *is_new);
/* The file that saving would replace, if the open manifest could not use it; otherwise NULL. */
const char *ce_overlay_damaged_file(ce_ctx *ctx);
ce_error *ce_overlay_save(ce_ctx *ctx);
