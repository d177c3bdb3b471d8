#include "platform/presence.h"

#include "platform/win32/win32.h"

ce_error *ce_os_look_for(const char *path, bool *there)
{
    HANDLE handle =
        ce_win_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
    *there = handle != INVALID_HANDLE_VALUE;
    if (*there) {
        CloseHandle(handle);
        return NULL;
    }
    DWORD number = GetLastError();
    if (number == ERROR_INVALID_NAME || number == ERROR_BAD_PATHNAME ||
        number == ERROR_FILENAME_EXCED_RANGE)
        return NULL;
    ce_error *err = ce_win_fail("look for", path);
    if (err->code != CE_NOT_FOUND)
        return err;
    ce_error_free(err);
    return NULL;
}
