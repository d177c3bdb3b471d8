/* On a terminal, the work under way has one bar below the lines that stay. Elsewhere, as in a CI
 * log, it gets a plain line now and then. */
#include "cli/progress.h"

#include "base/text.h"
#include "cli/output.h"
#include "platform/os.h"

enum { FRAME_MS = 80, PLAIN_MS = 10000, SAMPLE_MS = 500, LABEL_WIDTH = 24, WIDEST_BAR = 30 };

typedef struct {
    const char *label, *phase; /* the phase is NULL while nothing is under way */
    int64_t done, total;
    int64_t reported; /* a time */
    int64_t sampled_at, sampled_done;
    double speed; /* bytes a second, smoothed; negative until measured */
} activity;

typedef struct {
    ce_cli *cli;
    activity work;
    bool drawn;
    int64_t drawn_at;
} display;

static char *duration(ce_arena *arena, int64_t seconds)
{
    long long s = seconds;
    if (s < 60)
        return ce_format(arena, "%lld s", s);
    if (s < 3600)
        return ce_format(arena, "%lld min %lld s", s / 60, s % 60);
    return ce_format(arena, "%lld h %lld min", s / 3600, s / 60 % 60);
}

static double fraction_of(const activity *a)
{
    return a->total > 0 ? CE_MIN((double)a->done / (double)a->total, 1.0) : 0;
}

/* "42% of 1.4 GiB, 25.0 MiB/s, 33 s left", as far as these are known. */
static char *figures(ce_arena *arena, const activity *a)
{
    ce_buf text = {.arena = arena};
    if (a->total > 0)
        ce_buf_format(&text, "%d%% of ", (int)(fraction_of(a) * 100));
    ce_buf_add(&text, ce_human_size(arena, a->total > 0 ? a->total : a->done));
    if (a->speed >= 0)
        ce_buf_format(&text, ", %s/s", ce_human_size(arena, (int64_t)a->speed));
    if (a->speed >= 1 && a->total > a->done)
        ce_buf_format(&text, ", %s left",
                      duration(arena, (int64_t)((double)(a->total - a->done) / a->speed) + 1));
    return ce_buf_text(&text);
}

/* Cut to the width, since a line that wraps could not be erased. */
static void add_bar(ce_buf *frame, const activity *a, int width)
{
    enum { FIGURES_WIDTH = 52 };
    ce_buf line = {.arena = frame->arena};
    ce_buf_format(&line, "%.*s ", LABEL_WIDTH, ce_printable(frame->arena, a->label, false));
    int cells = CE_MIN(CE_MAX(width - (int)line.len - FIGURES_WIDTH, 8), WIDEST_BAR);
    ce_buf_add_char(&line, '[');
    for (int i = 0; i < cells; i++)
        ce_buf_add_char(&line, i < (int)(fraction_of(a) * cells) ? '=' : ' ');
    bool plain = ce_streq(a->phase, "downloading");
    ce_buf_format(&line, "] %s%s%s", plain ? "" : a->phase, plain ? "" : " ",
                  figures(frame->arena, a));
    ce_buf_format(frame, "%.*s\n", CE_MAX(width - 1, 1), ce_buf_text(&line));
}

/* Erases the bar on the screen, and draws a new one if it is to be `visible`. */
static void draw(display *d, bool visible)
{
    if (!visible && !d->drawn)
        return;
    ce_buf frame = {.arena = ce_arena_new()};
    if (d->drawn)
        ce_buf_add(&frame, "\r\033[1A\033[J");
    if (visible)
        add_bar(&frame, &d->work, ce_os_terminal_width(CE_STDERR));
    ce_os_print(CE_STDERR, frame.data, frame.len);
    ce_arena_free(frame.arena);
    d->drawn = visible;
    d->drawn_at = ce_os_now_ms();
}

static void tell(display *d, const char *label, const char *text)
{
    bool had_bar = d->drawn;
    draw(d, false);
    ce_tell(d->cli, label, text);
    draw(d, had_bar);
}

static void measure(activity *a, const ce_event *event, int64_t now)
{
    bool afresh = !ce_streq(a->phase, event->phase) || event->done < a->done;
    int64_t elapsed = now - a->sampled_at;
    if (afresh) {
        a->speed = -1;
    } else if (elapsed >= SAMPLE_MS) {
        double latest = (double)(event->done - a->sampled_done) * 1000 / (double)elapsed;
        a->speed = a->speed < 0 ? latest : a->speed * 0.7 + latest * 0.3;
    }
    if (afresh || elapsed >= SAMPLE_MS) {
        a->sampled_at = now;
        a->sampled_done = event->done;
    }
    a->phase = event->phase;
    a->done = event->done;
    a->total = event->total;
}

static void advance(display *d, const ce_event *event)
{
    ce_arena *arena = d->cli->arena;
    int64_t now = ce_os_now_ms();
    activity *a = &d->work;
    if (!a->phase)
        a->reported = now;
    if (!ce_streq(a->label, event->text))
        a->label = ce_strdup(arena, event->text);
    measure(a, event, now);
    if (ce_os_understands_escapes(CE_STDERR)) {
        if (now - d->drawn_at >= FRAME_MS)
            draw(d, true);
    } else if (now - a->reported >= PLAIN_MS) {
        a->reported = now;
        tell(d, NULL, ce_format(arena, "  %s: %s, %s", a->label, a->phase, figures(arena, a)));
    }
}

static void finish(display *d)
{
    draw(d, false);
    d->work = (activity){0};
}

static void show(void *state, const ce_event *event)
{
    display *d = state;
    if (event->kind == CE_EVENT_WARNING)
        tell(d, "warning", event->text);
    else if (event->kind == CE_EVENT_NOTICE)
        tell(d, "notice", event->text);
    else if (event->kind == CE_EVENT_DETAIL ? !d->cli->ctx->verbose : d->cli->quiet)
        return;
    else if (event->kind == CE_EVENT_PROGRESS)
        advance(d, event);
    else if (event->kind == CE_EVENT_FINISHED)
        finish(d);
    else if (event->kind != CE_EVENT_LOGGED || d->cli->ctx->verbose ||
             !ce_os_is_terminal(CE_STDERR))
        tell(d, NULL, event->text);
}

void ce_progress_start(ce_cli *cli)
{
    display *d = CE_NEW(cli->arena, display);
    d->cli = cli;
    cli->ctx->listener = show;
    cli->ctx->listener_state = d;
}

void ce_progress_stop(ce_cli *cli)
{
    if (cli->ctx->listener == show)
        draw(cli->ctx->listener_state, false);
    cli->ctx->listener = NULL;
}
