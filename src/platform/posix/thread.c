#include "platform/posix/posix.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { SMALL_STACK = 1024 * 1024, SPACE_FOR_HEAP = 1024 * 1024 * 1024, MOST_HEAPS = 64 };

struct ce_thread {
    pthread_t handle;
    void (*run)(void *);
    void *argument;
};

struct ce_monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

static void *enter_thread(void *object)
{
    ce_thread *thread = object;
    thread->run(thread->argument);
    return NULL;
}

/* Each thread reserves a stack of 8 MiB, and glibc a heap of 64 MiB for it. That costs nothing
 * until the address space is limited. */
static void fit_memory_limit(pthread_attr_t *attributes)
{
    int64_t heaps = ce_os_memory_limit() / SPACE_FOR_HEAP;
    if (heaps >= MOST_HEAPS)
        return;
    pthread_attr_setstacksize(attributes, SMALL_STACK);
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, (int)CE_MAX(heaps, 1));
#endif
}

ce_error *ce_os_thread_start(ce_thread **out, void (*run)(void *), void *argument)
{
    ce_thread *thread = ce_calloc(sizeof *thread);
    thread->run = run;
    thread->argument = argument;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    fit_memory_limit(&attributes);
    int number = pthread_create(&thread->handle, &attributes, enter_thread, thread);
    pthread_attr_destroy(&attributes);
    *out = number ? NULL : thread;
    if (!number)
        return NULL;
    free(thread);
    errno = number;
    return ce_hint(ce_posix_fail("start", "a thread"), "use fewer with `cudaenv config jobs 1`");
}

void ce_os_thread_join(ce_thread *thread)
{
    if (thread)
        pthread_join(thread->handle, NULL);
    free(thread);
}

ce_monitor *ce_monitor_new(void)
{
    ce_monitor *monitor = ce_calloc(sizeof *monitor);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&monitor->mutex, NULL);
    return monitor;
}

void ce_monitor_free(ce_monitor *monitor)
{
    if (!monitor)
        return;
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
    free(monitor);
}

void ce_monitor_enter(ce_monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

void ce_monitor_leave(ce_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void ce_monitor_wait(ce_monitor *monitor, int milliseconds)
{
    if (milliseconds < 0) {
        pthread_cond_wait(&monitor->changed, &monitor->mutex);
        return;
    }
    int64_t end = ce_os_now_ms() + milliseconds;
    struct timespec until = {.tv_sec = end / 1000, .tv_nsec = end % 1000 * 1000000L};
    pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &until);
}

void ce_monitor_wake_all(ce_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}
