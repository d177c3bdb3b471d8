#include "net/probe.h"

#include "net/failure.h"
#include "platform/os.h"

/* Some servers answer every path with a web page, and no archive starts as one does. */
static ce_error *look(void *state, int64_t offset, const void *bytes, size_t size, int64_t total)
{
    (void)total;
    if (!offset && size && *(const char *)bytes != '<')
        *(ce_presence *)state = CE_PRESENT;
    return NULL;
}

static ce_presence probe_path(const char *path)
{
    if (ce_is_file(path))
        return CE_PRESENT;
    return ce_ok(ce_check_visible(path)) ? CE_ABSENT : CE_OUT_OF_REACH;
}

ce_presence ce_net_probe(ce_ctx *ctx, const char *location)
{
    if (!ce_net_is_url(location))
        return probe_path(location);
    ce_net *net = NULL;
    if (ctx->offline || !ce_ok(ce_net_open(ctx, &net)))
        return CE_OUT_OF_REACH;
    ce_presence presence = CE_ABSENT;
    ce_transfer transfer = {
        .kind = CE_TRANSFER_PROBE, .url = location, .state = &presence, .receive = look};
    ce_net_start(net, &transfer);
    if (ce_ok(ce_net_wait(net, &transfer)))
        return presence;
    return ce_is_absent_status(transfer.status) ? CE_ABSENT : CE_OUT_OF_REACH;
}
