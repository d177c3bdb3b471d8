#include "platform/thread_pool.h"

#include "platform/os.h"

#include <stdlib.h>

enum { MIB = 1024 * 1024, MAX_THREADS = 64 };
static const size_t allowance[CE_MEMORY_KINDS] = {
    [CE_MEMORY_GENERAL] = (size_t)96 * MIB,
    [CE_MEMORY_XZ] = (size_t)384 * MIB,
};

struct ce_crew {
    ce_monitor *monitor;
    ce_thread *threads[MAX_THREADS];
    int limit, started, unfinished;
    ce_task *queue;
    bool closing;
    size_t reserved[CE_MEMORY_KINDS];
};

ce_crew *ce_crew_new(int threads)
{
    ce_crew *crew = ce_calloc(sizeof *crew);
    crew->monitor = ce_monitor_new();
    crew->limit = CE_MAX(1, CE_MIN(threads, MAX_THREADS));
    return crew;
}

void ce_crew_free(ce_crew *crew)
{
    ce_monitor_enter(crew->monitor);
    crew->closing = true;
    ce_monitor_wake_all(crew->monitor);
    ce_monitor_leave(crew->monitor);
    for (int i = 0; i < crew->started; i++)
        ce_os_thread_join(crew->threads[i]);
    ce_monitor_free(crew->monitor);
    free(crew);
}

int ce_crew_threads(const ce_crew *crew)
{
    return crew->limit;
}

/* The link that points to `task`; for NULL, the queue's end. */
static ce_task **link_to(ce_crew *crew, const ce_task *task)
{
    ce_task **link = &crew->queue;
    while (*link && *link != task)
        link = &(*link)->next;
    return link;
}

/* Called and left inside the monitor. */
static void take(ce_crew *crew, ce_task *task, bool run)
{
    *link_to(crew, task) = task->next;
    if (run) {
        task->state = CE_TASK_RUNNING;
        ce_monitor_leave(crew->monitor);
        task->run(task);
        ce_monitor_enter(crew->monitor);
    }
    task->state = CE_TASK_IDLE;
    crew->unfinished--;
    ce_monitor_wake_all(crew->monitor);
}

static void work(void *object)
{
    ce_crew *crew = object;
    ce_monitor_enter(crew->monitor);
    while (!crew->closing) {
        if (crew->queue)
            take(crew, crew->queue, true);
        else
            ce_monitor_wait(crew->monitor, -1);
    }
    ce_monitor_leave(crew->monitor);
}

void ce_crew_submit(ce_crew *crew, ce_task *task)
{
    ce_monitor_enter(crew->monitor);
    task->state = CE_TASK_QUEUED;
    task->next = NULL;
    *link_to(crew, NULL) = task;
    crew->unfinished++;
    if (crew->limit > 1 && crew->started < CE_MIN(crew->limit, crew->unfinished) &&
        ce_ok(ce_os_thread_start(&crew->threads[crew->started], work, crew)))
        crew->started++;
    ce_monitor_wake_all(crew->monitor);
    ce_monitor_leave(crew->monitor);
}

static void finish(ce_crew *crew, ce_task *task, bool wanted)
{
    ce_monitor_enter(crew->monitor);
    /* With one job, or where no thread can start, the caller does the work. */
    if (task->state == CE_TASK_QUEUED && (!wanted || !crew->started))
        take(crew, task, wanted);
    while (task->state != CE_TASK_IDLE)
        ce_monitor_wait(crew->monitor, -1);
    ce_monitor_leave(crew->monitor);
}

void ce_crew_await(ce_crew *crew, ce_task *task)
{
    finish(crew, task, true);
}

void ce_crew_withdraw(ce_crew *crew, ce_task *task)
{
    finish(crew, task, false);
}

typedef struct {
    ce_monitor *monitor;
    size_t next, count;
    ce_error *(*step)(void *state, size_t index);
    void *state;
    ce_error *error;
} loop;

typedef struct {
    ce_task task;
    loop *shared;
} helper;

static void run_loop(loop *shared)
{
    ce_monitor_enter(shared->monitor);
    while (!shared->error && shared->next < shared->count) {
        size_t index = shared->next++;
        ce_monitor_leave(shared->monitor);
        ce_error *err = ce_interruption();
        if (!err)
            err = shared->step(shared->state, index);
        ce_monitor_enter(shared->monitor);
        shared->error = ce_first(shared->error, err);
    }
    ce_monitor_leave(shared->monitor);
}

static void help(ce_task *task)
{
    run_loop(((helper *)task)->shared);
}

ce_error *ce_crew_each(ce_crew *crew, size_t count, ce_error *(*step)(void *state, size_t index),
                       void *state)
{
    loop shared = {.monitor = ce_monitor_new(), .count = count, .step = step, .state = state};
    helper helpers[MAX_THREADS];
    size_t threads = CE_MIN(count, (size_t)crew->limit);
    for (size_t i = 1; i < threads; i++) {
        helpers[i] = (helper){.task.run = help, .shared = &shared};
        ce_crew_submit(crew, &helpers[i].task);
    }
    run_loop(&shared);
    for (size_t i = 1; i < threads; i++)
        ce_crew_withdraw(crew, &helpers[i].task);
    ce_monitor_free(shared.monitor);
    return shared.error;
}

bool ce_crew_reserve(ce_crew *crew, ce_memory_kind kind, size_t bytes, ce_reserve_mode mode)
{
    ce_monitor_enter(crew->monitor);
    size_t *reserved = &crew->reserved[kind];
    while (mode == CE_RESERVE_WAIT && *reserved && *reserved + bytes > allowance[kind])
        ce_monitor_wait(crew->monitor, -1);
    /* What is only for speed leaves room for another archive to start. */
    bool granted = mode != CE_RESERVE_IF_FREE || *reserved + bytes <= allowance[kind] / 8 * 7;
    if (granted)
        *reserved += bytes;
    ce_monitor_leave(crew->monitor);
    return granted;
}

void ce_crew_release(ce_crew *crew, ce_memory_kind kind, size_t bytes)
{
    ce_monitor_enter(crew->monitor);
    crew->reserved[kind] -= bytes;
    ce_monitor_wake_all(crew->monitor);
    ce_monitor_leave(crew->monitor);
}

ce_error *ce_interruption(void)
{
    return ce_os_interrupted() ? ce_fail(CE_INTERRUPTED, "interrupted") : NULL;
}
