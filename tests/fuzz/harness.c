#include "harness.h"

#include "base/hash.h"
#include "base/path.h"
#include "platform/digest.h"
#include "platform/os.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { LARGEST_FILE = 8 * 1024 * 1024 };

static ce_arena *lasting;
static char *scratch;
static const char *writable; /* the scratch folder, or a part of it while an archive is unpacked */

void fuzz_fail(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

static void remove_scratch(void)
{
    writable = scratch;
    REQUIRE(ce_ok(ce_remove_tree(scratch)));
}

/* libFuzzer takes over a signal that is merely ignored. */
static void do_nothing(int signal_number)
{
    (void)signal_number;
}

/* A small archive may hold a huge file. The limit makes that a full disk. */
__attribute__((constructor)) static void start(void)
{
    lasting = ce_arena_new();
    const char *parent = ce_os_absolute(lasting, ce_os_folder(lasting, CE_FOLDER_TEMP));
    writable = scratch = ce_path(lasting, parent, "fuzz-XXXXXX");
    REQUIRE(mkdtemp(scratch) && atexit(remove_scratch) == 0);
    REQUIRE(signal(SIGXFSZ, do_nothing) != SIG_ERR);
    struct rlimit limit = {.rlim_cur = LARGEST_FILE, .rlim_max = LARGEST_FILE};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

static bool lies_in(const char *path, const char *folder)
{
    ce_arena *arena = ce_arena_new();
    bool inside = ce_path_below(ce_path_clean(arena, path), folder) != NULL;
    ce_arena_free(arena);
    return inside;
}

FUZZ_WRAP(ce_os_open);
ce_error *wrap_ce_os_open(ce_file **out, const char *path, ce_open_mode mode)
{
    REQUIRE(mode == CE_OPEN_READ || lies_in(path, writable));
    *out = NULL;
    return lies_in(path, scratch) ? real_ce_os_open(out, path, mode)
                                  : ce_fail(CE_NOT_FOUND, "there is no %s", path);
}

FUZZ_WRAP(ce_os_mkdir);
ce_error *wrap_ce_os_mkdir(const char *path)
{
    REQUIRE(lies_in(path, writable));
    return real_ce_os_mkdir(path);
}

FUZZ_WRAP(ce_os_remove);
ce_error *wrap_ce_os_remove(const char *path)
{
    REQUIRE(lies_in(path, writable));
    return real_ce_os_remove(path);
}

FUZZ_WRAP(ce_os_rename);
ce_error *wrap_ce_os_rename(const char *from, const char *to)
{
    REQUIRE(lies_in(from, writable) && lies_in(to, writable));
    return real_ce_os_rename(from, to);
}

FUZZ_WRAP(ce_os_hardlink);
ce_error *wrap_ce_os_hardlink(const char *existing, const char *created)
{
    REQUIRE(lies_in(existing, writable) && lies_in(created, writable));
    return real_ce_os_hardlink(existing, created);
}

fuzz_bytes fuzz_copy(ce_arena *arena, const uint8_t *data, size_t size)
{
    return (fuzz_bytes){.at = (unsigned char *)ce_strndup(arena, (const char *)data, size),
                        .size = size};
}

void fuzz_put_little_endian(unsigned char *bytes, int count, uint64_t number)
{
    for (int i = 0; i < count; i++, number >>= 8)
        bytes[i] = (unsigned char)number;
}

void fuzz_mend_tar(fuzz_bytes bytes)
{
    enum { BLOCK = 512, SUM_AT = 148, SUM_SIZE = 8, MAGIC_AT = 257 };
    for (size_t at = 0; at + BLOCK <= bytes.size; at += BLOCK) {
        const unsigned char *magic =
            memmem(bytes.at + at + MAGIC_AT, bytes.size - at - BLOCK + 5, "ustar", 5);
        if (!magic)
            return;
        at = (size_t)(magic - bytes.at) - MAGIC_AT;
        unsigned char *header = bytes.at + at;
        unsigned sum = 0;
        memset(header + SUM_AT, ' ', SUM_SIZE);
        for (size_t i = 0; i < BLOCK; i++)
            sum += header[i];
        (void)snprintf((char *)header + SUM_AT, SUM_SIZE, "%06o", sum);
    }
}

ce_ctx *fuzz_context(ce_arena *arena)
{
    ce_ctx *ctx = CE_NEW(arena, ce_ctx);
    ctx->arena = arena;
    ctx->settings.of[CE_SETTING_HOME].value = "/nonexistent";
    return ctx;
}

const char *fuzz_file(ce_arena *arena, const char *name, fuzz_bytes bytes)
{
    const char *path = ce_path(arena, scratch, name);
    REQUIRE(ce_ok(ce_make_folders(ce_path_parent(arena, path))) && ce_ok(ce_remove_tree(path)));
    REQUIRE(ce_ok(ce_write_file(path, bytes.at, bytes.size)));
    return path;
}

static bool keep(const void *rules, const char *path)
{
    (void)rules;
    return !strstr(path, "skip");
}

static void check_member(ce_arena *arena, const char *folder, const ce_member *member)
{
    REQUIRE(ce_path_is_contained(member->path));
    if (member->link) {
        const char *end = ce_path(arena, ce_path_parent(arena, member->path), member->link);
        REQUIRE(member->link[0] != '/' && !strpbrk(member->link, "\\\t\r\n"));
        REQUIRE(lies_in(ce_path(arena, folder, end), folder));
        return;
    }
    const char *path = ce_path(arena, folder, member->path), *checksum = NULL;
    ce_file_info file = ce_os_lstat(path);
    REQUIRE(file.kind == CE_FILE_REGULAR && file.size == member->size);
    REQUIRE(file.executable == member->executable);
    REQUIRE(ce_ok(ce_file_digest(arena, path, CE_XXH3, -1, &checksum)));
    REQUIRE(ce_streq(checksum, member->checksum));
}

static const char *check_members(ce_arena *arena, ce_sink *sink, const char *folder)
{
    ce_members members;
    ce_strs top_names;
    ce_buf text = {.arena = arena};
    ce_sink_finish(sink, &members, &top_names);
    for (size_t i = 0; i < members.len; i++) {
        const ce_member *member = &members.at[i];
        check_member(arena, folder, member);
        ce_buf_format(&text, "%s %d %s\n", member->path, member->executable,
                      member->link ? member->link : member->checksum);
    }
    for (size_t i = 0; i < top_names.len; i++)
        REQUIRE(ce_path_is_contained(top_names.at[i]));
    return ce_buf_text(&text);
}

const char *fuzz_unpack(ce_arena *arena, ce_spool *spool, ce_rules rules)
{
    static ce_thread_pool *pool;
    if (!pool) {
        pool = ce_thread_pool_new(1);
        ce_libarchive_prepare();
    }
    writable = ce_path(arena, scratch, "staged");
    const char *folder = ce_path(arena, writable, "files");
    ce_sink *sink = ce_sink_new(arena, (ce_member_filter){.keep = keep}, folder);
    ce_error *err = ce_unpack((ce_unpacker){.pool = pool,
                                            .spool = spool,
                                            .sink = sink,
                                            .scratch_folder = ce_path(arena, writable, "scratch"),
                                            .rules = rules,
                                            .within = ""});
    /* Only these let the hash say whether the archive or its download is to blame. */
    if (err && err->code != CE_BAD_ARCHIVE && err->code != CE_NO_SPACE &&
        err->code != CE_UNSUPPORTED)
        fuzz_fail(err->message, __FILE__, __LINE__);
    const char *members = ce_ok(err) ? check_members(arena, sink, folder) : NULL;
    REQUIRE(ce_ok(ce_remove_tree(writable)));
    writable = scratch;
    return members;
}
