/* Who owns files. A stranger is anyone but the user, root and whoever ran sudo; on Windows, anyone
 * but the user, Administrators and SYSTEM. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *stranger; /* who owns the file or a link that leads to it; NULL when none does */
    char *bytes;          /* with a NUL added; NULL for a stranger's file */
    size_t size;
} ce_owned_file;

/* Reads at most `most` bytes of a regular file, unless it is a stranger's. With 0, any kind of file
 * will do. The owner is that of the
 * opened file, so nobody can swap it between the check and the reading. */
ce_error *ce_os_read_owned(ce_arena *arena, const char *path, size_t most, ce_owned_file *out);

/* The rest is about sudo. Windows has no root: there nobody is root, and all owners are unknown. */

bool ce_os_is_root(void);

typedef enum {
    CE_OWNER_UNKNOWN, /* absent, or out of sight */
    CE_OWNER_ROOT,
    CE_OWNER_USER, /* the one who runs this, unless that is root */
    CE_OWNER_OTHER,
} ce_owner_kind;

typedef struct {
    ce_owner_kind kind;
    const char *name; /* the number, for a user without a name */
} ce_owner;

ce_owner ce_os_owner(ce_arena *arena, const char *path); /* follows symbolic links */
