#include "source/fetch.h"

#include "net/net.h"
#include "net/probe.h"

typedef struct {
    const ce_fetcher *fetcher;
    ce_ctx *ctx;
    const ce_artifact *artifacts;
    ce_item *items;
    size_t count;
    const char *path; /* where the one archive itself goes, or NULL to unpack them */
} batch;

static bool has_client(const batch *b, size_t index)
{
    const ce_source *source = ce_source_of(&b->artifacts[index]);
    const ce_routes *routes = b->fetcher->routes;
    return source->download && !routes->no_clients && !b->artifacts[index].local &&
           (!source->allows_client || source->allows_client(routes));
}

static bool awaits_client(const batch *b, size_t index, const ce_source *source)
{
    ce_item *item = &b->items[index];
    if (item->location || ce_source_of(&b->artifacts[index]) != source || !has_client(b, index))
        return false;
    /* Fetching meets the same error, and needs no client to report it. */
    if (!b->path && !item->entry && !ce_ok(ce_store_look_up(b->fetcher->store, item)))
        return false;
    return !item->entry && !ce_is_file(ce_store_download_path(b->fetcher->store, item));
}

static ce_client_files files_for_client(const batch *b, const ce_source *source)
{
    ce_client_files files = {0};
    for (size_t i = 0; i < b->count; i++) {
        if (!awaits_client(b, i, source))
            continue;
        const char *target = ce_store_download_path(b->fetcher->store, &b->items[i]);
        CE_PUSH(b->ctx->arena, files,
                (ce_client_file){.artifact = &b->artifacts[i], .target = target});
    }
    return files;
}

static ce_error *run_client(const batch *b, const ce_source *source)
{
    ce_client_files files = files_for_client(b, source);
    if (!files.len)
        return NULL;
    ce_file_lock *lock = NULL;
    CE_TRY(ce_store_lock_client(b->fetcher->store, source->name, &lock));
    /* Whoever held the lock may have got some of them. */
    files = files_for_client(b, source);
    ce_error *err = files.len ? source->download(b->ctx, b->fetcher->routes, &files) : NULL;
    for (size_t i = 0; err && err->code == CE_UNREACHABLE && i < files.len; i++)
        b->items[files.at[i].artifact - b->artifacts].unreachable = true;
    ce_os_unlock(lock);
    return err;
}

static ce_error *attempt(const batch *b)
{
    for (size_t i = 0; i < b->count; i++)
        b->items[i].unreachable = false;
    ce_sources sources = ce_all_sources(b->ctx->arena);
    for (size_t i = 0; i < sources.len; i++)
        CE_TRY(run_client(b, sources.at[i]));
    if (b->path)
        return ce_store_download(b->fetcher->store, b->items, b->path);
    return ce_store_fetch(b->fetcher->store, b->items, b->count);
}

/* The store stops at the first failure. Asking now for the source's other files saves an attempt
 * for each, and a place that does not answer is asked only once. */
static void give_up_place(const batch *b, size_t failed)
{
    const ce_source *source = ce_source_of(&b->artifacts[failed]);
    ce_presence last = CE_PRESENT;
    for (size_t i = 0; i < b->count; i++) {
        ce_item *item = &b->items[i];
        if (item->entry || !item->location || ce_source_of(&b->artifacts[i]) != source ||
            !has_client(b, i))
            continue;
        if (!item->unreachable && last != CE_OUT_OF_REACH)
            last = ce_net_probe(b->ctx, item->location);
        /* After real progress, an outage is no reason to leave the place. */
        bool outage = last == CE_OUT_OF_REACH && ce_net_has_delivered(b->ctx, item->location);
        if (item->unreachable || (last != CE_PRESENT && !outage))
            item->location = NULL;
    }
}

/* Whether some file that was out of reach has a client left to ask. Its source must not be given up
 * together with another that failed at the same time. */
static bool turn_to_clients(const batch *b)
{
    bool any = false;
    for (size_t i = 0; i < b->count; i++) {
        if (b->items[i].unreachable && b->items[i].location && has_client(b, i)) {
            give_up_place(b, i);
            any = true;
        }
    }
    return any;
}

static ce_error *fetch(const batch *b)
{
    for (size_t i = 0; i < b->count; i++)
        CE_TRY(ce_routes_locate(b->ctx, b->fetcher->routes, b->fetcher->plan, &b->artifacts[i],
                                &b->items[i].location));
    if (b->path && !b->items->location && !has_client(b, 0))
        return ce_hint(ce_fail(CE_UNREACHABLE, "nothing says where to get %s", b->artifacts->path),
                       "put that file beside the lock");
    ce_error *err = attempt(b);
    ce_error *first = NULL;
    while (err && err->code == CE_UNREACHABLE && turn_to_clients(b)) {
        ce_detail(b->ctx, "%s", err->message);
        first = ce_first(first, err);
        err = attempt(b);
    }
    return ce_failed_too(first, "asking your package manager for it", err);
}

ce_error *ce_fetch_entries(const ce_fetcher *fetcher, const ce_artifact *artifacts, ce_item *items,
                           size_t count)
{
    return fetch(&(batch){.fetcher = fetcher,
                          .ctx = fetcher->ctx,
                          .artifacts = artifacts,
                          .items = items,
                          .count = count});
}

ce_error *ce_fetch_file(const ce_fetcher *fetcher, const ce_artifact *artifact, ce_item *item,
                        const char *path)
{
    return fetch(&(batch){.fetcher = fetcher,
                          .ctx = fetcher->ctx,
                          .artifacts = artifact,
                          .items = item,
                          .count = 1,
                          .path = path});
}
