/* Research code often keeps a CUDA extension in a folder such as models/ops. */
#include "base/path.h"
#include "platform/file.h"
#include "project/files/package.h"
#include "project/files/readers.h"
#include "project/files/reading.h"

enum { DEEPEST = 4, MOST_ENTRIES = 2000, MOST_IN_FOLDER = 200, MOST_SCRIPTS = 16 };

static bool is_worth_entering(const char *name)
{
    static const char *const others[] = {
        ".*",   "*env",      "test*",      "example*",     "doc",           "docs",        "build",
        "dist", "tutorial*", "benchmark*", "node_modules", "site-packages", "__pycache__", "data"};
    for (size_t i = 0; i < CE_COUNT(others); i++)
        if (ce_glob(others[i], name))
            return false;
    return true;
}

/* The nearest folders go first, so that the limits cut off only the far ones. */
static ce_strs find_scripts(ce_arena *arena, const char *root)
{
    ce_strs level = CE_STRS(arena, root), scripts = {0};
    size_t entries = 0;
    for (int depth = 0; depth <= DEEPEST; depth++) {
        ce_strs below = {0}, names;
        for (size_t i = 0; i < level.len && entries < MOST_ENTRIES; i++) {
            if (!ce_ok(ce_os_list(arena, level.at[i], &names)) || names.len > MOST_IN_FOLDER ||
                ce_strs_has(names, "pyvenv.cfg") || ce_strs_has(names, "conda-meta"))
                continue;
            if (depth && ce_strs_has(names, "setup.py") && scripts.len < MOST_SCRIPTS)
                CE_PUSH(arena, scripts, ce_path(arena, level.at[i], "setup.py"));
            for (size_t j = 0; j < names.len; j++) {
                if (!is_worth_entering(names.at[j]) || strchr(names.at[j], '.'))
                    continue;
                const char *path = ce_path(arena, level.at[i], names.at[j]);
                entries++;
                if (ce_os_lstat(path).kind == CE_FILE_FOLDER)
                    CE_PUSH(arena, below, path);
            }
        }
        level = below;
    }
    return scripts;
}

void ce_note_unnamed_extensions(ce_arena *arena, const ce_declared_options *options,
                                ce_declared *out)
{
    if (out->compiler.value || !out->winner)
        return;
    ce_strs scripts = find_scripts(arena, out->folder);
    for (size_t i = 0; i < scripts.len; i++) {
        ce_declared found = {.folder = out->folder};
        if (!ce_ok(ce_read_setup_py(arena, scripts.at[i], options, &found)) ||
            !found.itself.compiles_cuda)
            continue;
        ce_state(&out->compiler, found.compiler.value, found.compiler.origin);
        ce_strs_add(arena, &out->files, scripts.at[i]);
        if (found.itself.builds_on_torch)
            ce_require_torch(arena, out, found.itself.origin);
        ce_declared_warn(arena, out, found.compiler.origin,
                         "no file asks for this CUDA extension, so it is not installed; `cudaenv "
                         "add ./%s` builds it",
                         ce_path_below(found.itself.location, out->folder));
    }
}
