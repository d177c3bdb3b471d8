#include "platform/clone.h"

#include "platform/posix/posix.h"

#include <sys/ioctl.h>

/* The kernel's FICLONE, which the headers of old distributions lack. */
#define CLONE_FILE _IOW(0x94, 9, int)

bool ce_os_clone(ce_file *from, ce_file *to)
{
    return ioctl(ce_posix_descriptor(to), CLONE_FILE, ce_posix_descriptor(from)) == 0;
}
