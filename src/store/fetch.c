/* Running many archives' jobs at once, the longest first, while the main thread reports on them. */
#include "archive/codec/codec.h"
#include "archive/libarchive.h"
#include "base/path.h"
#include "platform/os.h"
#include "store/collect.h"
#include "store/job.h"
#include "store/report.h"

#include <stdlib.h>

enum { MAX_WORKERS = 8, REPORT_MS = 100 };

typedef struct {
    ce_store *store;
    ce_monitor *monitor;
    CE_VEC(ce_job) jobs;
    size_t next;
} batch;

static void free_arena(void *object)
{
    ce_arena_free(object);
}

/* An arena for another thread, which lives as long as `owner`. */
static ce_arena *arena_within(ce_arena *owner)
{
    ce_arena *arena = ce_arena_new();
    ce_arena_defer(owner, free_arena, arena);
    return arena;
}

const char *ce_store_download_path(const ce_store *store, const ce_item *item)
{
    ce_arena *arena = store->ctx->arena;
    const char *name = "";
    if (item->path)
        name = ce_path_name(item->path);
    else if (item->location)
        name = ce_path_name(ce_net_display(arena, item->location));
    if (!ce_path_is_contained(name) || !ce_path_name_fits_windows(name))
        name = "archive";
    return ce_path(arena, store->downloads, ce_item_key(arena, item), name);
}

static void add_job(batch *b, ce_item *item, const char *target)
{
    ce_arena *arena = b->store->ctx->arena;
    CE_PUSH(arena, b->jobs,
            (ce_job){.store = b->store,
                     .item = item,
                     .key = ce_item_key(arena, item),
                     .download = ce_store_download_path(b->store, item),
                     .target = target,
                     .arena = arena_within(arena)});
}

static void cancel_all(batch *b)
{
    for (size_t i = 0; i < b->jobs.len; i++)
        ce_spool_cancel(b->jobs.at[i].spool);
}

static void work(void *object)
{
    batch *b = object;
    ce_monitor_enter(b->monitor);
    while (b->next < b->jobs.len) {
        ce_job *job = &b->jobs.at[b->next++];
        job->state = CE_JOB_RUNNING;
        ce_monitor_leave(b->monitor);
        int64_t started = ce_os_now_ms();
        job->error = ce_job_run(job);
        job->took_ms = ce_os_now_ms() - started;
        if (job->error)
            cancel_all(b);
        ce_monitor_enter(b->monitor);
        job->state = CE_JOB_DONE;
        ce_monitor_wake_all(b->monitor);
    }
    ce_monitor_leave(b->monitor);
}

static void watch(batch *b)
{
    while (!ce_report_jobs(b->store->ctx, b->jobs.at, b->jobs.len)) {
        if (ce_os_interrupted())
            cancel_all(b);
        bool news = false;
        ce_monitor_enter(b->monitor);
        for (size_t i = 0; i < b->jobs.len; i++)
            news |= b->jobs.at[i].state == CE_JOB_DONE;
        if (!news)
            ce_monitor_wait(b->monitor, REPORT_MS);
        ce_monitor_leave(b->monitor);
    }
}

/* A source that is out of reach must not hide a wrong hash, after which nothing falls back. */
static int severity(const ce_error *err)
{
    if (!err || err->code == CE_INTERRUPTED)
        return err != NULL;
    return err->code == CE_UNREACHABLE ? 2 : 3;
}

static ce_error *worst_error(batch *b)
{
    ce_error *worst = NULL;
    for (size_t i = 0; i < b->jobs.len; i++) {
        ce_error *err = b->jobs.at[i].error;
        b->jobs.at[i].item->unreachable = err && err->code == CE_UNREACHABLE;
        b->jobs.at[i].item->not_understood = err && err->code == CE_BAD_ARCHIVE;
        worst = severity(err) > severity(worst) ? ce_first(err, worst) : ce_first(worst, err);
    }
    return ce_first(worst ? ce_interruption() : NULL, worst);
}

