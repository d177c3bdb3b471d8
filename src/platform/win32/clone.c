#include "platform/clone.h"

/* NTFS cannot share blocks between files. */
bool ce_os_clone(ce_file *from, ce_file *to)
{
    (void)from, (void)to;
    return false;
}
