/* The threads and the memory allowance that all of one command's work on the store shares. */
#pragma once

#include "base/error.h"

typedef struct ce_thread_pool ce_thread_pool;

/* Threads start as tasks arrive, up to `threads`. */
CE_NONNULL_RESULT ce_thread_pool *ce_thread_pool_new(int threads);
void ce_thread_pool_free(ce_thread_pool *pool); /* every task must have been awaited or withdrawn */
int ce_thread_pool_threads(const ce_thread_pool *pool);

/* Embed it in the task's own state, zeroed but for `run`. A task must not wait for another. */
typedef struct ce_task {
    void (*run)(struct ce_task *task);
    struct ce_task *next;
    enum { CE_TASK_IDLE, CE_TASK_QUEUED, CE_TASK_RUNNING } state;
} ce_task;

void ce_thread_pool_submit(ce_thread_pool *pool, ce_task *task);
void ce_thread_pool_await(ce_thread_pool *pool, ce_task *task);
void ce_thread_pool_withdraw(ce_thread_pool *pool,
                             ce_task *task); /* waits only if it has started */

/* Calls step(state, i) for each i below `count`, starting them in order, until one fails. */
ce_error *ce_thread_pool_each(ce_thread_pool *pool, size_t count,
                              ce_error *(*step)(void *state, size_t index), void *state);

/* Decoders declare their large buffers here, so that the sum stays bounded however many archives
 * are open. xz has an allowance of its own, as its blocks are tens of megabytes. */
typedef enum { CE_MEMORY_GENERAL, CE_MEMORY_XZ, CE_MEMORY_KINDS } ce_memory_kind;
typedef enum {
    CE_RESERVE_IF_FREE,
    CE_RESERVE_WAIT, /* until it is free or nobody else holds any; only for those who hold none */
    CE_RESERVE_ANYWAY,
} ce_reserve_mode;

bool ce_thread_pool_reserve(ce_thread_pool *pool, ce_memory_kind kind, size_t bytes,
                            ce_reserve_mode mode);
void ce_thread_pool_release(ce_thread_pool *pool, ce_memory_kind kind, size_t bytes);

ce_error *ce_interruption(void); /* CE_INTERRUPTED after Ctrl+C, else NULL */
