/* 7-Zip archives, bare or behind the program that extracts them. */
#include "archive/codec/codec.h"
#include "archive/unpack/unpack.h"

enum { START_HEADER_SIZE = 32, LONGEST_PROGRAM = 64 * 1024 * 1024 };

/* The signature alone also occurs in the program that looks for it. */
static bool is_start_header(const ce_reader *input)
{
    return ce_reader_starts_with(input, "7z\xBC\xAF\x27\x1C", 6) &&
           ce_crc32(0, input->at + 12, 20) == ce_little_endian(input->at + 8, 4);
}

/* libarchive looks for the archive only in a narrow range, which NVIDIA's launcher exceeds. */
static ce_error *find_archive(ce_reader *input, int64_t *offset)
{
    while (*offset < LONGEST_PROGRAM) {
        CE_TRY(ce_reader_peek(input, START_HEADER_SIZE));
        if (input->left < START_HEADER_SIZE)
            break;
        if (is_start_header(input))
            return NULL;
        const unsigned char *next = memchr(input->at + 1, '7', input->left - 1);
        size_t skipped = next ? (size_t)(next - input->at) : input->left;
        ce_reader_drop(input, skipped);
        *offset += (int64_t)skipped;
    }
    return ce_fail(CE_BAD_ARCHIVE, "it is a Windows program with no 7-Zip archive inside; a "
                                   "network installer holds no toolkit");
}

ce_error *ce_unpack_7z(ce_unpacker u, ce_reader *input)
{
    ce_libarchive from = {.spool = u.spool};
    CE_TRY(find_archive(input, &from.base));
    uint64_t listing_at = ce_little_endian(input->at + 12, 8);
    CE_TRY(ce_spool_await(u.spool, &from.end));
    if (listing_at > (uint64_t)(from.end - from.base - START_HEADER_SIZE))
        return ce_cut_short();
    u.rules = CE_RULES_WINDOWS;
    return ce_unpack_entries(u, &from, archive_read_support_format_7zip);
}
