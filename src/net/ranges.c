#include "net/ranges.h"

#include "net/host.h"

/* Ranges are large enough to hide the wait for each answer. They shrink towards the file's end, so
 * that the connections finish together and little is left to hash and decode. */
enum { SMALLEST_RANGE = 4 << 20, LARGEST_RANGE = 16 << 20, PROBE_SIZE = 64 };

/* Bytes that repeat themselves would also match at a wrong offset. */
static bool seam_is_telling(const ce_ranges *ranges)
{
    enum { SAMPLE = 256 };
    for (size_t shift = 1; shift + SAMPLE <= CE_SEAM_SIZE; shift++)
        if (memcmp(ranges->seam, ranges->seam + shift, SAMPLE) == 0)
            return false;
    return true;
}

static bool has_seam(const ce_ranges *ranges)
{
    int64_t prefix = ce_extents_prefix(&ranges->held);
    return ranges->validator && ranges->length && prefix > CE_SEAM_SIZE && seam_is_telling(ranges);
}

bool ce_ranges_can_resume(const ce_ranges *ranges)
{
    return ranges->offered && (ranges->transfer->hashed || has_seam(ranges));
}

bool ce_ranges_next(const ce_ranges *ranges, const ce_extents *claimed, ce_extent *out)
{
    const ce_transfer *transfer = ranges->transfer;
    *out = CE_WHOLE_FILE;
    if (ranges->ask_for_whole)
        return true;
    if (transfer->kind == CE_TRANSFER_PROBE) {
        out->end = PROBE_SIZE;
        return true;
    }
    if (!transfer->hashed) {
        out->start = has_seam(ranges) ? ce_extents_prefix(&ranges->held) - CE_SEAM_SIZE : 0;
        return true;
    }
    ce_extent gap = ce_extents_gap(claimed, 0);
    if (ranges->length)
        gap.end = CE_MIN(gap.end, ranges->length);
    int64_t share = (ranges->length - ce_extents_size(claimed)) / CE_HOST_CONNECTIONS;
    int64_t size = CE_MIN(CE_MAX(share, SMALLEST_RANGE), LARGEST_RANGE);
    if (gap.end - gap.start > size + SMALLEST_RANGE / 2)
        gap.end = gap.start + size;
    if (gap.start || gap.end != ranges->length)
        *out = gap;
    return gap.start < gap.end;
}

static bool part_fits(const ce_ranges *ranges, const ce_http *request)
{
    const ce_response *response = &request->response;
    if (response->start < 0 || response->start > request->range.start)
        return false;
    if (ranges->transfer->kind == CE_TRANSFER_PROBE)
        return true;
    if (ranges->transfer->hashed)
        return ranges->length ? !response->total || response->total == ranges->length
                              : response->total > 0;
    /* The length that a part states proves nothing, unless it was known before. */
    return response->start == request->range.start && ranges->length &&
           response->total == ranges->length &&
           (!response->start || ce_streq(response->validator, ranges->validator));
}

/* Some servers send just the range, and call it the whole file. */
static bool whole_fits(const ce_ranges *ranges, const ce_http *request)
{
    int64_t total = request->response.total;
    if (!ce_http_is_ranged(request) || ranges->transfer->kind == CE_TRANSFER_PROBE)
        return true;
    return ranges->transfer->hashed && (!ranges->length || !total || total == ranges->length);
}

bool ce_ranges_accept(ce_ranges *ranges, ce_arena *arena, ce_http *request)
{
    const ce_response *response = &request->response;
    ce_transfer *transfer = ranges->transfer;
    bool part = response->status == 206, ranged = ce_http_is_ranged(request);
    if (part ? !part_fits(ranges, request) : !whole_fits(ranges, request))
        return false;
    transfer->pieced |= part || ranged || ranges->held.len;
    ranges->ranges_work = part && ranged;
    ranges->offered = part || (!ranged && !ranges->ask_for_whole && response->offers_ranges);
    ranges->ask_for_whole = false;
    if (response->total || !part)
        ranges->length = response->total ? response->total : transfer->size;
    if (!transfer->hashed && !response->start) {
        ranges->held.len = 0;
        ranges->validator = ce_strdup(arena, response->validator);
    }
    if (transfer->kind == CE_TRANSFER_PROBE)
        request->range.end = PROBE_SIZE;
    else if (!part)
        request->range = CE_WHOLE_FILE;
    else
        request->range.end = CE_MIN(request->range.end, ranges->length);
    return true;
}

static bool matches_seam(const ce_ranges *ranges, int64_t offset, const char *bytes, size_t size)
{
    int64_t behind = ce_extents_prefix(&ranges->held) - offset;
    return behind <= 0 || memcmp(ranges->seam + CE_SEAM_SIZE - behind, bytes,
                                 (size_t)CE_MIN(behind, (int64_t)size)) == 0;
}

static void move_seam(ce_ranges *ranges, const char *bytes, size_t size)
{
    size_t fresh = CE_MIN(size, CE_SEAM_SIZE);
    memmove(ranges->seam, ranges->seam + fresh, CE_SEAM_SIZE - fresh);
    memcpy(ranges->seam + CE_SEAM_SIZE - fresh, bytes + size - fresh, fresh);
}

ce_error *ce_ranges_take(ce_ranges *ranges, ce_http *request, const char *bytes, size_t size)
{
    ce_transfer *transfer = ranges->transfer;
    if (!transfer->hashed && !matches_seam(ranges, request->at, bytes, size)) {
        ce_http_stop(request, CE_STOP_MISFIT);
        return NULL;
    }
    int64_t end = request->at + (int64_t)size;
    for (ce_extent gap = ce_extents_gap(&ranges->held, request->at); gap.start < end;
         gap = ce_extents_gap(&ranges->held, gap.end)) {
        gap.end = CE_MIN(gap.end, end);
        const char *fresh = bytes + (gap.start - request->at);
        size_t count = (size_t)(gap.end - gap.start);
        CE_TRY(
            transfer->receive(transfer->state, gap.start, fresh, count, request->response.total));
        ce_extents_add(&ranges->held, gap);
        if (!transfer->hashed)
            move_seam(ranges, fresh, count);
    }
    return NULL;
}

static bool ends_the_file(const ce_ranges *ranges, const ce_http *request)
{
    const ce_response *response = &request->response;
    if (!request->in_body || response->status != 200 || response->result != CURLE_OK)
        return false;
    /* Where a server states no length, a cut looks like the end until it brings nothing new. */
    if (!response->total)
        return request->at >= ranges->transfer->size || !request->advanced;
    return request->at >= response->total;
}

bool ce_ranges_complete(ce_ranges *ranges, const ce_http *request)
{
    ce_transfer *transfer = ranges->transfer;
    const ce_response *response = &request->response;
    int64_t prefix = ce_extents_prefix(&ranges->held);
    if (ends_the_file(ranges, request)) {
        transfer->length = request->at;
        return true;
    }
    transfer->length = prefix;
    if (transfer->kind == CE_TRANSFER_PROBE)
        return prefix > 0;
    if (response->status == 416 && transfer->hashed && prefix && response->total == prefix) {
        transfer->pieced = true;
        return true;
    }
    return ranges->length && prefix >= ranges->length;
}
