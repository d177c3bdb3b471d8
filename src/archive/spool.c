#include "archive/spool.h"

#include "platform/os.h"

#include <stdlib.h>

struct ce_spool {
    ce_monitor *monitor;
    ce_file *file;
    ce_spool_state state;
    bool cancelled;
};

ce_spool *ce_spool_new(void)
{
    ce_spool *spool = ce_calloc(sizeof *spool);
    spool->monitor = ce_monitor_new();
    return spool;
}

void ce_spool_free(ce_spool *spool)
{
    ce_monitor_free(spool->monitor);
    free(spool);
}

static void announce_and_leave(ce_spool *spool)
{
    spool->state.stopped |= spool->cancelled;
    ce_monitor_wake_all(spool->monitor);
    ce_monitor_leave(spool->monitor);
}

void ce_spool_start(ce_spool *spool, ce_file *file, ce_spool_state state)
{
    ce_monitor_enter(spool->monitor);
    spool->file = file;
    spool->state = state;
    announce_and_leave(spool);
}

ce_spool_state ce_spool_look(ce_spool *spool)
{
    ce_monitor_enter(spool->monitor);
    ce_spool_state state = spool->state;
    ce_monitor_leave(spool->monitor);
    return state;
}

void ce_spool_advance(ce_spool *spool, int64_t written, int64_t arrived, int64_t total)
{
    ce_monitor_enter(spool->monitor);
    bool longer = written > spool->state.written;
    spool->state.written = written;
    spool->state.arrived = arrived;
    if (total)
        spool->state.total = total;
    if (longer)
        ce_monitor_wake_all(spool->monitor);
    ce_monitor_leave(spool->monitor);
}

void ce_spool_complete(ce_spool *spool)
{
    ce_monitor_enter(spool->monitor);
    spool->state.complete = true;
    spool->state.total = spool->state.written;
    announce_and_leave(spool);
}

void ce_spool_prove(ce_spool *spool)
{
    ce_monitor_enter(spool->monitor);
    spool->state.unproven = false;
    announce_and_leave(spool);
}

void ce_spool_stop(ce_spool *spool)
{
    ce_monitor_enter(spool->monitor);
    spool->state.stopped = true;
    announce_and_leave(spool);
}

void ce_spool_cancel(ce_spool *spool)
{
    ce_monitor_enter(spool->monitor);
    spool->cancelled = true;
    announce_and_leave(spool);
}

/* Waits for the byte at `offset`, and cuts `*size` down to what can be read from there. That
 * is added to `count`, which is a part of the state. */
static ce_error *claim(ce_spool *spool, int64_t offset, size_t *size, int64_t *count)
{
    ce_monitor_enter(spool->monitor);
    ce_spool_state *state = &spool->state;
    while (state->written <= offset && !state->complete && !state->stopped)
        ce_monitor_wait(spool->monitor, -1);
    *size = (size_t)CE_MIN((uint64_t)CE_MAX(state->written - offset, 0), *size);
    *count += (int64_t)*size;
    bool stopped = state->stopped;
    ce_monitor_leave(spool->monitor);
    return stopped || ce_os_interrupted() ? ce_fail(CE_INTERRUPTED, "interrupted") : NULL;
}

ce_error *ce_spool_read(ce_spool *spool, int64_t offset, void *buffer, size_t size, size_t *got)
{
    *got = 0;
    CE_TRY(claim(spool, offset, &size, &spool->state.read));
    return ce_os_read_at(spool->file, offset, buffer, size, got);
}

ce_error *ce_spool_check(ce_spool *spool, void *buffer, size_t size, size_t *got)
{
    *got = 0;
    int64_t offset = ce_spool_look(spool).checked;
    CE_TRY(claim(spool, offset, &size, &spool->state.checked));
    CE_TRY(ce_os_read_at(spool->file, offset, buffer, size, got));
    return *got == size ? NULL : ce_fail(CE_IO, "the file shrank while it was read");
}

ce_error *ce_spool_await(ce_spool *spool, int64_t *size)
{
    size_t nothing = 0;
    CE_TRY(claim(spool, INT64_MAX, &nothing, &spool->state.read));
    *size = ce_spool_look(spool).written;
    return NULL;
}

ce_error *ce_spool_await_proof(ce_spool *spool)
{
    ce_monitor_enter(spool->monitor);
    while (spool->state.unproven && !spool->state.stopped)
        ce_monitor_wait(spool->monitor, -1);
    bool stopped = spool->state.stopped;
    ce_monitor_leave(spool->monitor);
    return stopped ? ce_fail(CE_INTERRUPTED, "interrupted") : NULL;
}
