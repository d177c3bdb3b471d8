/* Locks between processes. The kernel's are used wherever they reach every machine that shares the
 * file system. Elsewhere each holder puts a file in PATH.holders, and then looks for the others'.
 */
#include "base/hash.h"
#include "base/path.h"
#include "platform/posix/posix.h"
#include "platform/work_name.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { POLL_MS = 10, NFS_TYPE = 0x6969, LUSTRE_TYPE = 0x0BD00BD0, MOUNT_LINE_SIZE = 4096 };

struct ce_file_lock {
    int fd;
    char holder[]; /* our file among the holders, or empty for a lock of the kernel's */
};

static ce_file_lock *new_lock(int fd, const char *holder)
{
    ce_file_lock *lock = ce_calloc(sizeof *lock + strlen(holder) + 1);
    lock->fd = fd;
    memcpy(lock->holder, holder, strlen(holder) + 1);
    return lock;
}

/* Whoever can open the file can hold the lock, so only those who may write it may read it. */
static int open_for_writers(const char *path)
{
    mode_t writing = 0222U & ~ce_posix_umask();
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, writing | writing << 1U);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0) {
        writing = status.st_mode & 0222U;
        if (status.st_mode & 0444U & ~(writing << 1U))
            (void)fchmod(fd, writing | writing << 1U);
    }
    return fd;
}

/* With these mount options flock() succeeds, and excludes nobody on another machine. */
static bool has_local_locks(ce_arena *arena, int fd, const char *path)
{
    struct statfs volume;
    if (fstatfs(fd, &volume) != 0 || (volume.f_type != NFS_TYPE && volume.f_type != LUSTRE_TYPE))
        return false;
    const char *real = ce_os_realpath(arena, path);
    FILE *mounts = real ? setmntent("/proc/self/mounts", "re") : NULL;
    if (!mounts)
        return false;
    struct mntent mount;
    char line[MOUNT_LINE_SIZE];
    size_t longest = 0;
    bool local = false;
    while (getmntent_r(mounts, &mount, line, sizeof line)) {
        if (!ce_path_below(real, mount.mnt_dir) || strlen(mount.mnt_dir) < longest)
            continue;
        longest = strlen(mount.mnt_dir);
        local = hasmntopt(&mount, "localflock") || hasmntopt(&mount, "nolock") ||
                hasmntopt(&mount, "local_lock=flock") || hasmntopt(&mount, "local_lock=all");
    }
    endmntent(mounts);
    return local;
}

static ce_error *held_by(const char *path, const char *holder)
{
    return ce_hint(ce_fail(CE_BUSY, "cannot lock %s: another process holds it", path),
                   "this file system has no locks of its own, so if that cudaenv was killed on "
                   "another machine, delete %s",
                   holder);
}

static ce_error *check_holders(ce_arena *arena, const char *path, const char *ours)
{
    const char *folder = ce_path_parent(arena, ours);
    bool shared = ce_starts_with(ce_path_name(ours), "shared");
    ce_strs names = {0};
    CE_TRY(ce_os_list(arena, folder, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *kind = ce_work_name_start(arena, names.at[i]);
        const char *holder = ce_path(arena, folder, names.at[i]);
        if (!kind || ce_streq(holder, ours))
            continue;
        if (ce_work_is_abandoned(names.at[i]))
            unlink(holder);
        else if (!shared || !ce_streq(kind, "shared"))
            return held_by(path, holder);
    }
    return NULL;
}

static ce_error *join_holders(ce_arena *arena, const char *path, ce_lock_mode mode,
                              ce_file_lock **out)
{
    const char *folder = ce_format(arena, "%s" CE_HOLDERS_ENDING, path);
    const char *ours =
        ce_path(arena, folder, ce_work_name(arena, mode == CE_LOCK_SHARED ? "shared" : "alone"));
    CE_TRY(ce_make_folders(folder));
    CE_TRY(ce_write_file(ours, "", 0));
    ce_error *err = check_holders(arena, path, ours);
    if (err)
        unlink(ours);
    else
        *out = new_lock(-1, ours);
    return err;
}

static ce_error *try_lock(ce_arena *arena, ce_file_lock **out, const char *path, ce_lock_mode mode)
{
    int fd = open_for_writers(path);
    if (fd < 0)
        return ce_posix_fail("open", path);
    bool lacking = has_local_locks(arena, fd, path);
    if (!lacking && flock(fd, (mode == CE_LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
        *out = new_lock(fd, "");
        return NULL;
    }
    lacking |= errno == ENOSYS || errno == ENOLCK || errno == ENOTSUP;
    ce_error *err = lacking ? NULL : ce_posix_fail("lock", path);
    close(fd);
    return err ? err : join_holders(arena, path, mode, out);
}

/* Polling lets Ctrl+C end the wait on any thread. */
ce_error *ce_os_lock(ce_file_lock **out, const char *path, ce_lock_mode mode, bool wait)
{
    *out = NULL;
    for (uint64_t tries[] = {(uint64_t)ce_os_pid(), 0};; tries[1]++) {
        ce_arena *scratch = ce_arena_new();
        ce_error *err = try_lock(scratch, out, path, mode);
        ce_arena_free(scratch);
        if (!err || err->code != CE_BUSY || !wait)
            return err;
        ce_error_free(err);
        if (ce_os_interrupted())
            return ce_fail(CE_INTERRUPTED, "interrupted");
        /* Two that join the holders together both step back, and must not return together. */
        ce_os_sleep_ms(POLL_MS + (int)(ce_checksum(tries, sizeof tries) % POLL_MS));
    }
}

void ce_os_unlock(ce_file_lock *lock)
{
    if (lock && *lock->holder)
        unlink(lock->holder);
    else if (lock)
        close(lock->fd);
    free(lock);
}
