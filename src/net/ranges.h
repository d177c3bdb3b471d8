/* Which bytes of a file to ask for next, and which answers to believe. */
#pragma once

#include "net/request.h"

enum { CE_SEAM_SIZE = 4096 };

typedef struct {
    ce_transfer *transfer;
    ce_extents held;
    int64_t length;     /* of the file; 0 when unknown */
    bool ranges_work;   /* the last body was the range that had been asked for */
    bool offered;       /* the server says that it serves ranges, or has done so */
    bool ask_for_whole; /* a range was answered wrongly, and no body has been accepted since */

    /* Without a hash, a range must show that it continues the bytes in hand. It has to have the
     * same validator and length, and it starts by repeating the last of those bytes. */
    const char *validator;
    char seam[CE_SEAM_SIZE];
} ce_ranges;

/* `claimed` are the bytes in hand or on their way. False when there is nothing to ask for. */
bool ce_ranges_next(const ce_ranges *ranges, const ce_extents *claimed, ce_extent *out);
bool ce_ranges_can_resume(const ce_ranges *ranges);

/* Whether a body that begins can be used. A whole file widens the request's range. */
bool ce_ranges_accept(ce_ranges *ranges, ce_arena *arena, ce_http *request);
/* Hands the receiver those bytes at request->at that are new. It stops a request that misfits. */
ce_error *ce_ranges_take(ce_ranges *ranges, ce_http *request, const char *bytes, size_t size);
/* Whether the file is complete after a request has ended, which sets the transfer's length. */
bool ce_ranges_complete(ce_ranges *ranges, const ce_http *request);
