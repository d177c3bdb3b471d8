#include "net/request.h"

#include "net/system_proxy.h"
#include "platform/os.h"

#include <stdlib.h>
#include <time.h>

/* libcurl hands over 16 KiB at a time; the receiver gets larger pieces, or whatever has come
 * when the line is slow. */
enum { PIECE_SIZE = 256 * 1024, PIECE_MS = 50, CONNECT_SECONDS = 10 };

typedef struct {
    ce_arena *arena;
    ce_transfer *transfer;
    ce_response response;
    char *piece;
    size_t filled;
    int64_t passed_on, heard; /* times */
    int timeout_seconds;
    bool in_body, stalled;
} request;

bool ce_transfer_cancelled(const ce_transfer *transfer)
{
    return ce_os_interrupted() || (transfer->cancelled && transfer->cancelled(transfer->state));
}

static void pass_on(request *r)
{
    ce_transfer *transfer = r->transfer;
    if (r->filled && !r->response.error)
        r->response.error = transfer->receive(transfer->state, transfer->offset, r->piece,
                                              r->filled, r->response.total);
    transfer->offset += (int64_t)r->filled;
    r->filled = 0;
    r->passed_on = r->heard = ce_os_now_ms();
}

static int64_t number_at(const char *text)
{
    return text && ce_is_digit(*text) ? strtoll(text, NULL, 10) : -1;
}

static void read_field(request *r, const char *name, const char *value)
{
    ce_response *response = &r->response;
    if (ce_streq(name, "content-length") && response->status == 200) {
        response->total = CE_MAX(number_at(value), 0);
    } else if (ce_streq(name, "content-range") && response->status != 200) {
        const char *space = strchr(value, ' '), *slash = strchr(value, '/');
        response->start = number_at(space ? space + 1 : NULL);
        response->total = CE_MAX(number_at(slash ? slash + 1 : NULL), 0);
    } else if (ce_streq(name, "retry-after")) {
        int64_t seconds = 0;
        if (!ce_parse_count(value, &seconds))
            seconds = (int64_t)ce_curl.getdate(value, NULL) - (int64_t)time(NULL);
        response->retry_after = CE_MAX(seconds, 0);
    } else if ((ce_streq(name, "etag") && !ce_starts_with(value, "W/")) ||
               (ce_streq(name, "last-modified") && !response->validator)) {
        response->validator = value;
    }
}

static size_t on_header(char *bytes, size_t one, size_t size, void *state)
{
    request *r = state;
    char *line = ce_strndup(r->arena, bytes, size), *colon = strchr(line, ':');
    r->heard = ce_os_now_ms();
    if (r->in_body)
        return one * size;
    if (ce_starts_with(line, "HTTP/") && strchr(line, ' ')) {
        r->response.status = (long)number_at(strchr(line, ' ') + 1);
        r->response.start = r->response.status == 200 ? 0 : -1;
        r->response.total = 0;
        r->response.validator = NULL;
    } else if (colon) {
        *colon = '\0';
        read_field(r, ce_lower(r->arena, line), ce_trim(r->arena, colon + 1));
    }
    return one * size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *state)
{
    request *r = state;
    if (!r->in_body) {
        /* libcurl works out a redirection's target only when the request ends well. */
        if (r->response.status / 100 == 3)
            return one * size;
        bool content = r->response.status == 200 || r->response.status == 206;
        if (!content || r->response.start < 0 || r->response.start > r->transfer->offset)
            return 0;
        r->transfer->offset = r->response.start;
        r->in_body = true;
    }
    for (size_t done = 0; done < size;) {
        size_t count = CE_MIN(size - done, PIECE_SIZE - r->filled);
        memcpy(r->piece + r->filled, bytes + done, count);
        r->filled += count;
        done += count;
        if (r->filled == PIECE_SIZE)
            pass_on(r);
    }
    return r->response.error ? 0 : one * size;
}

static int on_tick(void *state, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    request *r = state;
    int64_t now = ce_os_now_ms();
    if (r->filled && now - r->passed_on >= PIECE_MS)
        pass_on(r);
    r->stalled = !r->filled && now - r->heard > (int64_t)r->timeout_seconds * 1000;
    return r->stalled || r->response.error || ce_transfer_cancelled(r->transfer);
}

