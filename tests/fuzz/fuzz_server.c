/* libFuzzer target: what a server says that has no hash. The first byte chooses the kind. */
#include "harness.h"

#include "archive/gunzip.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "manifest/import.h"
#include "net/session.h"
#include "source/apt_index.h"

#include <stdarg.h>
#include <stdlib.h>

static void read_apt_index(ce_arena *arena, fuzz_bytes in)
{
    enum { LIMIT = 100000 };
    const char *bytes = (const char *)in.at;
    ce_apt_packages packages, again;
    if (!ce_ok(ce_gunzip(arena, LIMIT, &bytes, &in.size)))
        return;
    REQUIRE(in.size <= LIMIT);
    const char *text = ce_text_decode(arena, bytes, in.size);
    if (!ce_ok(ce_apt_index_parse(arena, text, "-10-2", &packages)) || !packages.len)
        return;
    for (size_t i = 0; i < packages.len; i++)
        REQUIRE(ce_path_is_contained(packages.at[i].file) &&
                ce_is_hex(packages.at[i].sha256, CE_SHA256_DIGITS));
    const char *copy = ce_apt_index_text(arena, ce_apt_newest(arena, packages));
    REQUIRE(ce_ok(ce_apt_index_parse(arena, copy, "-10-2", &again)));
    REQUIRE(ce_streq(copy, ce_apt_index_text(arena, again)));
}

static void read_redist(ce_arena *arena, fuzz_bytes in)
{
    enum { PATH_COLUMN = 7 };
    ce_import import;
    /* The manifest keeps its answers in the arena that asked first, so that one has to last. */
    static ce_ctx *first;
    if (!first) {
        first = fuzz_context(ce_arena_new());
        REQUIRE(!ce_ok(ce_import_redist(first, "{}", NULL, NULL, &import)));
    }
    ce_ctx ctx = *first;
    ctx.arena = arena;
    if (!ce_ok(ce_import_redist(&ctx, (const char *)in.at, "cudnn", "8.9", &import)))
        return;
    for (size_t i = 0; i < import.archives.len; i++) {
        ce_strs row = import.archives.at[i];
        REQUIRE(row.len == ce_split(arena, ce_archive_columns, "\t").len);
        REQUIRE(ce_path_is_contained(row.at[PATH_COLUMN]));
        REQUIRE(!strpbrk(ce_join(arena, row, " "), "\t\n'\"$`%?#"));
    }
}

static void read_folder_listing(ce_arena *arena, fuzz_bytes in)
{
    ce_strs labels = ce_import_labels(arena, (const char *)in.at);
    for (size_t i = 0; i < labels.len; i++)
        REQUIRE(ce_path_is_contained(labels.at[i]) && !strpbrk(labels.at[i], "/%?#"));
}

/* libcurl is never told an address and never runs. The input takes its place. */
static curl_write_callback on_header, on_body;
static const char *redirect;

static CURLcode note_option(CURL *curl, CURLoption option, ...)
{
    (void)curl;
    va_list args;
    va_start(args, option);
    if (option == CURLOPT_HEADERFUNCTION)
        on_header = va_arg(args, curl_write_callback);
    if (option == CURLOPT_WRITEFUNCTION)
        on_body = va_arg(args, curl_write_callback);
    va_end(args);
    return CURLE_OK;
}

static CURLcode give_information(CURL *curl, CURLINFO information, ...)
{
    (void)curl;
    va_list args;
    va_start(args, information);
    if (information == CURLINFO_REDIRECT_URL)
        *va_arg(args, const char **) = redirect;
    va_end(args);
    return CURLE_OK;
}

enum { FILE_SIZE = 20000 };
static char served[2 * FILE_SIZE]; /* the file twice, which is how it goes on past its end */

typedef struct {
    ce_transfer transfer;
    ce_extents received;
} download;

