/* What unpacking an archive leaves. */
#pragma once

#include "base/arena.h"

/* A file or symbolic link that was kept. */
typedef struct {
    const char *path; /* in the archive; a nested installer's files lie below its own name */
    const char *link; /* a link's target, else NULL */
    int64_t size;
    const char *checksum; /* XXH3 */
    bool executable;
} ce_member;

typedef CE_VEC(ce_member) ce_members;
