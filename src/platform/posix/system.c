#include "base/path.h"
#include "platform/posix/posix.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

static mode_t start_umask = 022;
static atomic_bool interrupted;

static void carry_on(int number)
{
    (void)number;
}

/* The signal becomes a failed write. Unlike ignoring it, a handler leaves children the default. */
static void survive(int number)
{
    struct sigaction action = {.sa_handler = carry_on, .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}

ce_strs ce_os_start(ce_arena *arena, int argc, char **argv)
{
    /* Inherited as ignored, it would throw away every child's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    survive(SIGPIPE);
    start_umask = umask(0);
    umask(start_umask);
    ce_strs args = {0};
    for (int i = 1; i < argc; i++)
        CE_PUSH(arena, args, argv[i]);
    return args;
}

void ce_posix_set_umask(mode_t mask)
{
    umask(mask);
    start_umask = mask;
}

mode_t ce_posix_umask(void)
{
    return start_umask;
}

const char *ce_os_platform(void)
{
#if defined(__x86_64__)
    return "linux-x86_64";
#elif defined(__aarch64__)
    return "linux-sbsa";
#elif defined(__powerpc64__)
    return "linux-ppc64le";
#else
#error "CUDA exists for x86-64, 64-bit Arm and POWER only"
#endif
}

bool ce_os_is_windows(void)
{
    return false;
}

char ce_os_list_separator(void)
{
    return ':';
}

const char *ce_os_default_path(void)
{
    return "/usr/bin:/bin";
}

char *ce_os_self_path(ce_arena *arena)
{
    char *path = ce_os_realpath(arena, "/proc/self/exe");
    if (path)
        return path;
    /* A chroot may have no /proc. */
    const char *found = ce_os_which(arena, program_invocation_name, NULL);
    return ce_os_absolute(arena, found ? found : program_invocation_name);
}

char *ce_os_cwd(ce_arena *arena)
{
    char path[PATH_MAX];
    return ce_strdup(arena, getcwd(path, sizeof path));
}

int64_t ce_os_pid(void)
{
    return getpid();
}

static char *read_line(ce_arena *arena, const char *path)
{
    char *text = NULL;
    return ce_ok(ce_read_file(arena, path, PATH_MAX, &text, NULL)) ? ce_trim(arena, text) : NULL;
}

char *ce_os_parent_name(ce_arena *arena)
{
    return read_line(arena, ce_format(arena, "/proc/%d/comm", (int)getppid()));
}

char *ce_os_user_name(ce_arena *arena)
{
    const struct passwd *user = getpwuid(getuid());
    return ce_strdup(arena, user ? user->pw_name : getenv("USER"));
}

char *ce_os_host_name(ce_arena *arena)
{
    char name[HOST_NAME_MAX + 1] = "";
    return gethostname(name, HOST_NAME_MAX) == 0 ? ce_strdup(arena, name) : NULL;
}

const char *ce_os_glibc_version(void)
{
#ifdef __GLIBC__
    return gnu_get_libc_version();
#else
    return NULL;
#endif
}

/* The XDG rules ignore a relative path. */
static char *folder_from(ce_arena *arena, const char *variable)
{
    const char *value = getenv(variable);
    return value && ce_os_is_absolute(value) ? ce_path_clean(arena, value) : NULL;
}

char *ce_os_folder(ce_arena *arena, ce_known_folder which)
{
    if (which == CE_FOLDER_SITE_CONFIG)
        return ce_strdup(arena, "/etc");
    if (which == CE_FOLDER_TEMP) {
        char *temp = folder_from(arena, "TMPDIR");
        return temp ? temp : ce_strdup(arena, "/tmp");
    }
    if (which == CE_FOLDER_USER) {
        char *home = folder_from(arena, "HOME");
        const struct passwd *user = home ? NULL : getpwuid(getuid());
        return user ? ce_strdup(arena, user->pw_dir) : home;
    }
    bool data = which == CE_FOLDER_DATA;
    char *folder = folder_from(arena, data ? "XDG_DATA_HOME" : "XDG_CONFIG_HOME");
    const char *home = folder ? NULL : ce_os_folder(arena, CE_FOLDER_USER);
    return home ? ce_path(arena, home, data ? ".local/share" : ".config") : folder;
}

/* A container's CPU allowance in whole cores, from cgroup v2 or v1; INT_MAX without one. */
static int64_t container_cores(ce_arena *arena)
{
    ce_strs fields = ce_split(arena, read_line(arena, "/sys/fs/cgroup/cpu.max"), " ");
    if (fields.len != 2) {
        fields.len = 0;
        CE_PUSH(arena, fields, read_line(arena, "/sys/fs/cgroup/cpu/cpu.cfs_quota_us"));
        CE_PUSH(arena, fields, read_line(arena, "/sys/fs/cgroup/cpu/cpu.cfs_period_us"));
    }
    int64_t quota = 0, period = 0;
    if (!ce_parse_count(fields.at[0], &quota) || !ce_parse_count(fields.at[1], &period) || !period)
        return INT_MAX;
    return (quota + period - 1) / period;
}

int ce_os_cores(void)
{
    cpu_set_t allowed;
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
    ce_arena *scratch = ce_arena_new();
    int64_t limit = container_cores(scratch);
    ce_arena_free(scratch);
    return (int)CE_MAX(CE_MIN(cores, limit), 1);
}

int64_t ce_os_memory_limit(void)
{
    struct rlimit space = {.rlim_cur = RLIM_INFINITY}, data = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    rlim_t least = CE_MIN(space.rlim_cur, data.rlim_cur);
    return least < INT64_MAX ? (int64_t)least : INT64_MAX;
}

int64_t ce_os_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void ce_os_sleep_ms(int milliseconds)
{
    struct timespec time = {.tv_sec = milliseconds / 1000,
                            .tv_nsec = milliseconds % 1000 * 1000000L};
    nanosleep(&time, NULL);
}

static void note_interrupt(int number)
{
    (void)number;
    atomic_store(&interrupted, true);
}

void ce_os_catch_interrupts(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    for (size_t i = 0; i < CE_COUNT(endings); i++) {
        struct sigaction before;
        /* What nohup or a background job ignores stays ignored. */
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
    survive(SIGXFSZ);
}

bool ce_os_interrupted(void)
{
    return atomic_load(&interrupted);
}

bool ce_os_print(ce_stream stream, const char *text, size_t length)
{
    while (length) {
        ssize_t count = write((int)stream, text, length);
        if (count < 0 && errno != EINTR)
            return errno == EPIPE;
        text += CE_MAX(count, 0);
        length -= (size_t)CE_MAX(count, 0);
    }
    return true;
}

bool ce_os_is_terminal(ce_stream stream)
{
    return isatty((int)stream) == 1;
}

bool ce_os_understands_escapes(ce_stream stream)
{
    return ce_os_is_terminal(stream) && !ce_streq(getenv("TERM"), "dumb");
}

int ce_os_terminal_width(ce_stream stream)
{
    struct winsize size;
    return ioctl((int)stream, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}
