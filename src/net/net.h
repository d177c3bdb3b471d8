/* HTTP and HTTPS transfers that resume and retry. No message shows a URL's credentials. */
#pragma once

#include "config/context.h"
#include "net/extents.h"

/* Reads a URL or a local file, adding a NUL. More than `limit` bytes give CE_BAD_INPUT. What is
 * missing or out of reach, as every URL is with --offline, gives CE_UNREACHABLE. */
ce_error *ce_net_get(ce_ctx *ctx, const char *location, size_t limit, char **text);

typedef struct {
    char *bytes;
    size_t size;
    bool missing; /* after CE_UNREACHABLE: the place answered, so it may have other files */
} ce_net_file;

/* The same for any bytes. */
ce_error *ce_net_read(ce_ctx *ctx, const char *location, size_t limit, ce_net_file *out);

bool ce_net_is_url(const char *location);
/* The location without credentials or query, for messages and names. */
char *ce_net_display(ce_arena *arena, const char *location);

/* The connections of one run, and what it has learnt about each host. */
typedef struct ce_net ce_net;

/* The first call loads libcurl and starts the network's thread, which lasts as long as the
 * context's arena. Call it on the context's thread. */
ce_error *ce_net_open(ce_ctx *ctx, ce_net **out);

/* Whether this run has made real progress with the URL's host. Ask it between transfers. */
bool ce_net_has_delivered(ce_ctx *ctx, const char *url);

typedef enum {
    CE_TRANSFER_ARCHIVE,
    CE_TRANSFER_INDEX, /* it is no progress, and a host that only fails gets no patience */
    CE_TRANSFER_PROBE, /* the same, and the first bytes are enough */
} ce_transfer_kind;

typedef struct {
    ce_transfer_kind kind;
    const char *url;
    int64_t size; /* 0 when unknown */
    /* The caller checks a hash, so ranges may be taken on trust: several come at once, and each
     * byte is received once. Otherwise bytes come in order, and may start again from 0. */
    bool hashed;
    ce_extents held; /* what is not needed; only with `hashed` */

    /* These run on the network's thread, so they must not wait. Only `receive` is required. */
    void *state;
    /* `total` is 0 when unknown. */
    ce_error *(*receive)(void *state, int64_t offset, const void *bytes, size_t size,
                         int64_t total);
    bool (*cancelled)(void *state);
    void (*retrying)(void *state, const char *reason);
    void (*ended)(void *state, bool complete);

    /* Results. */
    int64_t length; /* of the file, once it is complete */
    bool pieced;    /* the bytes are not simply one answer to a request for the whole file */
    long status;    /* of the last answer; 0 when none came */

    struct ce_session *session; /* the network's own */
} ce_transfer;

/* Any thread may start a transfer, and must then wait for it. The result is CE_UNREACHABLE when
 * another source may be tried: the host never answered, lacks the file, or kept failing before
 * any real progress. A network fault after real progress gives CE_DOWNLOAD. */
void ce_net_start(ce_net *net, ce_transfer *transfer);
ce_error *ce_net_wait(ce_net *net, ce_transfer *transfer);
