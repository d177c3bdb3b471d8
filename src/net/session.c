#include "net/session.h"

#include "net/failure.h"
#include "net/proxy.h"
#include "platform/os.h"

enum {
    /* A host that has answered may fail for this many timeouts, and at least this many times. */
    PATIENT_TIMEOUTS = 3,
    PATIENT_TRIES = 3,
    IMPATIENT_TRIES = 5,
    FIRST_PAUSE_MS = 125,
    PAUSES_IN_A_TIMEOUT = 8,
};

ce_session *ce_session_new(ce_network *network, ce_transfer *transfer)
{
    ce_arena *arena = ce_arena_new();
    ce_session *s = CE_NEW(arena, ce_session);
    *s = (ce_session){
        .arena = arena,
        .network = network,
        .transfer = transfer,
        .ranges = {.transfer = transfer, .held = transfer->held, .length = transfer->size}};
    s->most_held = ce_extents_size(&transfer->held);
    return s;
}

ce_error *ce_session_close(ce_session *s)
{
    ce_error *err = s->error;
    if (err && (err->code == CE_UNREACHABLE || err->code == CE_DOWNLOAD))
        err = ce_context(err, "cannot download %s", ce_net_display(s->arena, s->transfer->url));
    ce_arena_free(s->arena);
    return err;
}

static void stop_others(ce_session *s, const ce_http *kept)
{
    for (size_t i = 0; i < s->request_count; i++)
        if (s->requests[i] != kept)
            ce_http_stop(s->requests[i], CE_STOP_UNWANTED);
}

void ce_session_end(ce_session *s, ce_error *error)
{
    if (s->over)
        ce_error_free(error);
    else
        s->error = error;
    s->over = true;
    stop_others(s, NULL);
}

static void begin(ce_http *request)
{
    ce_session *s = request->owner.session;
    ce_host_hear(request->host, request->response.status);
    if (!ce_ranges_accept(&s->ranges, s->arena, request))
        ce_http_stop(request, CE_STOP_MISFIT);
    else if (!s->ranges.ranges_work)
        stop_others(s, request);
}

static void take(ce_http *request, const char *bytes, size_t size)
{
    ce_session *s = request->owner.session;
    ce_error *err = ce_ranges_take(&s->ranges, request, bytes, size);
    if (err)
        ce_session_end(s, err);
    int64_t fresh = ce_extents_size(&s->ranges.held) - s->most_held;
    if (fresh <= 0)
        return;
    s->most_held += fresh;
    s->failures = s->lone_failures = 0;
    request->advanced = true;
    if (s->transfer->kind != CE_TRANSFER_ARCHIVE)
        return;
    s->host->delivered += fresh;
    if (request->host != s->host)
        request->host->delivered += fresh;
}

static void send_request(ce_session *s, const char *url, ce_extent range, int hops)
{
    ce_network *network = s->network;
    ce_http wanted = {.url = url,
                      .had_company = s->host->requests > 0,
                      .range = range,
                      .if_range = s->ranges.validator,
                      .hops = hops,
                      .host = ce_host_of(&network->hosts, url),
                      .owner = {.session = s, .begin = begin, .take = take}};
    ce_error *err =
        ce_http_start(network->multi, &network->settings, wanted, &s->requests[s->request_count]);
    if (err) {
        ce_session_end(s, err);
        return;
    }
    s->request_count++;
    s->host->requests++;
}

static bool next_range(const ce_session *s, ce_extent *out)
{
    ce_extents claimed = s->ranges.held;
    for (size_t i = 0; i < s->request_count; i++)
        ce_extents_add(&claimed, s->requests[i]->range);
    return ce_ranges_next(&s->ranges, &claimed, out);
}

bool ce_session_wants_request(ce_session *s)
{
    if (!s->host)
        s->host = ce_host_of(&s->network->hosts, s->transfer->url);
    bool side_by_side = s->transfer->hashed && s->ranges.ranges_work && !s->failures;
    ce_extent range;
    return !s->over && (!s->request_count || side_by_side) && ce_host_has_room(s->host) &&
           ce_os_now_ms() >= s->retry_at && next_range(s, &range);
}

