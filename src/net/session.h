/* One transfer's requests: when to start another, and what to do when one ends. Only the network's
 * thread uses it, until it is over. */
#pragma once

#include "net/host.h"
#include "net/ranges.h"

/* What all sessions use. */
typedef struct {
    ce_net_settings settings;
    CURLM *multi;
    ce_hosts hosts;
} ce_network;

typedef struct ce_session {
    ce_arena *arena;
    ce_network *network;
    ce_transfer *transfer;
    ce_host *host; /* of the transfer's own URL; its limits hold for redirected requests too */
    ce_ranges ranges;
    ce_http *requests[CE_HOST_CONNECTIONS];
    size_t request_count;

    int64_t most_held;               /* bytes; what is held shrinks when a file starts again */
    int failures;                    /* since the last new byte */
    int lone_failures;               /* those of them that left the host with no request */
    int64_t failing_since, retry_at; /* times */
    int64_t delivered_then;          /* by the host, at the last failure */

    bool over;
    ce_error *error;

    /* The loop's own. */
    struct ce_session *next;
    bool handed_back;
} ce_session;

CE_NONNULL_RESULT ce_session *ce_session_new(ce_network *network, ce_transfer *transfer);
/* Frees a session that is over and has no requests, and gives its result. */
ce_error *ce_session_close(ce_session *session);

bool ce_session_wants_request(ce_session *session); /* and its host has room for one */
void ce_session_start_request(ce_session *session);
/* Deals with the requests that have ended, and with those that should. */
void ce_session_tend(ce_session *session);
void ce_session_end(ce_session *session, ce_error *error); /* NULL for success */