static void configure(CURL *curl, const ce_net *net, request *r)
{
    ce_curl.easy_setopt(curl, CURLOPT_USERAGENT, "cudaenv/" CE_VERSION);
    ce_curl.easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    ce_curl.easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    ce_curl.easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)PIECE_SIZE);
    ce_curl.easy_setopt(
        curl, CURLOPT_CONNECTTIMEOUT,
        (long)CE_MAX(net->timeout_seconds / 3, CE_MIN(net->timeout_seconds, CONNECT_SECONDS)));
    ce_curl.easy_setopt(curl, CURLOPT_ERRORBUFFER, r->response.reason);
    ce_curl.easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    ce_curl.easy_setopt(curl, CURLOPT_HEADERDATA, r);
    ce_curl.easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    ce_curl.easy_setopt(curl, CURLOPT_WRITEDATA, r);
    ce_curl.easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    ce_curl.easy_setopt(curl, CURLOPT_XFERINFODATA, r);
    ce_curl.easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    ce_curl.easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
#ifdef CURLSSLOPT_REVOKE_BEST_EFFORT
    /* Schannel would otherwise fail wherever a firewall blocks the revocation lists. */
    ce_curl.easy_setopt(curl, CURLOPT_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
#endif
    if (ce_os_is_windows())
        ce_curl.easy_setopt(curl, CURLOPT_PROXYAUTH, (long)CURLAUTH_ANY);
    if (net->proxy)
        ce_curl.easy_setopt(curl, CURLOPT_PROXY, net->proxy);
    if (net->ca_file) {
        ce_curl.easy_setopt(curl, CURLOPT_CAINFO, net->ca_file);
        ce_curl.easy_setopt(curl, CURLOPT_PROXY_CAINFO, net->ca_file);
    }
    if (net->ca_folder)
        ce_curl.easy_setopt(curl, CURLOPT_CAPATH, net->ca_folder);
}

static void describe_result(CURL *curl, request *r)
{
    ce_response *response = &r->response;
    char *redirect = NULL;
    ce_curl.easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    ce_curl.easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &response->tunnel_status);
    response->redirect = ce_strdup(r->arena, redirect);
    if (r->stalled)
        response->result = CURLE_OPERATION_TIMEDOUT;
    /* libcurl quotes a proxy address that it cannot parse, password and all. */
    if (r->stalled || !response->reason[0] || strchr(response->reason, '@'))
        (void)snprintf(response->reason, sizeof response->reason, "%s",
                       r->stalled ? "the server stopped sending"
                                  : ce_curl.easy_strerror(response->result));
}

ce_response ce_net_request(ce_arena *arena, const ce_net *net, ce_transfer *transfer,
                           const char *url, const char *validator)
{
    CURL *curl = ce_curl.easy_init();
    if (!curl)
        return (ce_response){.error = ce_fail(CE_FAILED, "cannot start libcurl")};
    request r = {.arena = arena,
                 .transfer = transfer,
                 .piece = ce_realloc(NULL, PIECE_SIZE),
                 .timeout_seconds = net->timeout_seconds};
    struct curl_slist *headers = NULL;
    configure(curl, net, &r);
    const char *system_proxy = net->proxy ? NULL : ce_system_proxy(arena, url);
    if (system_proxy)
        ce_curl.easy_setopt(curl, CURLOPT_PROXY, system_proxy);
    ce_curl.easy_setopt(curl, CURLOPT_URL, ce_replace(arena, url, " ", "%20"));
    if (transfer->offset) {
        ce_curl.easy_setopt(curl, CURLOPT_RANGE,
                            ce_format(arena, "%lld-", (long long)transfer->offset));
        if (validator)
            headers = ce_curl.slist_append(NULL, ce_format(arena, "If-Range: %s", validator));
        ce_curl.easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    }
    r.heard = ce_os_now_ms();
    r.response.result = ce_curl.easy_perform(curl);
    pass_on(&r);
    describe_result(curl, &r);
    ce_curl.easy_cleanup(curl);
    ce_curl.slist_free_all(headers);
    free(r.piece);
    return r.response;
}
