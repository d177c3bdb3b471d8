/* Where Windows looks for a DLL, in its default safe order, and Python's exception to it. */
#include "doctor/why/loader.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"

const char *ce_dll_owner(const ce_loader *loader, const char *name)
{
    for (size_t i = 0; i < loader->rules.system_dlls.len; i++)
        if (ce_glob(loader->rules.system_dlls.at[i].pattern, name))
            return loader->rules.system_dlls.at[i].owner;
    return NULL;
}

/* The version of Python in "python38.dll" or "_driver.cp311-win_amd64.pyd", or NULL. */
static const char *python_3_version(ce_arena *arena, const char *name, const char *marker)
{
    const char *at = strstr(name, marker);
    if (!at || !ce_is_digit(at[strlen(marker)]))
        return NULL;
    return ce_format(arena, "3.%d", ce_version_part(at + strlen(marker), 0));
}

bool ce_extension_ignores_path(const ce_loader *loader, const ce_module *root)
{
    if (!ce_ends_with_case(root->name, ".pyd"))
        return false;
    const char *version = loader->python_version;
    if (!version)
        version = python_3_version(loader->arena, root->name, ".cp3");
    for (size_t i = 0; i < root->binary->needed.len && !version; i++) {
        const char *needed = ce_lower(loader->arena, root->binary->needed.at[i].name);
        /* The stable interface names no version, and no supported Python searches PATH. */
        if (ce_streq(needed, "python3.dll"))
            return true;
        version = python_3_version(loader->arena, needed, "python3");
    }
    return version && ce_version_compare(version, loader->rules.python_ignoring_path) >= 0;
}

static void add(ce_arena *arena, ce_search_path *places, const char *folder, const char *via)
{
    if (!ce_is_empty(folder))
        CE_PUSH(arena, *places,
                (ce_search_folder){.path = ce_os_absolute(arena, folder), .via = via});
}

ce_search_path ce_windows_search_path(ce_loader *loader, const ce_process *process)
{
    ce_arena *arena = loader->arena;
    const ce_module *root = process->modules.at[0];
    const char *windows = ce_os_getenv(arena, "SystemRoot");
    ce_search_path places = {0};
    if (root->path)
        add(arena, &places, ce_path_parent(arena, root->path), "the file's own folder");
    if (loader->python_program && (process->ignores_path || !root->path))
        add(arena, &places, ce_path_parent(arena, loader->python_program->path),
            "the interpreter's folder");
    for (size_t i = 0; i < loader->added.len; i++)
        CE_PUSH(arena, places, loader->added.at[i]);
    for (size_t i = 0; i < loader->dll_folders.len; i++)
        CE_PUSH(arena, places, loader->dll_folders.at[i]);
    if (windows) {
        const char *for_32_bits = ce_path(arena, windows, "SysWOW64");
        bool redirected = ce_streq(root->binary->arch, "x86") && ce_is_folder(for_32_bits);
        add(arena, &places, redirected ? for_32_bits : ce_path(arena, windows, "System32"),
            "the system folder");
    }
    if (process->ignores_path)
        return places;
    add(arena, &places, windows, "the Windows folder");
    add(arena, &places, ce_os_cwd(arena), "the current folder");
    for (size_t i = 0; i < loader->activated.len; i++)
        CE_PUSH(arena, places, loader->activated.at[i]);
    ce_strs path =
        ce_split(arena, ce_os_getenv(arena, "PATH"), (char[]){ce_os_list_separator(), '\0'});
    for (size_t i = 0; i < path.len; i++)
        add(arena, &places, ce_replace(arena, path.at[i], "\"", ""), "PATH");
    return places;
}
