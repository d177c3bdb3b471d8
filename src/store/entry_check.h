/* Whether an entry still holds what was unpacked. Environments share its files by hard links, so
 * whatever is done to one of theirs is done to the entry. Two empty files beside its list help:
 *
 *     checked   every member was read and found right, after a restart of the machine
 *     suspect   a wrong checksum was seen, which sizes and times may not show */
#pragma once

#include "store/store.h"

typedef struct {
    bool distrust;      /* compare every checksum, whatever the sizes and times say */
    bool restore_modes; /* give back lost permissions */
    bool take_notes;    /* write the two files above */
} ce_entry_scrutiny;

/* Sets `*damaged` to a member that is not as it was, or to NULL. Any thread may call it. */
ce_error *ce_entry_check(const ce_entry *entry, ce_entry_scrutiny how, const char **damaged);

/* Whether the entry in this folder may be damaged in a way that sizes and times do not show. */
bool ce_entry_is_in_doubt(const char *folder);
