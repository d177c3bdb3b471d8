#include "platform/posix/posix.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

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

ce_error *ce_os_thread_start(ce_thread **out, void (*run)(void *), void *argument)
{
    ce_thread *thread = ce_calloc(sizeof *thread);
    thread->run = run;
    thread->argument = argument;
    int number = pthread_create(&thread->handle, NULL, enter_thread, thread);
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
