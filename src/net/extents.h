/* Which bytes of a file are in hand. */
#pragma once

#include "base/arena.h"

typedef struct {
    int64_t start, end; /* `end` is the offset after the last byte */
} ce_extent;

enum { CE_EXTENT_LIMIT = 64 };

/* Sorted, and no two touch. Zeroed, it is empty. */
typedef struct {
    size_t len;
    ce_extent at[CE_EXTENT_LIMIT];
} ce_extents;

/* Past the limit the last extent is forgotten, so its bytes are only fetched again. */
void ce_extents_add(ce_extents *extents, ce_extent extent);
/* The first bytes at or after `offset` that are missing. The last gap ends at INT64_MAX. */
ce_extent ce_extents_gap(const ce_extents *extents, int64_t offset);
int64_t ce_extents_prefix(const ce_extents *extents); /* how many bytes come before the first gap */
int64_t ce_extents_size(const ce_extents *extents);
