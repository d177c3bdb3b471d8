/* Telling a path that is absent from one that cannot be examined. */
#pragma once

#include "platform/file.h"

/* `there` is false only when the system says that nothing has this name. A dangling link is there.
 * Any other failure, such as a closed folder or a stale mount, is the error. */
static inline ce_error *ce_look_for(const char *path, bool *there)
{
    ce_file_info info;
    ce_error *err = ce_os_examine(path, false, &info);
    *there = info.kind != CE_FILE_NONE;
    return err;
}

/* Whether that fails. For callers that then take the path as there, so that using it says why. */
static inline bool ce_is_out_of_sight(const char *path)
{
    bool there = false;
    return !ce_ok(ce_look_for(path, &there));
}

/* Whether a file could not be read, as opposed to being absent or holding the wrong thing. */
static inline bool ce_is_read_failure(const ce_error *error)
{
    return error && (error->code == CE_IO || error->code == CE_DENIED || error->code == CE_BUSY);
}
