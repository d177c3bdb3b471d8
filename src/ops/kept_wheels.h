/* The folders in HOME/wheels that hold an extension's wheels, each named by a key, and the virtual
 * environments that use them. */
#pragma once

#include "store/collect.h"

enum { CE_WHEEL_KEY_DIGITS = 24 };

/* Notes that a virtual environment uses the folder for as long as its file `record` holds the key.
 */
ce_error *ce_kept_wheels_claim(ce_arena *arena, const char *folder, const char *record);

/* Deletes the folders that none uses, given the store's lock alone. */
ce_error *ce_kept_wheels_collect(ce_ctx *ctx, ce_freed *freed);
