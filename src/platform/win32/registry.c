/* The registry, and the variables that it holds for the desktop. */
#include "platform/desktop.h"
#include "platform/win32/win32.h"

#include <wchar.h>

enum { ANNOUNCE_LIMIT_MS = 1000 };

static const char *const variables_key[] = {
    [CE_SCOPE_USER] = "Environment",
    [CE_SCOPE_MACHINE] = "SYSTEM\\CurrentControlSet\\Control\\Session Manager\\Environment",
};

static ce_error *result_of(LSTATUS status, const char *verb, const char *name)
{
    if (status == ERROR_SUCCESS || status == ERROR_FILE_NOT_FOUND)
        return NULL;
    SetLastError((DWORD)status);
    return ce_win_fail(verb, name);
}

ce_error *ce_os_registry_read(ce_arena *arena, ce_scope scope, const char *key, const char *name,
                              ce_stored_text *out)
{
    HKEY root = scope == CE_SCOPE_USER ? HKEY_CURRENT_USER : HKEY_LOCAL_MACHINE;
    DWORD type = REG_NONE, size = MAX_PATH * sizeof(wchar_t);
    wchar_t *text;
    LSTATUS status;
    do {
        text = ce_alloc(arena, size + sizeof *text);
        status = RegGetValueW(root, ce_win_wide(arena, key), ce_win_wide(arena, name),
                              RRF_RT_ANY | RRF_NOEXPAND, &type, text, &size);
    } while (status == ERROR_MORE_DATA);
    *out = (ce_stored_text){0};
    if (status == ERROR_SUCCESS && type == REG_DWORD)
        out->text = ce_format(arena, "%lu", (unsigned long)MAKELONG(text[0], text[1]));
    else if (status == ERROR_SUCCESS && (type == REG_SZ || type == REG_EXPAND_SZ))
        *out = (ce_stored_text){.text = ce_win_utf8(arena, text), .expands = type == REG_EXPAND_SZ};
    else if (status == ERROR_SUCCESS)
        status = ERROR_UNSUPPORTED_TYPE;
    return result_of(status, "read the registry's", name);
}

ce_error *ce_os_desktop_variable(ce_arena *arena, ce_scope scope, const char *name,
                                 ce_stored_text *out)
{
    return ce_os_registry_read(arena, scope, variables_key[scope], name, out);
}

ce_error *ce_os_set_desktop_variable(const char *name, ce_stored_text value)
{
    ce_arena *scratch = ce_arena_new();
    const wchar_t *key = ce_win_wide(scratch, variables_key[CE_SCOPE_USER]);
    const wchar_t *wide_name = ce_win_wide(scratch, name), *text = ce_win_wide(scratch, value.text);
    LSTATUS status = text ? RegSetKeyValueW(HKEY_CURRENT_USER, key, wide_name,
                                            value.expands ? REG_EXPAND_SZ : REG_SZ, text,
                                            (DWORD)((wcslen(text) + 1) * sizeof *text))
                          : RegDeleteKeyValueW(HKEY_CURRENT_USER, key, wide_name);
    ce_arena_free(scratch);
    return result_of(status, "change the user's variable", name);
}

void ce_os_announce_variables(void)
{
    LRESULT(WINAPI * send)(HWND, UINT, WPARAM, LPARAM, UINT, UINT, PDWORD_PTR);
    if (ce_win_bind("user32.dll", "SendMessageTimeoutW", &send))
        send(HWND_BROADCAST, WM_SETTINGCHANGE, 0, (LPARAM)L"Environment", SMTO_ABORTIFHUNG,
             ANNOUNCE_LIMIT_MS, NULL);
}

const char *ce_os_expand(ce_arena *arena, ce_stored_text value)
{
    if (!value.text || !value.expands)
        return value.text;
    const wchar_t *text = ce_win_wide(arena, value.text);
    DWORD count = ExpandEnvironmentStringsW(text, NULL, 0);
    wchar_t *expanded = ce_alloc(arena, (count + 1) * sizeof *expanded);
    return ExpandEnvironmentStringsW(text, expanded, count) ? ce_win_utf8(arena, expanded)
                                                            : value.text;
}
