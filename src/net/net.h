/* HTTP and HTTPS transfers that resume and retry. No message shows a URL's credentials. */
#pragma once

#include "config/context.h"

/* Reads a URL or a local file, adding a NUL. More than `limit` bytes give CE_BAD_INPUT. What is
 * missing or out of reach, as every URL is with --offline, gives CE_UNREACHABLE. */
ce_error *ce_net_get(ce_ctx *ctx, const char *location, size_t limit, char **text);

bool ce_net_is_url(const char *location);
/* The location without credentials or query, for messages and names. */
char *ce_net_display(ce_arena *arena, const char *location);

/* What transfers share. Any thread may use it. */
typedef struct {
    const char *proxy; /* NULL leaves it to the usual variables */
    const char *ca_file, *ca_folder;
    int timeout_seconds; /* seconds of silence after which a connection counts as cut */
} ce_net;

/* Loads libcurl if need be. Call it on the context's thread. */
ce_error *ce_net_open(ce_ctx *ctx, ce_net *out);

typedef struct {
    const char *url;
    int64_t offset; /* where to start; afterwards, where the body ended */
    int64_t size;   /* 0 when unknown */
    bool hashed;    /* the caller checks a hash, so resuming needs no proof of an unchanged file */
    void *state;
    /* `offset` goes back to 0 when a server cannot resume. `total` is 0 when unknown. */
    ce_error *(*receive)(void *state, int64_t offset, const void *bytes, size_t size,
                         int64_t total);
    bool (*cancelled)(void *state);                    /* may be NULL */
    void (*retrying)(void *state, const char *reason); /* may be NULL */
} ce_transfer;

/* Gives CE_UNREACHABLE at once for a host that cannot be reached or a file that it lacks, and
 * after the retries for a server that keeps failing. */
ce_error *ce_net_fetch(const ce_net *net, ce_transfer *transfer);
