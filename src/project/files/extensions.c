/* Research code often keeps a CUDA extension in a folder such as models/ops. */
#include "base/path.h"
#include "platform/file.h"
#include "project/files/merge.h"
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

static bool builds_cuda(const ce_declared *project)
{
    bool builds = project->itself.compiles_cuda;
    for (size_t i = 0; i < project->dependencies.len; i++)
        builds |= project->dependencies.at[i].compiles_cuda;
    return builds;
}

static bool is_listed(const ce_declared *project, const char *name)
{
    for (size_t i = 0; name && i < project->dependencies.len; i++)
        if (ce_streq(project->dependencies.at[i].requirement.name, name))
            return true;
    return false;
}

void ce_add_unnamed_extensions(ce_arena *arena, const ce_declared_options *options,
                               ce_declared *out)
{
    /* A project that names some has chosen. */
    if (!out->winner || builds_cuda(out))
        return;
    ce_strs scripts = find_scripts(arena, out->folder);
    for (size_t i = 0; i < scripts.len; i++) {
        ce_declared found = {.folder = out->folder};
        if (!ce_ok(ce_read_setup_py(arena, scripts.at[i], options, &found)) ||
            !found.itself.compiles_cuda || is_listed(out, found.itself.requirement.name))
            continue;
        ce_state(&out->compiler, found.compiler.value, found.compiler.origin);
        ce_merge_list(arena, &out->architectures, found.architectures);
        ce_strs_add(arena, &out->files, scripts.at[i]);
        if (found.itself.builds_on_torch)
            ce_require_torch(arena, out, found.itself.origin);
        found.itself.editable = false;
        found.itself.unasked = true;
        CE_PUSH(arena, out->dependencies, found.itself);
        CE_PUSH(arena, out->reasons,
                ce_format(arena, "%s makes a CUDA extension, though no other file names it",
                          ce_origin_text(arena, out->folder, found.compiler.origin)));
    }
}
