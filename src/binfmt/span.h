/* Bytes from a file that nobody vouches for. No read leaves the span. */
#pragma once

#include "base/str.h"

typedef struct {
    const unsigned char *at;
    size_t len;
} ce_span;

static inline bool ce_span_holds(ce_span span, uint64_t offset, uint64_t length)
{
    return offset <= span.len && length <= span.len - offset;
}

/* Empty unless all of it lies inside. */
static inline ce_span ce_span_part(ce_span span, uint64_t offset, uint64_t length)
{
    if (!length || !ce_span_holds(span, offset, length))
        return (ce_span){0};
    return (ce_span){.at = span.at + offset, .len = (size_t)length};
}

static inline ce_span ce_span_from(ce_span span, uint64_t offset)
{
    return ce_span_part(span, offset, span.len - offset);
}

/* A little-endian number of `size` bytes; 0 when it lies outside. */
static inline uint64_t ce_span_number(ce_span span, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (span.at && ce_span_holds(span, offset, size))
        while (size-- > 0)
            value = value << 8 | span.at[offset + size];
    return value;
}

static inline uint32_t ce_span_u16(ce_span span, uint64_t offset)
{
    return (uint32_t)ce_span_number(span, offset, 2);
}

static inline uint32_t ce_span_u32(ce_span span, uint64_t offset)
{
    return (uint32_t)ce_span_number(span, offset, 4);
}

static inline uint64_t ce_span_u64(ce_span span, uint64_t offset)
{
    return ce_span_number(span, offset, 8);
}

/* The string at `offset`, or NULL when no NUL ends it within `longest` bytes. */
static inline const char *ce_span_text(ce_span span, uint64_t offset, size_t longest)
{
    ce_span rest = ce_span_from(span, offset);
    return rest.at && memchr(rest.at, 0, CE_MIN(rest.len, longest)) ? (const char *)rest.at : NULL;
}

static inline bool ce_span_starts_with(ce_span span, const char *magic)
{
    return span.at && span.len >= strlen(magic) && memcmp(span.at, magic, strlen(magic)) == 0;
}
