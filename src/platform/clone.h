/* Reflinks between open files. */
#pragma once

#include "platform/file.h"

/* Gives an empty file the content that another has now, without copying it, and leaves its
 * permissions alone. False where that cannot be done. */
bool ce_os_clone(ce_file *from, ce_file *to);
