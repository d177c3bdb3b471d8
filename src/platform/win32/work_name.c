#include "platform/work_name.h"

#include "platform/win32/win32.h"

const char *ce_os_process_space(ce_arena *arena)
{
    const char *host = ce_os_host_name(arena);
    return host ? host : "";
}

bool ce_os_process_has_ended(int64_t pid)
{
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)pid);
    if (!process)
        return GetLastError() == ERROR_INVALID_PARAMETER;
    bool ended = WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
    CloseHandle(process);
    return ended;
}
