#include "setup/interpreters.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"

const char *ce_own_python_folder(ce_ctx *ctx, const char *series)
{
    return ce_path(ctx->arena, ce_home_path(ctx, "pythons"), series);
}

static const char whole_mark[] = ".cudaenv-whole";

bool ce_own_python_is_whole(ce_arena *arena, const char *folder)
{
    return ce_is_file(ce_path(arena, folder, whole_mark));
}

ce_error *ce_own_python_mark_whole(ce_arena *arena, const char *folder)
{
    return ce_write_file(ce_path(arena, folder, whole_mark), "", 0);
}

const char *ce_python_program_in(ce_arena *arena, const char *root)
{
    return ce_path(arena, root, ce_os_is_windows() ? "python.exe" : "bin/python3");
}

ce_interpreter ce_interpreter_of(ce_arena *arena, const ce_python *python)
{
    ce_interpreter found = {.program = python->program,
                            .series = ce_version_head(arena, python->version, 2)};
    const char *real = ce_os_realpath(arena, python->program);
    const char *root = ce_path_parent(arena, real ? real : python->program);
    if (ce_os_is_windows()) {
        /* A virtual environment's python.exe is no link, and every Python there has both. */
        found.has_headers = found.has_ensurepip = true;
        return found;
    }
    /* Another project's virtual environment only leads to it. */
    if (python->root && !python->conda && real)
        found.program = real;
    root = ce_path_parent(arena, root);
    const char *name = ce_format(arena, "python%s", found.series);
    found.has_headers =
        ce_is_file(ce_path(arena, root, "include", name, "Python.h")) ||
        ce_is_file(ce_path(arena, root, "include", ce_format(arena, "%sm", name), "Python.h"));
    found.has_ensurepip = ce_is_file(ce_path(arena, root, "lib", name, "ensurepip/__main__.py")) ||
                          ce_is_file(ce_path(arena, root, "lib64", name, "ensurepip/__main__.py"));
    return found;
}

static void consider(ce_ctx *ctx, const char *program, ce_interpreters *all)
{
    ce_python python;
    if (!program || !ce_is_file(program) ||
        !ce_ok(ce_python_open(ctx, program, CE_PYTHON_FILES_ONLY, &python)))
        return;
    /* Few frameworks have builds for a free-threaded Python. */
    if (python.program && python.tag && !ce_ends_with(python.tag, "t"))
        CE_PUSH(ctx->arena, *all, ce_interpreter_of(ctx->arena, &python));
}

static void consider_below(ce_ctx *ctx, const char *folder, const char *pattern,
                           ce_interpreters *all)
{
    ce_arena *arena = ctx->arena;
    ce_strs names = ce_list_matching(arena, folder, pattern);
    for (size_t i = names.len; i-- > 0;)
        consider(ctx, ce_python_program_in(arena, ce_path(arena, folder, names.at[i])), all);
}

static const char *folder_from(ce_arena *arena, const char *variable, ce_known_folder known,
                               const char *below)
{
    const char *named = variable ? ce_os_getenv(arena, variable) : NULL;
    if (!ce_is_empty(named))
        return ce_os_absolute(arena, named);
    const char *parent = ce_os_folder(arena, known);
    return parent ? ce_path(arena, parent, below) : "";
}

static void consider_path(ce_ctx *ctx, ce_interpreters *all)
{
    ce_arena *arena = ctx->arena;
    const char separator[] = {ce_os_list_separator(), '\0'};
    ce_strs folders = ce_split(arena, ce_os_getenv(arena, "PATH"), separator);
    ce_strs patterns = ce_os_is_windows() ? CE_STRS(arena, "python.exe")
                                          : CE_STRS(arena, "python3.?", "python3.??");
    for (size_t i = 0; i < folders.len; i++) {
        if (!ce_os_is_absolute(folders.at[i]))
            continue;
        const char *folder = ce_os_absolute(arena, folders.at[i]);
        ce_strs names = ce_list_matching(arena, folder, "python*");
        for (size_t j = 0; j < names.len; j++)
            if (ce_matches_any(patterns, names.at[j]))
                consider(ctx, ce_path(arena, folder, names.at[j]), all);
    }
}

ce_interpreters ce_interpreters_find(ce_ctx *ctx)
{
    ce_arena *arena = ctx->arena;
    bool windows = ce_os_is_windows();
    ce_interpreters all = {0};
    const char *usual = ce_os_which(arena, windows ? "python" : "python3", NULL);
    ce_python python;
    /* It may be a launcher, such as pyenv's, which only starting it sees through. */
    consider(ctx, usual, &all);
    if (!all.len && usual && !windows &&
        ce_ok(ce_python_open(ctx, usual, CE_PYTHON_MAY_RUN, &python)))
        consider(ctx, python.program, &all);
    const char *pyenv =
        folder_from(arena, "PYENV_ROOT", CE_FOLDER_USER, windows ? ".pyenv/pyenv-win" : ".pyenv");
    consider_path(ctx, &all);
    consider_below(ctx, ce_path(arena, pyenv, "versions"), "3.*", &all);
    consider_below(ctx,
                   folder_from(arena, "UV_PYTHON_INSTALL_DIR",
                               windows ? CE_FOLDER_CONFIG : CE_FOLDER_DATA, "uv/python"),
                   "cpython-3.*", &all);
    if (windows)
        consider_below(ctx, folder_from(arena, NULL, CE_FOLDER_DATA, "Programs/Python"), "Python3*",
                       &all);
    if (windows && ce_os_getenv(arena, "ProgramFiles"))
        consider_below(ctx, ce_os_absolute(arena, ce_os_getenv(arena, "ProgramFiles")), "Python3*",
                       &all);
    ce_strs own = ce_list_matching(arena, ce_own_python_folder(ctx, ""), "3.*");
    for (size_t i = 0; i < own.len; i++) {
        const char *folder = ce_own_python_folder(ctx, own.at[i]);
        if (ce_own_python_is_whole(arena, folder))
            consider(ctx, ce_python_program_in(arena, folder), &all);
    }
    return all;
}
