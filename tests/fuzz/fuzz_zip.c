/* libFuzzer target: a zip, unpacked while it downloads and again when it is whole, and read as a
 * wheel is. */
#include "harness.h"

#include "archive/codec/codec.h"
#include "archive/zip_read.h"
#include "platform/thread.h"

static ce_spool *spool;
static ce_file *file;
static int64_t file_size;

static void complete_download(void)
{
    ce_spool_start(spool, file, (ce_spool_state){.written = file_size, .complete = true});
}

/* The early pass runs to its end before the download does, so that each run is the same. */
FUZZ_WRAP(ce_os_thread_start);
ce_error *wrap_ce_os_thread_start(ce_thread **out, void (*run)(void *), void *state)
{
    if (ce_spool_look(spool).complete)
        return real_ce_os_thread_start(out, run, state);
    *out = NULL;
    run(state);
    complete_download();
    return NULL;
}

static void read_as_wheel(ce_arena *arena, const char *path)
{
    enum { LIMIT = 64 * 1024 };
    ce_zip_members members;
    size_t total = 0;
    ce_error_free(ce_zip_read(arena, path, CE_STRS(arena, "*/METADATA", "*.so"), LIMIT, &members));
    for (size_t i = 0; i < members.len; i++) {
        REQUIRE(!members.at[i].bytes[members.at[i].size]);
        total += members.at[i].size;
    }
    REQUIRE(total <= LIMIT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4 || memcmp(data, "PK\x03\x04", 4) != 0)
        return 0;
    if (!spool) {
        spool = ce_spool_new();
        ce_deflate_prepare();
    }
    ce_arena *arena = ce_arena_new();
    const char *path = fuzz_file(arena, "archive", fuzz_copy(arena, data, size));
    REQUIRE(ce_ok(ce_os_open(&file, path, CE_OPEN_READ)));
    file_size = (int64_t)size;
    /* With this much written, a reader finds the file's end instead of waiting there. */
    ce_spool_start(spool, file, (ce_spool_state){.written = INT64_MAX});
    const char *early = fuzz_unpack(arena, spool, CE_RULES_PLAIN);
    complete_download();
    REQUIRE(ce_streq(early, fuzz_unpack(arena, spool, CE_RULES_PLAIN)));
    read_as_wheel(arena, path);
    REQUIRE(ce_ok(ce_os_close(file)));
    ce_arena_free(arena);
    return 0;
}
