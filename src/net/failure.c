#include "net/failure.h"

#include "net/proxy.h"

bool ce_is_busy_status(long status)
{
    return status == 429 || status == 503;
}

bool ce_is_passing_status(long status)
{
    return status == 408 || status == 429 || (status >= 500 && status != 501);
}

bool ce_is_absent_status(long status)
{
    return status / 100 == 4 && status != 401 && status != 407 && !ce_is_passing_status(status);
}

bool ce_failure_may_pass(const ce_response *response, bool answered)
{
    if (response->status)
        return ce_response_has_content(response) || response->status == 416 ||
               ce_is_passing_status(response->status);
    if (response->tunnel_status >= 300)
        return ce_is_passing_status(response->tunnel_status);
    switch (response->result) {
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
        return true;
    case CURLE_PEER_FAILED_VERIFICATION:
        return false;
    default:
        return answered;
    }
}

const char *ce_failure_reason(ce_arena *arena, const ce_response *response)
{
    if (response->tunnel_status >= 300)
        return ce_format(arena, "the proxy answers HTTP %ld", response->tunnel_status);
    if (response->status && !ce_response_has_content(response))
        return ce_format(arena, "the server answers HTTP %ld", response->status);
    if (response->result == CURLE_OK || response->result == CURLE_WRITE_ERROR)
        return "the server sends only a part";
    return ce_trim(arena, response->reason);
}

static const char *particular_advice(const ce_response *response)
{
    if (ce_proxy_wants_login(response))
        return ce_proxy_login_advice(response);
    if (response->status == 401 || response->status == 403)
        return "if the mirror needs a password, put it in its URL or in ~/.netrc";
    if (response->status == 404 || response->status == 410)
        return "`cudaenv config` shows the mirror in use, and `cudaenv mirror` fills one";
    if (response->result == CURLE_PEER_FAILED_VERIFICATION ||
        response->result == CURLE_SSL_CACERT_BADFILE)
        return "if your network signs its own certificates, name its authority with "
               "`cudaenv config ca-file FILE`";
    return NULL;
}

ce_error *ce_failure_error(ce_arena *arena, const ce_response *response, bool progress)
{
    const char *reason = ce_failure_reason(arena, response), *advice = particular_advice(response);
    if (response->retry_after > CE_LONGEST_RETRY_AFTER)
        reason = ce_format(arena, "%s and asks to wait %lld s", reason,
                           (long long)response->retry_after);
    /* A server that denies the file has not failed, and will deny it to the next run too. */
    bool denied =
        response->status && response->status != 407 && !ce_failure_may_pass(response, true);
    if (progress && !denied)
        return ce_hint(ce_fail(CE_DOWNLOAD, "%s", reason),
                       "%s%srun the same command again, and the download resumes where it stopped",
                       advice ? advice : "", advice ? "; then " : "");
    if (!advice && response->status)
        advice = "try again later; the download will resume";
    else if (!advice)
        advice = "check the network; behind a proxy, set HTTPS_PROXY or `cudaenv config proxy URL`";
    return ce_hint(ce_fail(CE_UNREACHABLE, "%s", reason), "%s", advice);
}

ce_error *ce_check_redirection(ce_arena *arena, const ce_http *request)
{
    enum { MAX_REDIRECTIONS = 10 };
    const char *next = request->response.redirect, *problem = NULL;
    if (!ce_net_is_url(next))
        problem = "which is not an HTTP address";
    else if (ce_starts_with_case(request->url, "https:") && !ce_starts_with_case(next, "https:"))
        problem = "which would give up HTTPS";
    else if (request->hops == MAX_REDIRECTIONS)
        problem = "after too many other redirections";
    if (!problem)
        return NULL;
    return ce_hint(ce_fail(CE_DOWNLOAD, "the server redirects to %s, %s",
                           ce_net_display(arena, next), problem),
                   "check the mirror's address, or tell whoever runs it");
}
