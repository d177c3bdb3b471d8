/* The `Packages` index of an apt repository. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct {
    const char *name, *version;
    const char *file; /* below the repository's folder */
    const char *sha256;
    int64_t size;
} ce_apt_package;

typedef CE_VEC(ce_apt_package) ce_apt_packages;

/* The packages whose names have this ending. An index that is cut short, is of unknown shape or has
 * a path that leaves the repository gives CE_BAD_INPUT. */
ce_error *ce_apt_index_parse(ce_arena *arena, const char *text, const char *ending,
                             ce_apt_packages *out);

/* An index of just these packages. */
const char *ce_apt_index_text(ce_arena *arena, ce_apt_packages packages);

/* The newest version of each. */
ce_apt_packages ce_apt_newest(ce_arena *arena, ce_apt_packages packages);
