/* Names in the file system: folders, links, renames and free space. */
#include "base/path.h"
#include "platform/clone.h"
#include "platform/posix/posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/quota.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The kernel's numbers, which the headers of old distributions lack. */
enum { EXCHANGE_NAMES = 2, COPY_CHUNK = 1024 * 1024, QUOTA_BLOCK = 1024 };
#if !defined(SYS_renameat2) && defined(__x86_64__)
#define SYS_renameat2 316
#elif !defined(SYS_renameat2) && defined(__aarch64__)
#define SYS_renameat2 276
#endif

static int64_t nanoseconds(struct timespec time)
{
    const int64_t per_second = 1000000000, most = INT64_MAX / per_second - 1;
    return CE_MAX(CE_MIN((int64_t)time.tv_sec, most), -most) * per_second + time.tv_nsec;
}

ce_error *ce_os_examine(const char *path, bool follow, ce_file_info *out)
{
    *out = (ce_file_info){.kind = CE_FILE_NONE};
    struct stat status;
    if (fstatat(AT_FDCWD, path, &status, follow ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
        bool absent = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
        return absent ? NULL : ce_posix_fail("examine", path);
    }
    ce_file_kind kind = CE_FILE_OTHER;
    if (S_ISREG(status.st_mode))
        kind = CE_FILE_REGULAR;
    else if (S_ISDIR(status.st_mode))
        kind = CE_FILE_FOLDER;
    else if (S_ISLNK(status.st_mode))
        kind = CE_FILE_LINK;
    *out = (ce_file_info){.kind = kind,
                          .size = status.st_size,
                          .modified = status.st_mtime,
                          .modified_ns = nanoseconds(status.st_mtim),
                          .changed_ns = nanoseconds(status.st_ctim),
                          .executable = (status.st_mode & 0111) != 0,
                          .mode = status.st_mode & 07777,
                          .device = status.st_dev,
                          .inode = status.st_ino,
                          .links = (uint32_t)status.st_nlink};
    return NULL;
}

bool ce_os_can_write(const char *path)
{
    return access(path, W_OK) == 0;
}

bool ce_os_can_run(const char *path)
{
    return access(path, X_OK) == 0;
}

bool ce_os_forbids_programs(const char *path)
{
    struct statvfs volume;
    return statvfs(path, &volume) == 0 && (volume.f_flag & ST_NOEXEC);
}

int64_t ce_os_boot_time_ns(void)
{
    struct timespec now = {0}, running = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)clock_gettime(CLOCK_BOOTTIME, &running);
    return nanoseconds(now) - nanoseconds(running);
}

ce_error *ce_os_mkdir(const char *path)
{
    return mkdir(path, 0777) == 0 ? NULL : ce_posix_fail("create", path);
}

ce_error *ce_os_rmdir(const char *path)
{
    return rmdir(path) == 0 ? NULL : ce_posix_fail("remove", path);
}

ce_error *ce_os_remove(const char *path)
{
    return unlink(path) == 0 ? NULL : ce_posix_fail("remove", path);
}

ce_error *ce_os_list(ce_arena *arena, const char *folder, ce_strs *names)
{
    *names = (ce_strs){0};
    DIR *listing = opendir(folder);
    if (!listing)
        return ce_posix_fail("list", folder);
    for (const struct dirent *entry; (errno = 0, entry = readdir(listing));)
        if (!ce_streq(entry->d_name, ".") && !ce_streq(entry->d_name, ".."))
            CE_PUSH(arena, *names, ce_strdup(arena, entry->d_name));
    ce_error *err = errno ? ce_posix_fail("list", folder) : NULL;
    closedir(listing);
    ce_strs_sort(*names);
    return err;
}

ce_error *ce_os_rename(const char *from, const char *to)
{
    return rename(from, to) == 0 ? NULL : ce_posix_fail("rename to", to);
}

/* File systems turn down an operation that they lack with any of these. */
static ce_error *fail_optional(const char *verb, const char *path)
{
    bool lacking = errno == EINVAL || errno == EPERM || errno == EMLINK || errno == ENOTTY;
    ce_error *err = ce_posix_fail(verb, path);
    return lacking ? ce_recode(err, CE_UNSUPPORTED) : err;
}