void ce_session_start_request(ce_session *s)
{
    ce_extent range;
    next_range(s, &range);
    send_request(s, s->transfer->url, range, 0);
}

static void tell(const ce_session *s, const char *text)
{
    if (s->transfer->retrying)
        s->transfer->retrying(s->transfer->state, text);
}

static bool has_patience_with(const ce_session *s, const ce_host *host)
{
    return !host->given_up &&
           (host->answered || (host->spoke && s->transfer->kind == CE_TRANSFER_ARCHIVE));
}

static int64_t patience_ms(const ce_session *s)
{
    return PATIENT_TIMEOUTS * s->network->settings.timeout_ms;
}

static bool is_exhausted(const ce_session *s, bool patient)
{
    if (s->request_count)
        return false;
    if (!patient)
        return s->failures >= IMPATIENT_TRIES;
    return s->failures >= PATIENT_TRIES && ce_os_now_ms() - s->failing_since >= patience_ms(s);
}

/* An outage is told twice, however many tries it takes: as it starts, and when it lasts. */
static void plan_retry(ce_session *s, const ce_http *request, bool patient)
{
    enum { LASTING = 4, LONGEST_SHIFT = 12 };
    const ce_response *response = &request->response;
    int64_t pause = (int64_t)FIRST_PAUSE_MS << CE_MIN(s->failures - 1, LONGEST_SHIFT);
    pause = CE_MIN(pause, s->network->settings.timeout_ms / PAUSES_IN_A_TIMEOUT);
    if (s->failures == 1 && request->in_body)
        pause = 0;
    pause = CE_MAX(pause, response->retry_after * 1000);
    s->retry_at = CE_MAX(s->retry_at, ce_os_now_ms() + pause);
    if (ce_is_busy_status(response->status))
        s->host->quiet_until = CE_MAX(s->host->quiet_until, s->retry_at);
    ce_arena *arena = request->arena;
    const char *reason = ce_failure_reason(arena, response);
    if (response->retry_after && !s->request_count)
        tell(s, ce_format(arena, "%s; trying again in %lld s", reason, (long long)pause / 1000));
    else if (s->failures == 1)
        tell(s, ce_format(arena, "%s; trying again", reason));
    else if (s->failures == LASTING && patient)
        tell(s, ce_format(arena, "%s; trying again for up to %lld s", reason,
                          (long long)patience_ms(s) / 1000));
}

/* Servers refuse one connection too many in several ways. */
static bool is_crowded_out(const ce_session *s, const ce_http *request)
{
    long status = request->response.status;
    /* The server may still be counting a request that has just ended. */
    if (status == 403 && !s->host->requests)
        return (s->host->crowded_at || request->had_company) && s->lone_failures < PATIENT_TRIES;
    return s->host->requests && request->host->answered &&
           (!status || status == 403 || ce_is_busy_status(status));
}

static void fail(ce_session *s, const ce_http *request)
{
    const ce_response *response = &request->response;
    bool patient = has_patience_with(s, request->host);
    bool progress = ce_host_has_delivered(request->host), crowded = is_crowded_out(s, request);
    if (crowded || ce_is_busy_status(response->status))
        ce_host_back_off(s->host);
    /* Waiting for a turn while the host delivers other files is no outage. */
    bool queueing = crowded && response->status != 403 && s->host->delivered > s->delivered_then;
    if (!s->failures++ || queueing)
        s->failing_since = ce_os_now_ms();
    s->delivered_then = s->host->delivered;
    s->lone_failures += !s->host->requests;
    bool may_pass = ce_failure_may_pass(response, patient) || (crowded && response->status);
    bool exhausted = may_pass && is_exhausted(s, patient);
    request->host->given_up |= exhausted && patient;
    if (!may_pass || exhausted || response->retry_after > CE_LONGEST_RETRY_AFTER)
        ce_session_end(s, ce_failure_error(s->arena, response, progress));
    else
        plan_retry(s, request, patient);
}

