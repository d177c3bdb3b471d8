#include "features/python/targets.h"

#include "base/path.h"
#include "features/program/files.h"
#include "features/python/interpreter.h"
#include "platform/os.h"
#include "platform/presence.h"

bool ce_is_interpreter(const char *path)
{
    const char *name = ce_path_name(path);
    if (!ce_starts_with_case(name, "python") || !ce_is_file(path))
        return false;
    const char *rest = name + strlen("python");
    return !rest[strspn(rest, "0123456789.t")] || ce_ends_with_case(rest, ".exe");
}

static bool may_exist(const char *path)
{
    return ce_exists(path) || ce_is_out_of_sight(path);
}

const char *ce_project_target(ce_arena *arena, const char *folder)
{
    return ce_format(arena, "%s/.", folder);
}

bool ce_target_is_project_files(const char *target)
{
    return ce_os_is_absolute(target) && ce_ends_with(target, "/.");
}

bool ce_target_is_folder(ce_arena *arena, const char *target)
{
    return ce_os_is_absolute(target) && !ce_target_is_project_files(target) &&
           ce_is_folder(target) && !ce_is_python_environment(arena, target);
}

const char *ce_folder_environment(ce_arena *arena, const char *folder)
{
    static const char *const names[] = {".venv", "venv"};
    for (size_t i = 0; i < CE_COUNT(names); i++)
        if (may_exist(ce_path(arena, folder, names[i])))
            return ce_path(arena, folder, names[i]);
    return NULL;
}

/* The file or folder that a typed target means, or NULL. */
static const char *typed_path(ce_arena *arena, const char *target)
{
    const char *path = ce_target_is_project_files(target) ? target : ce_os_absolute(arena, target);
    bool bare = !strpbrk(target, "/\\") && target[0] != '.';
    if (bare ? !ce_exists(path) : !may_exist(path))
        return NULL;
    /* A folder that happens to be called torch is not what --for torch means. */
    return bare && ce_target_is_folder(arena, path) ? NULL : path;
}

/* Paths were made absolute where they were typed. Any other word may have come from a lock, and
 * must not come to mean a program that happens to lie in the current folder. */
const char *ce_target_path(ce_arena *arena, const char *target)
{
    return ce_os_is_absolute(target) ? typed_path(arena, target) : NULL;
}

void ce_request_anchor(ce_arena *arena, ce_request *request)
{
    ce_strs targets = {0};
    for (size_t i = 0; i < request->targets.len; i++) {
        const char *path = typed_path(arena, request->targets.at[i]);
        ce_strs_add(arena, &targets, path ? path : request->targets.at[i]);
    }
    request->targets = targets;
    const char *python = request->python;
    if (python && (strpbrk(python, "/\\") ? may_exist(python) : ce_exists(python)))
        request->python = ce_os_absolute(arena, python);
}

const char *ce_request_python(ce_arena *arena, const ce_request *request)
{
    if (request->python)
        return request->python;
    for (size_t i = request->targets.len; i-- > 0;) {
        const char *path = ce_target_path(arena, request->targets.at[i]);
        if (path && ce_target_is_folder(arena, path))
            path = ce_folder_environment(arena, path);
        if (path && (ce_is_python_environment(arena, path) || ce_is_interpreter(path)))
            return path;
    }
    return NULL;
}

bool ce_target_is_program(const char *target)
{
    return ce_os_is_absolute(target) && !ce_is_interpreter(target) && ce_is_compiled(target);
}
