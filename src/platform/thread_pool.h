/* The threads and the memory allowance that all of one command's work on the store shares. */
#pragma once

#include "base/error.h"

typedef struct ce_crew ce_crew;

/* Threads start as tasks arrive, up to `threads`. */
CE_NONNULL_RESULT ce_crew *ce_crew_new(int threads);
void ce_crew_free(ce_crew *crew); /* every task must have been awaited or withdrawn */
int ce_crew_threads(const ce_crew *crew);

/* Embed it in the task's own state, zeroed but for `run`. A task must not wait for another. */
typedef struct ce_task {
    void (*run)(struct ce_task *task);
    struct ce_task *next;
    enum { CE_TASK_IDLE, CE_TASK_QUEUED, CE_TASK_RUNNING } state;
} ce_task;

void ce_crew_submit(ce_crew *crew, ce_task *task);
void ce_crew_await(ce_crew *crew, ce_task *task);
void ce_crew_withdraw(ce_crew *crew, ce_task *task); /* waits only if it has started */

/* Calls step(state, i) for each i below `count`, starting them in order, until one fails. */
ce_error *ce_crew_each(ce_crew *crew, size_t count, ce_error *(*step)(void *state, size_t index),
                       void *state);

/* Decoders declare their large buffers here, so that the sum stays bounded however many archives
 * are open. xz has an allowance of its own, as its blocks are tens of megabytes. */
typedef enum { CE_MEMORY_GENERAL, CE_MEMORY_XZ, CE_MEMORY_KINDS } ce_memory_kind;
typedef enum {
    CE_RESERVE_IF_FREE,
    CE_RESERVE_WAIT, /* until it is free or nobody else holds any; only for those who hold none */
    CE_RESERVE_ANYWAY,
} ce_reserve_mode;

bool ce_crew_reserve(ce_crew *crew, ce_memory_kind kind, size_t bytes, ce_reserve_mode mode);
void ce_crew_release(ce_crew *crew, ce_memory_kind kind, size_t bytes);

ce_error *ce_interruption(void); /* CE_INTERRUPTED after Ctrl+C, else NULL */
