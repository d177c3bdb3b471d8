#include "store/report.h"

#include <stdio.h>

typedef struct {
    size_t finished;
    int64_t total, arrived, processed; /* bytes */
    bool downloading, total_unknown;
} tally;

static void log_result(ce_ctx *ctx, const ce_job *job)
{
    /* An archive that another process unpacked has no size here. */
    if (job->error || !job->size)
        return;
    ce_arena *arena = ctx->arena;
    long long seconds = (job->took_ms + 500) / 1000;
    const char *text = ce_format(
        arena, "  %s: %s %s%s", job->item->label, job->target ? "fetched" : "unpacked",
        ce_human_size(arena, job->size), seconds ? ce_format(arena, " in %lld s", seconds) : "");
    ce_emit(ctx, &(ce_event){.kind = CE_EVENT_LOGGED, .text = text});
}

static void count_job(tally *sum, const ce_job *job, bool over)
{
    ce_spool_state spool = ce_spool_look(job->spool);
    int64_t size = spool.total ? spool.total : job->item->size;
    const char *location = job->item->location;
    bool here = over || spool.complete || !location || !ce_net_is_url(location);
    sum->finished += over;
    sum->total += size;
    sum->total_unknown |= !size && !here;
    sum->downloading |= !here;
    sum->arrived += here ? size : spool.arrived;
    sum->processed += over ? size : CE_MIN(job->target ? spool.checked : spool.read, size);
}

static void report_job(ce_ctx *ctx, ce_job *job, tally *sum)
{
    char note[CE_NOTE_SIZE];
    ce_monitor_enter(job->monitor);
    bool done = job->state == CE_JOB_DONE;
    if (done)
        job->state = CE_JOB_REPORTED;
    bool over = job->state == CE_JOB_REPORTED;
    memcpy(note, job->note, sizeof note);
    job->note[0] = '\0';
    ce_monitor_leave(job->monitor);
    if (note[0])
        ce_note(ctx, "%s: %s", job->item->label, note);
    if (done)
        log_result(ctx, job);
    count_job(sum, job, over);
}

bool ce_report_jobs(ce_ctx *ctx, ce_job *jobs, size_t count)
{
    tally sum = {0};
    for (size_t i = 0; i < count; i++)
        report_job(ctx, &jobs[i], &sum);
    char label[sizeof "18446744073709551615 of 18446744073709551615 archives"];
    (void)snprintf(label, sizeof label, "%llu of %llu archives", (unsigned long long)sum.finished,
                   (unsigned long long)count);
    ce_event event = {.kind = sum.finished == count ? CE_EVENT_FINISHED : CE_EVENT_PROGRESS,
                      .text = count == 1 ? jobs->item->label : label,
                      .phase = "downloading",
                      .done = sum.arrived,
                      .total = sum.total_unknown ? 0 : sum.total};
    if (!sum.downloading) {
        event.phase = jobs->target ? "checking" : "unpacking";
        event.done = sum.processed;
    }
    ce_emit(ctx, &event);
    return sum.finished == count;
}
