#include "net/loop.h"

#include "net/session.h"
#include "platform/os.h"

/* Time limits, pauses and Ctrl+C are noticed this often. */
enum { TICK_MS = 25, OLD_LIBCURL_TICK_MS = 5 };

struct ce_net {
    ce_thread *thread;
    ce_monitor *monitor;

    /* Under the monitor. */
    ce_session *arrivals;
    bool closing;

    /* The thread's own. */
    ce_network network;
    ce_session *sessions; /* the oldest first */
};

static void append(ce_session **list, ce_session *sessions)
{
    while (*list)
        list = &(*list)->next;
    *list = sessions;
}

/* Waits while there is nothing to do. False when the run is over. */
static bool admit(ce_net *net)
{
    ce_monitor_enter(net->monitor);
    while (!net->sessions && !net->arrivals && !net->closing)
        ce_monitor_wait(net->monitor, -1);
    append(&net->sessions, net->arrivals);
    net->arrivals = NULL;
    ce_monitor_leave(net->monitor);
    return net->sessions != NULL;
}

/* Each free connection goes to the transfer that has the fewest, so that every archive's decoder
 * has something to work on. */
static void start_requests(ce_net *net)
{
    for (;;) {
        ce_session *neediest = NULL;
        for (ce_session *s = net->sessions; s; s = s->next)
            if ((!neediest || s->request_count < neediest->request_count) &&
                ce_session_wants_request(s))
                neediest = s;
        if (!neediest)
            return;
        ce_session_start_request(neediest);
    }
}

static CURLMcode await_sockets(CURLM *multi)
{
    if (ce_curl.multi_poll && ce_curl.multi_wakeup)
        return ce_curl.multi_poll(multi, NULL, 0, TICK_MS, NULL);
    int ready = 0;
    CURLMcode code = ce_curl.multi_wait(multi, NULL, 0, OLD_LIBCURL_TICK_MS, &ready);
    /* With no socket to wait for, it returns at once. */
    if (!ready)
        ce_os_sleep_ms(1);
    return code;
}

static void exchange(ce_net *net)
{
    CURLM *multi = net->network.multi;
    int count = 0;
    CURLMcode code = await_sockets(multi);
    if (code == CURLM_OK)
        code = ce_curl.multi_perform(multi, &count);
    for (ce_session *s = net->sessions; s && code != CURLM_OK; s = s->next)
        ce_session_end(s, ce_fail(CE_FAILED, "libcurl failed: %s", ce_curl.multi_strerror(code)));
    for (CURLMsg *message; (message = ce_curl.multi_info_read(multi, &count));) {
        char *private = NULL;
        ce_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        ce_http *request = (void *)private;
        request->done = true;
        request->response.result = message->data.result;
    }
}

static void tend(ce_net *net)
{
    for (ce_session **link = &net->sessions; *link;) {
        ce_session *s = *link;
        ce_session_tend(s);
        if (!s->over) {
            link = &s->next;
            continue;
        }
        *link = s->next;
        if (s->transfer->ended)
            s->transfer->ended(s->transfer->state, !s->error);
        ce_monitor_enter(net->monitor);
        s->handed_back = true;
        ce_monitor_wake_all(net->monitor);
        ce_monitor_leave(net->monitor);
    }
}

static void run(void *object)
{
    ce_net *net = object;
    while (admit(net)) {
        start_requests(net);
        exchange(net);
        tend(net);
    }
}

static void close_net(void *object)
{
    ce_net *net = object;
    ce_monitor_enter(net->monitor);
    net->closing = true;
    ce_monitor_wake_all(net->monitor);
    ce_monitor_leave(net->monitor);
    ce_os_thread_join(net->thread);
    ce_curl.multi_cleanup(net->network.multi);
    ce_arena_free(net->network.hosts.index.arena);
    ce_monitor_free(net->monitor);
}

ce_error *ce_net_new(ce_arena *arena, const ce_net_settings *settings, ce_net **out)
{
    CURLM *multi = ce_curl.multi_init();
    if (!multi)
        return ce_fail(CE_FAILED, "cannot start libcurl");
    /* By default the idle connections that are kept depend on the requests under way. */
    ce_curl.multi_setopt(multi, CURLMOPT_MAXCONNECTS, 4L * CE_HOST_CONNECTIONS);
    ce_net *net = CE_NEW(arena, ce_net);
    *net = (ce_net){
        .monitor = ce_monitor_new(),
        .network = {.settings = *settings, .multi = multi, .hosts.index.arena = ce_arena_new()}};
    ce_arena_defer(arena, close_net, net);
    CE_TRY(ce_os_thread_start(&net->thread, run, net));
    *out = net;
    return NULL;
}

void ce_net_start(ce_net *net, ce_transfer *transfer)
{
    transfer->session = ce_session_new(&net->network, transfer);
    ce_monitor_enter(net->monitor);
    append(&net->arrivals, transfer->session);
    ce_monitor_wake_all(net->monitor);
    ce_monitor_leave(net->monitor);
    if (ce_curl.multi_wakeup)
        ce_curl.multi_wakeup(net->network.multi);
}

ce_error *ce_net_wait(ce_net *net, ce_transfer *transfer)
{
    ce_monitor_enter(net->monitor);
    while (!transfer->session->handed_back)
        ce_monitor_wait(net->monitor, -1);
    ce_monitor_leave(net->monitor);
    return ce_session_close(transfer->session);
}

bool ce_net_has_delivered(ce_ctx *ctx, const char *url)
{
    return ctx->net && ce_host_has_delivered(ce_host_of(&ctx->net->network.hosts, url));
}
