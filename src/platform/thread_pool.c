#include "platform/thread_pool.h"

#include "platform/os.h"

#include <stdlib.h>

enum { MIB = 1024 * 1024, MAX_THREADS = 64 };
static const int64_t largest_allowance[CE_MEMORY_KINDS] = {
    [CE_MEMORY_GENERAL] = (int64_t)96 * MIB,
    [CE_MEMORY_XZ] = (int64_t)384 * MIB,
};

struct ce_thread_pool {
    ce_monitor *monitor;
    ce_thread *threads[MAX_THREADS];
    int limit, started, unfinished;
    ce_task *queue;
    bool closing;
    size_t allowance[CE_MEMORY_KINDS], reserved[CE_MEMORY_KINDS];
};

ce_thread_pool *ce_thread_pool_new(int threads)
{
    ce_thread_pool *pool = ce_calloc(sizeof *pool);
    pool->monitor = ce_monitor_new();
    pool->limit = CE_MAX(1, CE_MIN(threads, MAX_THREADS));
    /* Under a limit, half of it stays for the program, its libraries and its threads. */
    int64_t share = ce_os_memory_limit() / 2 / CE_MEMORY_KINDS;
    for (int kind = 0; kind < CE_MEMORY_KINDS; kind++)
        pool->allowance[kind] = (size_t)CE_MIN(largest_allowance[kind], share);
    return pool;
}

void ce_thread_pool_free(ce_thread_pool *pool)
{
    ce_monitor_enter(pool->monitor);
    pool->closing = true;
    ce_monitor_wake_all(pool->monitor);
    ce_monitor_leave(pool->monitor);
    for (int i = 0; i < pool->started; i++)
        ce_os_thread_join(pool->threads[i]);
    ce_monitor_free(pool->monitor);
    free(pool);
}

int ce_thread_pool_threads(const ce_thread_pool *pool)
{
    return pool->limit;
}

/* The link that points to `task`; for NULL, the queue's end. */
static ce_task **link_to(ce_thread_pool *pool, const ce_task *task)
{
    ce_task **link = &pool->queue;
    while (*link && *link != task)
        link = &(*link)->next;
    return link;
}

/* Called and left inside the monitor. */
static void take(ce_thread_pool *pool, ce_task *task, bool run)
{
    *link_to(pool, task) = task->next;
    if (run) {
        task->state = CE_TASK_RUNNING;
        ce_monitor_leave(pool->monitor);
        task->run(task);
        ce_monitor_enter(pool->monitor);
    }
    task->state = CE_TASK_IDLE;
    pool->unfinished--;
    ce_monitor_wake_all(pool->monitor);
}

static void work(void *object)
{
    ce_thread_pool *pool = object;
    ce_monitor_enter(pool->monitor);
    while (!pool->closing) {
        if (pool->queue)
            take(pool, pool->queue, true);
        else
            ce_monitor_wait(pool->monitor, -1);
    }
    ce_monitor_leave(pool->monitor);
}

void ce_thread_pool_submit(ce_thread_pool *pool, ce_task *task)
{
    ce_monitor_enter(pool->monitor);
    task->state = CE_TASK_QUEUED;
    task->next = NULL;
    *link_to(pool, NULL) = task;
    pool->unfinished++;
    if (pool->limit > 1 && pool->started < CE_MIN(pool->limit, pool->unfinished) &&
        ce_ok(ce_os_thread_start(&pool->threads[pool->started], work, pool)))
        pool->started++;
    ce_monitor_wake_all(pool->monitor);
    ce_monitor_leave(pool->monitor);
}

static void finish(ce_thread_pool *pool, ce_task *task, bool wanted)
{
    ce_monitor_enter(pool->monitor);
    /* With one job, or where no thread can start, the caller does the work. */
    if (task->state == CE_TASK_QUEUED && (!wanted || !pool->started))
        take(pool, task, wanted);
    while (task->state != CE_TASK_IDLE)
        ce_monitor_wait(pool->monitor, -1);
    ce_monitor_leave(pool->monitor);
}

void ce_thread_pool_await(ce_thread_pool *pool, ce_task *task)
{
    finish(pool, task, true);
}

void ce_thread_pool_withdraw(ce_thread_pool *pool, ce_task *task)
{
    finish(pool, task, false);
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

ce_error *ce_thread_pool_each(ce_thread_pool *pool, size_t count,
                              ce_error *(*step)(void *state, size_t index), void *state)
{
    loop shared = {.monitor = ce_monitor_new(), .count = count, .step = step, .state = state};
    helper helpers[MAX_THREADS];
    size_t threads = CE_MIN(count, (size_t)pool->limit);
    for (size_t i = 1; i < threads; i++) {
        helpers[i] = (helper){.task.run = help, .shared = &shared};
        ce_thread_pool_submit(pool, &helpers[i].task);
    }
    run_loop(&shared);
    for (size_t i = 1; i < threads; i++)
        ce_thread_pool_withdraw(pool, &helpers[i].task);
    ce_monitor_free(shared.monitor);
    return shared.error;
}

bool ce_thread_pool_reserve(ce_thread_pool *pool, ce_memory_kind kind, size_t bytes,
                            ce_reserve_mode mode)
{
    ce_monitor_enter(pool->monitor);
    size_t *reserved = &pool->reserved[kind];
    while (mode == CE_RESERVE_WAIT && *reserved && *reserved + bytes > pool->allowance[kind])
        ce_monitor_wait(pool->monitor, -1);
    /* What is only for speed leaves room for another archive to start. */
    bool granted = mode != CE_RESERVE_IF_FREE || *reserved + bytes <= pool->allowance[kind] / 8 * 7;
    if (granted)
        *reserved += bytes;
    ce_monitor_leave(pool->monitor);
    return granted;
}

void ce_thread_pool_release(ce_thread_pool *pool, ce_memory_kind kind, size_t bytes)
{
    ce_monitor_enter(pool->monitor);
    pool->reserved[kind] -= bytes;
    ce_monitor_wake_all(pool->monitor);
    ce_monitor_leave(pool->monitor);
}

ce_error *ce_interruption(void)
{
    return ce_os_interrupted() ? ce_fail(CE_INTERRUPTED, "interrupted") : NULL;
}
