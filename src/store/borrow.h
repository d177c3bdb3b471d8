/* Store entries made of files that are on the disk already, where an archive was unpacked by some
 * other program. Such an entry has a hash of its own, so it never passes for the archive's. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *path;   /* as in the archive */
    const char *sha256; /* or NULL */
    int64_t size;       /* negative when unknown */
} ce_lent_file;

typedef CE_VEC(ce_lent_file) ce_lent_files;

/* Sets item->entry when the item's files were borrowed before. */
ce_error *ce_store_find_borrowed(ce_store *store, ce_item *item);

/* Gives the item an entry of the files below `folder`, which stay as they are. One that differs
 * from its hash gives CE_WRONG_HASH. */
ce_error *ce_store_borrow(ce_store *store, ce_item *item, const char *folder, ce_lent_files files);