static ce_error *run_jobs(batch *b, ce_net *net)
{
    int threads = ce_jobs(b->store->ctx);
    ce_thread_pool *pool = ce_thread_pool_new(threads);
    b->monitor = ce_monitor_new();
    for (size_t i = 0; i < b->jobs.len; i++) {
        ce_job *job = &b->jobs.at[i];
        job->net = net;
        job->pool = pool;
        job->monitor = b->monitor;
        job->spool = ce_spool_new();
    }
    /* More archives than cores, since some will be waiting for the network. */
    size_t wanted = threads == 1 ? 1 : (size_t)CE_MIN(threads + 2, MAX_WORKERS), started = 0;
    ce_thread *workers[MAX_WORKERS];
    while (started < CE_MIN(wanted, b->jobs.len) &&
           ce_ok(ce_os_thread_start(&workers[started], work, b)))
        started++;
    if (!started)
        work(b);
    watch(b);
    while (started)
        ce_os_thread_join(workers[--started]);
    for (size_t i = 0; i < b->jobs.len; i++)
        ce_spool_free(b->jobs.at[i].spool);
    ce_monitor_free(b->monitor);
    ce_thread_pool_free(pool);
    return worst_error(b);
}

/* xz and bzip2 decode so slowly that a small archive of theirs, started last, would keep the
 * install waiting after the last byte. The name is only a guess, and only the order rests on it. */
static double effort_of(const ce_job *job)
{
    enum { SLOW_CODEC = 16 };
    bool slow = ce_ends_with(job->download, ".xz") || ce_ends_with(job->download, ".bz2");
    return (double)job->item->size * (slow ? SLOW_CODEC : 1);
}

static int longest_first(const void *a, const void *b)
{
    const ce_job *first = a, *second = b;
    if (effort_of(first) != effort_of(second))
        return effort_of(first) < effort_of(second) ? 1 : -1;
    return first->item < second->item ? -1 : 1;
}

static ce_error *run_batch(batch *b)
{
    ce_ctx *ctx = b->store->ctx;
    if (!b->jobs.len)
        return NULL;
    qsort(b->jobs.at, b->jobs.len, sizeof(ce_job), longest_first);
    bool online = false;
    for (size_t i = 0; i < b->jobs.len; i++) {
        const ce_item *item = b->jobs.at[i].item;
        online |= !ctx->offline && item->location && ce_net_is_url(item->location);
    }
    ce_net *net = NULL;
    ce_libarchive_prepare();
    ce_deflate_prepare();
    CE_TRY(online ? ce_net_open(ctx, &net) : NULL);
    return run_jobs(b, net);
}

typedef struct {
    const ce_store *store;
    ce_item *items;
    ce_arena **arenas; /* one for each item */
} search;

static ce_error *find_entry(void *state, size_t index)
{
    const search *s = state;
    ce_item *item = &s->items[index];
    item->unreachable = false;
    /* An entry found before the lock was taken may have been collected since. */
    if (item->entry && ce_exists(item->entry->folder))
        return NULL;
    return ce_entry_find(s->arenas[index], s->store, item);
}

/* Finding an entry looks at each of its files, so the threads share it. */
static ce_error *find_entries(ce_store *store, ce_item *items, size_t count)
{
    ce_arena *arena = store->ctx->arena;
    search s = {
        .store = store, .items = items, .arenas = ce_alloc(arena, count * sizeof(ce_arena *))};
    for (size_t i = 0; i < count; i++)
        s.arenas[i] = arena_within(arena);
    ce_thread_pool *pool = ce_thread_pool_new(CE_MIN(ce_jobs(store->ctx), MAX_WORKERS));
    ce_error *err = ce_thread_pool_each(pool, count, find_entry, &s);
    ce_thread_pool_free(pool);
    return err;
}

ce_error *ce_store_fetch(ce_store *store, ce_item *items, size_t count)
{
    CE_TRY(find_entries(store, items, count));
    batch b = {.store = store};
    ce_strs notices = {0};
    for (size_t i = 0; i < count; i++) {
        if (!items[i].entry)
            add_job(&b, &items[i], NULL);
        if (!items[i].entry && items[i].notice)
            ce_strs_add(store->ctx->arena, &notices, items[i].notice);
    }
    for (size_t i = 0; i < notices.len; i++)
        ce_warn(store->ctx, "%s", notices.at[i]);
    if (b.jobs.len)
        ce_store_sweep_abandoned(store);
    return run_batch(&b);
}

ce_error *ce_store_download(ce_store *store, ce_item *item, const char *path)
{
    batch b = {.store = store};
    CE_TRY(ce_make_folders(ce_path_parent(store->ctx->arena, path)));
    add_job(&b, item, path);
    CE_TRY(run_batch(&b));
    item->sha256 = ce_strdup(store->ctx->arena, b.jobs.at[0].sha256);
    item->size = b.jobs.at[0].size;
    return NULL;
}
