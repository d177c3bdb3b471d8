#include "platform/owner.h"

#include "base/path.h"
#include "platform/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

bool ce_os_is_root(void)
{
    return geteuid() == 0;
}

static const char *name_of(ce_arena *arena, uid_t id)
{
    const struct passwd *user = getpwuid(id);
    return user ? ce_strdup(arena, user->pw_name) : ce_format(arena, "%lu", (unsigned long)id);
}

static bool is_stranger(uid_t id)
{
    int64_t caller = 0;
    if (id == 0 || id == geteuid())
        return false;
    return !ce_os_is_root() || !ce_parse_count(getenv("SUDO_UID"), &caller) || caller != id;
}

static ce_error *read_start(ce_arena *arena, int fd, const char *path, size_t most,
                            ce_owned_file *out)
{
    ce_buf content = {.arena = arena};
    char chunk[16 * 1024];
    while (content.len < most) {
        ssize_t count = read(fd, chunk, CE_MIN(sizeof chunk, most - content.len));
        if (count == 0)
            break;
        if (count > 0)
            ce_buf_add_bytes(&content, chunk, (size_t)count);
        else if (errno != EINTR)
            return ce_posix_fail("read", path);
    }
    *out = (ce_owned_file){.bytes = ce_buf_text(&content), .size = content.len};
    return NULL;
}

static ce_error *read_link(ce_arena *arena, int fd, const char *path, const char **next)
{
    char target[PATH_MAX] = "";
    if (readlinkat(fd, "", target, sizeof target - 1) < 0)
        return ce_posix_fail("follow", path);
    *next = ce_path(arena, target[0] == '/' ? "" : ce_path_parent(arena, path), target);
    return NULL;
}

/* Examines one name without following it. `next` gets where it leads, if it is a link. */
static ce_error *read_name(ce_arena *arena, const char *path, size_t most, ce_owned_file *out,
                           const char **next)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int refusal = fd < 0 ? errno : 0;
    /* A link, or a file that is closed to this user, still tells its owner. */
    if (refusal)
        fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return ce_posix_fail("open", path);
    struct stat status;
    ce_error *err = NULL;
    if (fstat(fd, &status) != 0) {
        err = ce_posix_fail("examine", path);
    } else if (is_stranger(status.st_uid)) {
        out->stranger = name_of(arena, status.st_uid);
    } else if (S_ISLNK(status.st_mode)) {
        err = read_link(arena, fd, path, next);
    } else if (!most) {
        out->bytes = ce_strdup(arena, "");
    } else if (!S_ISREG(status.st_mode)) {
        err = ce_fail(CE_BAD_INPUT, "%s is not a regular file", path);
    } else if (refusal) {
        errno = refusal;
        err = ce_posix_fail("open", path);
    } else {
        err = read_start(arena, fd, path, most, out);
    }
    close(fd);
    return err;
}

ce_error *ce_os_read_owned(ce_arena *arena, const char *path, size_t most, ce_owned_file *out)
{
    *out = (ce_owned_file){0};
    const char *at = path;
    for (int links = 0; at && links <= MOST_LINKS; links++) {
        const char *next = NULL;
        CE_TRY(read_name(arena, at, most, out, &next));
        at = next;
    }
    errno = ELOOP;
    return at ? ce_posix_fail("open", path) : NULL;
}

ce_owner ce_os_owner(ce_arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (ce_owner){.kind = CE_OWNER_UNKNOWN};
    if (status.st_uid == 0)
        return (ce_owner){.kind = CE_OWNER_ROOT, .name = "root"};
    return (ce_owner){.kind = status.st_uid == geteuid() ? CE_OWNER_USER : CE_OWNER_OTHER,
                      .name = name_of(arena, status.st_uid)};
}
