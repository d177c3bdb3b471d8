/* Preloaded into cudaenv, to fail or to signal it at a chosen change to the disk.
 *
 * FAULT_LOG    a file that gets the name of each such step
 * FAULT_STEP   the number of the step, from 1
 * FAULT_SIGNAL the signal to raise before that step
 * FAULT_ERRNO  the error with which that step and every later one that needs space fails
 * FAULT_LACK   what the file system cannot do: "hardlink", "symlink", "exchange"
 * FAULT_FLOCK  the error that flock() gives; with 0 it succeeds and locks nothing
 * FAULT_STALE  a pattern of the paths that give ESTALE when they are opened, listed or examined */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long chosen, signal_number, error_number;
static FILE *log_file;
static atomic_long steps;

static long number(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void)
{
    const char *log_path = getenv("FAULT_LOG");
    unsetenv("LD_PRELOAD");
    chosen = number("FAULT_STEP");
    signal_number = number("FAULT_SIGNAL");
    error_number = number("FAULT_ERRNO");
    log_file = log_path ? fopen(log_path, "we") : NULL;
}

static bool fails(const char *name, bool needs_space)
{
    const char *lacking = getenv("FAULT_LACK");
    if (lacking && strstr(lacking, name)) {
        errno = strcmp(name, "exchange") == 0 ? EINVAL : EPERM;
        return true;
    }
    long step = ++steps;
    if (log_file)
        (void)fprintf(log_file, "%s\n", name);
    if (signal_number && step == chosen)
        (void)raise((int)signal_number);
    if (!error_number || !needs_space || step < chosen)
        return false;
    errno = (int)error_number;
    return true;
}

static bool is_stale(const char *path)
{
    const char *pattern = getenv("FAULT_STALE");
    bool stale = pattern && fnmatch(pattern, path, 0) == 0;
    if (stale)
        errno = ESTALE;
    return stale;
}

#define NEXT(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
int mkdir(const char *path, mode_t mode)
{
    return access(path, F_OK) != 0 && fails("mkdir", true) ? -1 : NEXT(mkdir)(path, mode);
}

int rmdir(const char *path)
{
    return fails("rmdir", false) ? -1 : NEXT(rmdir)(path);
}

int unlink(const char *path)
{
    return fails("unlink", false) ? -1 : NEXT(unlink)(path);
}

int rename(const char *from, const char *to)
{
    return fails("rename", true) ? -1 : NEXT(rename)(from, to);
}

int link(const char *from, const char *to)
{
    return fails("hardlink", true) ? -1 : NEXT(link)(from, to);
}

int symlink(const char *from, const char *to)
{
    return fails("symlink", true) ? -1 : NEXT(symlink)(from, to);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    struct stat status;
    bool to_disk = fd > STDERR_FILENO && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    return to_disk && fails("write", true) ? -1 : NEXT(write)(fd, bytes, size);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    return fails("write", true) ? -1 : NEXT(pwrite64)(fd, bytes, size, offset);
}

int flock(int fd, int operation)
{
    if (!getenv("FAULT_FLOCK"))
        return NEXT(flock)(fd, operation);
    errno = (int)number("FAULT_FLOCK");
    return errno ? -1 : 0;
}

int open64(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return is_stale(path) ? -1 : NEXT(open64)(path, flags, mode);
}

DIR *opendir(const char *path)
{
    return is_stale(path) ? NULL : NEXT(opendir)(path);
}

int fstatat64(int folder, const char *path, struct stat64 *status, int flags)
{
    return is_stale(path) ? -1 : NEXT(fstatat64)(folder, path, status, flags);
}

/* A program that was built for a C library before 2.33 calls this instead. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __fxstatat64(int version, int folder, const char *path, struct stat64 *status, int flags);
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __fxstatat64(int version, int folder, const char *path, struct stat64 *status, int flags)
{
    (void)version;
    return fstatat64(folder, path, status, flags);
}

long syscall(long call, ...)
{
    long a[6];
    va_list args;
    va_start(args, call);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(args, long);
    va_end(args);
    if (call == SYS_renameat2 && fails("exchange", true))
        return -1;
    return NEXT(syscall)(call, a[0], a[1], a[2], a[3], a[4], a[5]);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
