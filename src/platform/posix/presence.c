#include "platform/presence.h"

#include "platform/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

ce_error *ce_os_look_for(const char *path, bool *there)
{
    struct stat status;
    *there = fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
    if (*there || errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG)
        return NULL;
    return ce_posix_fail("look for", path);
}
