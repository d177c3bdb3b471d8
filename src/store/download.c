/* The network's thread writes a download to the spool, or another copies a file there, and the
 * download's own thread hashes each byte once all those before it are there. */
#include "store/job.h"

#include <stdlib.h>

enum { PIECE_SIZE = 256 * 1024, SNIFF_SIZE = 64 };

static bool is_stopped(void *state)
{
    return ce_spool_look(((ce_download *)state)->job->spool).stopped;
}

static ce_error *hash_spool(ce_download *in)
{
    char *piece = ce_realloc(NULL, PIECE_SIZE);
    ce_error *err = NULL;
    size_t got = 1;
    while (!err && got) {
        err = ce_spool_check(in->job->spool, piece, PIECE_SIZE, &got);
        ce_hash_add(in->sha256, piece, got);
        if (in->md5)
            ce_hash_add(in->md5, piece, got);
    }
    free(piece);
    if (err)
        ce_spool_stop(in->job->spool);
    return err;
}

static bool looks_like_a_page(const char *bytes, size_t size)
{
    size_t at = size > 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    while (at < size && ce_is_space(bytes[at]))
        at++;
    return at < size && bytes[at] == '<';
}

static ce_error *wrong_file(const ce_download *in, ce_error *err, const char *start, size_t size)
{
    if (looks_like_a_page(start, size))
        return ce_hint(err, "a web page came instead of the archive; if the network or the mirror "
                            "wants a login, sign in and try again");
    return ce_hint(err, in->url ? "the mirror or a proxy may hold a damaged copy; try again, or "
                                  "use another mirror"
                                : "the file is damaged or is another one; get it again");
}

static ce_error *changed(ce_download *in)
{
    in->restart = true;
    return ce_hint(ce_fail(CE_DOWNLOAD, "the file changed on the server during the download"),
                   "try again");
}

/* A server that cannot resume sends again what is held, and the decoder has read that already. */
static ce_error *compare(ce_download *in, int64_t offset, const void *bytes, size_t size)
{
    char *held = ce_realloc(NULL, size);
    size_t got = 0;
    ce_error *err = ce_os_read_at(in->partial.file, offset, held, size, &got);
    if (!err && (got != size || memcmp(held, bytes, size) != 0))
        err = changed(in);
    free(held);
    return err;
}

static ce_error *receive(void *state, int64_t offset, const void *bytes, size_t size, int64_t total)
{
    const int64_t limit = (int64_t)32 << 30;
    ce_download *in = state;
    int64_t expected = in->job->item->size, most = expected ? expected : limit;
    if (CE_MAX(total, offset + (int64_t)size) > most)
        return wrong_file(in,
                          ce_fail(CE_WRONG_HASH, "the server sends more than the %lld bytes %s",
                                  (long long)most, expected ? "expected" : "allowed"),
                          bytes, offset ? 0 : size);
    const ce_extents *held = &in->partial.held;
    size_t repeated = (size_t)CE_MIN(CE_MAX(ce_extents_prefix(held) - offset, 0), (int64_t)size);
    CE_TRY(repeated ? compare(in, offset, bytes, repeated) : NULL);
    CE_TRY(ce_partial_write(&in->partial, offset + (int64_t)repeated,
                            (const char *)bytes + repeated, size - repeated));
    ce_spool_advance(in->job->spool, ce_extents_prefix(held), ce_extents_size(held), total);
    return NULL;
}

static void retrying(void *state, const char *reason)
{
    ce_job_note(((ce_download *)state)->job, reason);
}

static void ended(void *state, bool complete)
{
    ce_download *in = state;
    if (complete)
        ce_spool_complete(in->job->spool);
    else
        ce_spool_stop(in->job->spool);
}

/* Each side interrupts the other when it fails, and that is not the cause. */
static ce_error *cause_of(ce_error *writing, ce_error *hashing)
{
    bool interrupted = writing && writing->code == CE_INTERRUPTED;
    return interrupted ? ce_first(hashing, writing) : ce_first(writing, hashing);
}

/* A file that is too large is not copied, since it might fill the disk. */
static ce_error *check_size(ce_download *in)
{
    int64_t expected = in->job->item->size;
    char start[SNIFF_SIZE];
    size_t got = 0;
    if (!expected || in->copy.size <= expected)
        return NULL;
    CE_TRY(ce_os_read_at(in->copy.original, 0, start, sizeof start, &got));
    return wrong_file(in,
                      ce_fail(CE_WRONG_HASH, "it has %lld bytes, where %lld were expected",
                              (long long)in->copy.size, (long long)expected),
                      start, got);
}

static ce_error *copy_and_hash(ce_download *in)
{
    CE_TRY(check_size(in));
    ce_copy_start(&in->copy, in->job->spool);
    ce_error *hashing = hash_spool(in);
    return cause_of(ce_copy_wait(&in->copy), hashing);
}

static ce_error *download_and_hash(ce_download *in)
{
    const ce_item *item = in->job->item;
    const ce_extents *held = &in->partial.held;
    if (item->size && ce_extents_prefix(held) >= item->size) {
        ce_spool_complete(in->job->spool);
        return hash_spool(in);
    }
    ce_transfer transfer = {.kind = CE_TRANSFER_ARCHIVE,
                            .url = in->url,
                            .size = item->size,
                            .hashed = in->trusts_ranges,
                            .held = *held,
                            .state = in,
                            .receive = receive,
                            .cancelled = is_stopped,
                            .retrying = retrying,
                            .ended = ended};
    ce_net_start(in->job->net, &transfer);
    ce_error *hashing = hash_spool(in);
    ce_error *err = ce_net_wait(in->job->net, &transfer);
    in->pieced |= transfer.pieced;
    CE_TRY(cause_of(err, hashing));
    return transfer.length == ce_extents_size(held) ? NULL : changed(in);
}

static ce_error *check_hash(ce_download *in)
{
    const ce_item *item = in->job->item;
    char md5[CE_HASH_TEXT_SIZE] = "", start[SNIFF_SIZE];
    size_t got = 0;
    ce_hash_finish(in->sha256, in->job->sha256);
    if (in->md5)
        ce_hash_finish(in->md5, md5);
    in->job->size = ce_extents_prefix(&in->partial.held);
    CE_TRY(ce_os_read_at(in->partial.file, 0, start, sizeof start, &got));
    const char *seen = in->md5 ? md5 : in->job->sha256;
    const char *expected = in->md5 ? item->md5 : item->sha256;
    ce_error *err = NULL;
    if (expected && !ce_streq(seen, expected))
        err = ce_fail(CE_WRONG_HASH, "its %s is %s, where %s was expected",
                      in->md5 ? "MD5" : "SHA-256", seen, expected);
    else if (!expected && in->url && looks_like_a_page(start, got))
        err = ce_fail(CE_WRONG_HASH, "it is not an archive");
    return err ? wrong_file(in, err, start, got) : NULL;
}

void ce_download_run(void *state)
{
    ce_download *in = state;
    const ce_item *item = in->job->item;
    in->sha256 = ce_hash_new(CE_SHA256);
    in->md5 = item->md5 && !item->sha256 ? ce_hash_new(CE_MD5) : NULL;
    in->error = in->url ? download_and_hash(in) : copy_and_hash(in);
    if (!in->error)
        in->error = check_hash(in);
    in->restart |= in->error && in->error->code == CE_WRONG_HASH && in->pieced;
    if (in->error)
        ce_spool_stop(in->job->spool);
    else
        ce_spool_prove(in->job->spool);
    ce_hash_free(in->sha256);
    ce_hash_free(in->md5);
}
