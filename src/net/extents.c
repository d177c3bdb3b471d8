#include "net/extents.h"

#include <string.h>

void ce_extents_add(ce_extents *extents, ce_extent extent)
{
    if (extent.start >= extent.end)
        return;
    size_t first = 0;
    while (first < extents->len && extents->at[first].end < extent.start)
        first++;
    size_t after = first;
    for (; after < extents->len && extents->at[after].start <= extent.end; after++) {
        extent.start = CE_MIN(extent.start, extents->at[after].start);
        extent.end = CE_MAX(extent.end, extents->at[after].end);
    }
    if (first == CE_EXTENT_LIMIT)
        return;
    size_t moved = CE_MIN(extents->len - after, CE_EXTENT_LIMIT - first - 1);
    memmove(extents->at + first + 1, extents->at + after, moved * sizeof extent);
    extents->at[first] = extent;
    extents->len = first + 1 + moved;
}

ce_extent ce_extents_gap(const ce_extents *extents, int64_t offset)
{
    for (size_t i = 0; i < extents->len; i++) {
        if (extents->at[i].start > offset)
            return (ce_extent){.start = offset, .end = extents->at[i].start};
        offset = CE_MAX(offset, extents->at[i].end);
    }
    return (ce_extent){.start = offset, .end = INT64_MAX};
}

int64_t ce_extents_prefix(const ce_extents *extents)
{
    return ce_extents_gap(extents, 0).start;
}

int64_t ce_extents_size(const ce_extents *extents)
{
    int64_t size = 0;
    for (size_t i = 0; i < extents->len; i++)
        size += extents->at[i].end - extents->at[i].start;
    return size;
}