static ce_error *receive(void *state, int64_t offset, const void *bytes, size_t size, int64_t total)
{
    download *d = state;
    ce_extent fresh = {.start = offset, .end = offset + (int64_t)size};
    ce_extent gap = ce_extents_gap(&d->received, offset);
    REQUIRE(offset >= 0 && size && total >= 0);
    REQUIRE(memcmp(bytes, served + offset % FILE_SIZE, CE_MIN(size, FILE_SIZE)) == 0);
    REQUIRE(d->transfer.hashed ? gap.start == offset && gap.end >= fresh.end
                               : offset <= ce_extents_prefix(&d->received));
    ce_extents_add(&d->received, fresh);
    return NULL;
}

/* "+N" sends N bytes of the file, from where the headers said. "!N" ends the answer with that code
 * of libcurl's. ">URL" is where it redirects to. Any other line is a header. */
static void act_out(ce_http *request, char *line)
{
    size_t number = *line ? strtoul(line + 1, NULL, 10) : 0;
    if (*line == '+') {
        size_t start = (size_t)CE_MAX(request->response.start, 0) + (size_t)request->received;
        on_body(served + start % FILE_SIZE, 1, CE_MIN(number, FILE_SIZE), request);
    } else if (*line == '!') {
        request->done = true;
        request->response.result = (CURLcode)(number % CURL_LAST);
    } else if (*line == '>') {
        redirect = line + 1;
    } else if (!request->received) {
        on_header(line, 1, strlen(line), request);
    }
}

static CURLM *prepare_libcurl(void)
{
    REQUIRE(ce_ok(ce_curl_load()));
    ce_curl.easy_setopt = note_option;
    ce_curl.easy_getinfo = give_information;
    for (size_t i = 0; i < FILE_SIZE; i++)
        served[i] = served[FILE_SIZE + i] = (char)ce_checksum(&i, sizeof i);
    return ce_curl.multi_init();
}

static void read_answers(ce_arena *arena, fuzz_bytes in)
{
    enum { HASHED = 1, SIZED = 2, LARGE = 4, RESUMED = 8, PROBE = 16 };
    static CURLM *multi;
    if (!multi)
        multi = prepare_libcurl();
    unsigned options = in.at[0];
    download d = {.transfer = {.kind = options & PROBE ? CE_TRANSFER_PROBE : CE_TRANSFER_ARCHIVE,
                               .url = "https://mirror.invalid/file",
                               .hashed = !(options & PROBE) && options & HASHED,
                               .state = &d,
                               .receive = receive}};
    if (options & SIZED)
        d.transfer.size = options & LARGE ? 2000 * FILE_SIZE : FILE_SIZE;
    if (d.transfer.hashed && options & RESUMED)
        ce_extents_add(&d.received, (ce_extent){.start = 0, .end = FILE_SIZE / 4});
    d.transfer.held = d.received;
    ce_network network = {.settings.timeout_ms = 60000, .multi = multi, .hosts.index.arena = arena};
    ce_session *s = ce_session_new(&network, &d.transfer);
    ce_strs lines = ce_split(arena, (const char *)in.at + (in.size > 0), "\n");
    redirect = NULL;
    for (size_t i = 0; i < lines.len && !s->over; i++) {
        s->retry_at = 0;
        while (ce_session_wants_request(s))
            ce_session_start_request(s);
        if (!s->request_count)
            break;
        act_out(s->requests[0], ce_strdup(arena, lines.at[i]));
        ce_session_tend(s);
        s->host->quiet_until = 0;
    }
    ce_session_end(s, ce_fail(CE_INTERRUPTED, "the input is over"));
    ce_session_tend(s);
    if (ce_ok(ce_session_close(s)) && d.transfer.kind == CE_TRANSFER_ARCHIVE)
        REQUIRE(ce_extents_prefix(&d.received) >= d.transfer.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const kinds[])(ce_arena *, fuzz_bytes) = {read_apt_index, read_redist,
                                                            read_folder_listing, read_answers};
    if (!size)
        return 0;
    ce_arena *arena = ce_arena_new();
    kinds[data[0] % CE_COUNT(kinds)](arena, fuzz_copy(arena, data + 1, size - 1));
    ce_arena_free(arena);
    return 0;
}