ce_error *ce_os_exchange(const char *a, const char *b)
{
    long result = syscall(SYS_renameat2, AT_FDCWD, a, AT_FDCWD, b, EXCHANGE_NAMES);
    return result == 0 ? NULL : fail_optional("replace", b);
}

ce_error *ce_os_hardlink(const char *existing, const char *created)
{
    return link(existing, created) == 0 ? NULL : fail_optional("link", created);
}

ce_error *ce_os_symlink(const char *target, const char *created)
{
    return symlink(target, created) == 0 ? NULL : fail_optional("link", created);
}

static ce_error *copy_content(ce_file *from, ce_file *to)
{
    char *chunk = ce_realloc(NULL, COPY_CHUNK);
    ce_error *err = NULL;
    for (size_t got = COPY_CHUNK; !err && got == COPY_CHUNK;) {
        err = ce_os_read(from, chunk, COPY_CHUNK, &got);
        if (!err)
            err = ce_os_write(to, chunk, got);
    }
    free(chunk);
    return err;
}

static ce_error *duplicate(const char *existing, const char *created, bool share_blocks)
{
    ce_file *from = NULL, *to = NULL;
    ce_error *err = ce_os_open(&from, existing, CE_OPEN_READ);
    if (!err)
        err = ce_os_open(&to, created, CE_OPEN_NEW);
    if (!err && !share_blocks)
        err = copy_content(from, to);
    else if (!err && !ce_os_clone(from, to))
        err = fail_optional("clone", created);
    struct stat status;
    if (!err && fstat(ce_posix_descriptor(from), &status) == 0)
        (void)fchmod(ce_posix_descriptor(to), status.st_mode & 0777);
    bool made = to != NULL;
    err = ce_first(err, ce_first(ce_os_close(to), ce_os_close(from)));
    if (err && made)
        unlink(created);
    return err;
}

ce_error *ce_os_reflink(const char *existing, const char *created)
{
    return duplicate(existing, created, true);
}

ce_error *ce_os_copy(const char *existing, const char *created)
{
    return duplicate(existing, created, false);
}

ce_error *ce_os_readlink(ce_arena *arena, const char *path, char **target)
{
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text);
    if (length < 0)
        return ce_posix_fail("read the link", path);
    *target = ce_strndup(arena, text, (size_t)length);
    return NULL;
}

bool ce_os_is_absolute(const char *path)
{
    return path[0] == '/';
}

char *ce_os_absolute(ce_arena *arena, const char *path)
{
    const char *cwd = ce_os_is_absolute(path) ? NULL : ce_os_cwd(arena);
    return ce_path_clean(arena, cwd ? ce_path(arena, cwd, path) : path);
}

char *ce_os_realpath(ce_arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return ce_strdup(arena, realpath(path, resolved));
}

const char *ce_os_native_path(ce_arena *arena, const char *path)
{
    (void)arena;
    return path;
}

/* What the user's quota leaves on a local file system, or INT64_MAX. NFS servers keep theirs to
 * themselves and refuse the write instead. */
static int64_t quota_left(const char *folder)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return INT64_MAX;
    uint64_t device = ce_os_stat(folder).device;
    int64_t left = INT64_MAX;
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        struct dqblk quota = {0};
        int command = (int)QCMD((unsigned)Q_GETQUOTA, (unsigned)USRQUOTA);
        if (mount->mnt_fsname[0] != '/' || ce_os_stat(mount->mnt_dir).device != device ||
            quotactl(command, mount->mnt_fsname, (int)geteuid(), (caddr_t)&quota) != 0)
            continue;
        uint64_t limit = quota.dqb_bsoftlimit ? quota.dqb_bsoftlimit : quota.dqb_bhardlimit;
        if (limit)
            left = CE_MAX((int64_t)(limit * QUOTA_BLOCK) - (int64_t)quota.dqb_curspace, 0);
    }
    endmntent(mounts);
    return left;
}

int64_t ce_os_free_space(const char *folder)
{
    struct statvfs volume;
    if (statvfs(folder, &volume) != 0 || volume.f_blocks == 0)
        return -1;
    int64_t quota = quota_left(folder);
    return CE_MIN((int64_t)(volume.f_bavail * volume.f_frsize), quota);
}
