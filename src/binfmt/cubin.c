#include "binfmt/cubin.h"

#include <lz4.h>
#include <zstd.h>

enum { LARGEST_EMPTY = 8192 };

static bool holds(ce_span bytes, const char *text)
{
    for (; bytes.len; bytes = ce_span_from(bytes, 1))
        if (*bytes.at == (unsigned char)*text && ce_span_starts_with(bytes, text))
            return true;
    return false;
}

bool ce_cubin_is_empty(ce_span stored, ce_cubin_packing packing, uint64_t unpacked_size)
{
    unsigned char buffer[LARGEST_EMPTY];
    if (!stored.at || stored.len > LARGEST_EMPTY || unpacked_size > LARGEST_EMPTY)
        return false;
    ce_span cubin = stored;
    if (packing == CE_CUBIN_LZ4) {
        int size = LZ4_decompress_safe((const char *)stored.at, (char *)buffer, (int)stored.len,
                                       sizeof buffer);
        cubin = (ce_span){.at = buffer, .len = size > 0 ? (size_t)size : 0};
    } else if (packing == CE_CUBIN_ZSTD) {
        size_t size = ZSTD_decompress(buffer, sizeof buffer, stored.at, stored.len);
        cubin = (ce_span){.at = buffer, .len = ZSTD_isError(size) ? 0 : size};
    }
    /* Each function has a section named .text.NAME. */
    return holds(cubin, ".shstrtab") && !holds(cubin, ".text.");
}
