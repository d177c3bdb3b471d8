#include "platform/work_name.h"

#include "platform/os.h"

#include <errno.h>
#include <signal.h>

/* Containers on one machine may share its name, and number their processes apart. */
const char *ce_os_process_space(ce_arena *arena)
{
    const char *host = ce_os_host_name(arena);
    return ce_format(arena, "%s %llu", host ? host : "",
                     (unsigned long long)ce_os_stat("/proc/self/ns/pid").inode);
}

bool ce_os_process_has_ended(int64_t pid)
{
    return pid > 0 && pid <= INT32_MAX && kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}
