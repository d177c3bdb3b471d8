/* libFuzzer target: an archive of any format, all the way to its files. The first byte chooses the
 * rules. */
#include "harness.h"

#include "archive/codec/codec.h"

/* libarchive asks for whatever memory a 7-Zip archive states, and reports that it got none. */
const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=600";
}

static void mend_7z(fuzz_bytes in)
{
    enum { START_HEADER_SIZE = 32 };
    unsigned char *start = memmem(in.at, in.size, "7z\xBC\xAF\x27\x1C", 6);
    size_t left = start ? in.size - (size_t)(start - in.at) : 0;
    if (left < START_HEADER_SIZE)
        return;
    left -= START_HEADER_SIZE;
    uint64_t offset = ce_little_endian(start + 12, 8), size = ce_little_endian(start + 20, 8);
    if (offset <= left && size <= left - offset)
        fuzz_put_little_endian(start + 28, 4,
                               ce_crc32(0, start + START_HEADER_SIZE + offset, size));
    fuzz_put_little_endian(start + 8, 4, ce_crc32(0, start + 12, 20));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    ce_arena *arena = ce_arena_new();
    fuzz_bytes in = fuzz_copy(arena, data + 1, size - 1);
    fuzz_mend_tar(in);
    mend_7z(in);
    ce_file *file = NULL;
    REQUIRE(ce_ok(ce_os_open(&file, fuzz_file(arena, "archive", in), CE_OPEN_READ)));
    ce_spool *spool = ce_spool_new();
    ce_spool_start(spool, file, (ce_spool_state){.written = (int64_t)in.size, .complete = true});
    fuzz_unpack(arena, spool, data[0] & 1 ? CE_RULES_CONDA : CE_RULES_PLAIN);
    ce_spool_free(spool);
    REQUIRE(ce_ok(ce_os_close(file)));
    ce_arena_free(arena);
    return 0;
}
