/* Comparing files on disk with what was recorded of them. */
#pragma once

#include "prefix/tree.h"

typedef enum {
    CE_DAMAGE_NONE,
    CE_DAMAGE_MISSING,
    CE_DAMAGE_CHANGED,
    CE_DAMAGE_UNREADABLE,
    CE_DAMAGE_NOT_EXECUTABLE, /* its content is right */
} ce_damage;

/* Reads every byte, on all cores. `damage` gets one value for each file. */
ce_error *ce_check_files(ce_ctx *ctx, const char *folder, ce_made_files files, ce_damage **damage);

/* An entry's members as files below its folder. */
ce_made_files ce_entry_files(ce_arena *arena, const ce_entry *entry);
