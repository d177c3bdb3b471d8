/* Inflating a zip's members while it downloads. Only the central directory, which comes last, says
 * what the archive holds. So this follows the local headers and writes to scratch files, and one of
 * those is used only if the directory describes the very same bytes. */
#pragma once

#include "archive/unpack/unpack.h"
#include "archive/zip.h"

typedef struct ce_zip_early ce_zip_early;

/* Starts a thread that works until the download ends. The functions below accept NULL, which this
 * gives when there is no download to wait for, or no thread to be had. */
ce_zip_early *ce_zip_early_start(ce_unpacker u);
/* The scratch file with an entry's content, which the caller may move away, or NULL. It waits for
 * an entry that is being inflated. Call it only after the download, from any thread. */
const char *ce_zip_early_claim(ce_zip_early *early, const ce_zip_entry *entry,
                               const char **checksum);
void ce_zip_early_free(ce_zip_early *early);
