#include "net/probe.h"

#include "net/request.h"
#include "platform/os.h"

/* Some servers answer every path with a web page, and no archive starts as one does. */
static ce_error *look(void *state, int64_t offset, const void *bytes, size_t size, int64_t total)
{
    (void)offset, (void)total;
    if (size && *(const char *)bytes != '<')
        *(ce_presence *)state = CE_PRESENT;
    return ce_fail(CE_FAILED, "the start is enough");
}

ce_presence ce_net_probe(ce_ctx *ctx, const char *location)
{
    if (!ce_net_is_url(location))
        return ce_is_file(location) ? CE_PRESENT : CE_ABSENT;
    ce_net net;
    if (ctx->offline || !ce_ok(ce_net_open(ctx, &net)))
        return CE_OUT_OF_REACH;
    ce_presence presence = CE_ABSENT;
    ce_transfer transfer = {.url = location, .state = &presence, .receive = look};
    ce_response response = ce_net_request(ctx->arena, &net, &transfer, location, NULL);
    ce_error_free(response.error);
    enum { TOO_MANY_REQUESTS = 429, SERVER_ERROR = 500 };
    bool may_pass = response.status == TOO_MANY_REQUESTS || response.status >= SERVER_ERROR;
    if (response.redirect || may_pass)
        ce_error_free(ce_net_fetch(&net, &transfer));
    if (presence == CE_ABSENT && (may_pass || !response.status))
        return CE_OUT_OF_REACH;
    return presence;
}
