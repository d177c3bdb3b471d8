#include "features/python/targets.h"

#include "base/path.h"
#include "features/program/files.h"
#include "features/python/interpreter.h"
#include "platform/os.h"
#include "platform/presence.h"

/* What a project's folder may hold, in the order in which it is tried. */
static const char *const in_projects[] = {".venv", "venv", "requirements.txt"};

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

/* The file or environment that a typed target means, or NULL. A project's folder means what it
 * holds. */
static const char *typed_path(ce_arena *arena, const char *target)
{
    const char *path = ce_os_absolute(arena, target);
    bool bare = !strpbrk(target, "/\\") && target[0] != '.';
    if (bare ? !ce_exists(path) : !may_exist(path))
        return NULL;
    if (!ce_is_folder(path) || ce_is_python_environment(arena, path))
        return path;
    /* A folder that happens to be called torch is not what --for torch means. */
    if (bare)
        return NULL;
    for (size_t i = 0; i < CE_COUNT(in_projects); i++)
        if (may_exist(ce_path(arena, path, in_projects[i])))
            return ce_path(arena, path, in_projects[i]);
    return path;
}

/* Paths were made absolute where they were typed. Any other word may have come from a lock, and
 * must not come to mean a program that happens to lie in the current folder. */
const char *ce_target_path(ce_arena *arena, const char *target)
{
    return ce_os_is_absolute(target) ? typed_path(arena, target) : NULL;
}

static void resolve_targets(ce_arena *arena, ce_request *request,
                            const char *(*path_of)(ce_arena *arena, const char *target))
{
    ce_strs targets = {0};
    for (size_t i = 0; i < request->targets.len; i++) {
        const char *path = path_of(arena, request->targets.at[i]);
        ce_strs_add(arena, &targets, path ? path : request->targets.at[i]);
    }
    request->targets = targets;
}

void ce_request_anchor(ce_arena *arena, ce_request *request)
{
    resolve_targets(arena, request, typed_path);
    const char *python = request->python;
    if (python && (strpbrk(python, "/\\") ? may_exist(python) : ce_exists(python)))
        request->python = ce_os_absolute(arena, python);
}

void ce_request_enter_projects(ce_arena *arena, ce_request *request)
{
    resolve_targets(arena, request, ce_target_path);
}

const char *ce_request_python(ce_arena *arena, const ce_request *request)
{
    if (request->python)
        return request->python;
    for (size_t i = request->targets.len; i-- > 0;) {
        const char *path = ce_target_path(arena, request->targets.at[i]);
        if (path && (ce_is_python_environment(arena, path) || ce_is_interpreter(path)))
            return path;
    }
    return NULL;
}

bool ce_target_is_program(const char *target)
{
    return ce_os_is_absolute(target) && !ce_is_interpreter(target) && ce_is_compiled(target);
}

ce_error *ce_refuse_folder(ce_arena *arena, const char *folder)
{
    CE_TRY(ce_check_visible(ce_path(arena, folder, in_projects[0])));
    ce_strs tried = {0};
    for (size_t i = 0; i < CE_COUNT(in_projects); i++)
        CE_PUSH(arena, tried, in_projects[i]);
    return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not a Python environment, and holds no %s",
                           ce_os_native_path(arena, folder), ce_join_prose(arena, tried, "or")),
                   "give --for the project's virtual environment, a requirements file, a program "
                   "that it built, or a framework such as torch");
}