static void follow(ce_session *s, const ce_http *request)
{
    ce_error *err = ce_check_redirection(s->arena, request);
    if (err)
        ce_session_end(s, err);
    else
        send_request(s, request->response.redirect, request->range, request->hops + 1);
}

static void succeed(ce_session *s, const ce_http *request)
{
    if (s->transfer->kind == CE_TRANSFER_ARCHIVE)
        s->host->completed = request->host->completed = true;
    ce_session_end(s, NULL);
}

/* Whether a request for the whole file might succeed where this one brought nothing. */
static bool range_is_to_blame(const ce_session *s, const ce_http *request, bool ended_well)
{
    enum { REPEATEDLY = 2 };
    if (!ce_http_is_ranged(request) || request->advanced)
        return false;
    if (request->stop == CE_STOP_MISFIT)
        return true;
    switch (request->response.status) {
    case 416:
        return true;
    case 206:
        return ended_well || s->failures >= REPEATEDLY;
    case 500:
        return !s->ranges.held.len && s->failures >= REPEATEDLY;
    /* Some proxies let no range through. */
    case 400:
    case 403:
    case 405:
    case 406:
    case 501:
        return !s->ranges.ranges_work && !is_crowded_out(s, request);
    default:
        return false;
    }
}

/* The request is no longer one of the session's. */
static void settle(ce_session *s, ce_http *request)
{
    const ce_response *response = &request->response;
    ce_host_hear(request->host, response->status);
    if (s->over || request->stop == CE_STOP_UNWANTED)
        return;
    if (ce_proxy_wants_login(response) && ce_proxy_choose_next_login(request))
        return;
    s->transfer->status = response->status;
    bool ended_well = response->result == CURLE_OK || request->stop == CE_STOP_ENOUGH;
    /* A server may send less than was asked for, as long as something new comes. */
    bool served = request->advanced && ended_well;
    if (served)
        ce_host_recover(s->host, &s->network->settings);
    if (response->status / 100 == 3 && response->redirect) {
        follow(s, request);
    } else if (ce_ranges_complete(&s->ranges, request)) {
        succeed(s, request);
    } else if (range_is_to_blame(s, request, ended_well)) {
        s->ranges.ask_for_whole = true;
        s->ranges.ranges_work = false;
        stop_others(s, NULL);
    } else if (request->stop == CE_STOP_SLOW) {
        tell(s, "the connection has become slow; trying a new one");
    } else if (!served) {
        fail(s, request);
    }
}

/* Where the file would have to start again, even the least speed must make up for that. */
static bool is_too_slow(const ce_session *s, const ce_http *request, double speed)
{
    double least = request->host->least_speed, length = (double)s->ranges.length;
    if (speed < 0 || speed >= least)
        return false;
    return ce_ranges_can_resume(&s->ranges) ||
           (length - (double)request->at) / speed > length / least;
}

static void watch(ce_session *s, ce_http *request)
{
    const ce_net_settings *settings = &s->network->settings;
    double speed = ce_host_measure(request, settings);
    if (request->done || request->stop)
        return;
    ce_http_tick(request, settings);
    if (request->stop || !is_too_slow(s, request, speed))
        return;
    ce_http_flush(request);
    ce_http_stop(request, CE_STOP_SLOW);
    ce_host_expect_less(request->host);
}

void ce_session_tend(ce_session *s)
{
    const ce_transfer *transfer = s->transfer;
    if (ce_os_interrupted() || (transfer->cancelled && transfer->cancelled(transfer->state))) {
        for (size_t i = 0; i < s->request_count; i++)
            ce_http_flush(s->requests[i]);
        ce_session_end(s, ce_fail(CE_INTERRUPTED, "interrupted"));
    }
    for (size_t i = 0; i < s->request_count; i++)
        watch(s, s->requests[i]);
    /* Settling one request may stop those before it, so the search starts again. */
    for (size_t i = 0; i < s->request_count;) {
        ce_http *request = s->requests[i++];
        if (!request->done && !request->stop)
            continue;
        ce_http_conclude(request);
        s->requests[i - 1] = s->requests[--s->request_count];
        s->host->requests--;
        settle(s, request);
        ce_http_free(request);
        i = 0;
    }
}
