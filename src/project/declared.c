#include "project/declared.h"

#include "base/path.h"
#include "platform/file.h"
#include "project/files/candidates.h"
#include "project/files/package.h"
#include "project/files/reading.h"

bool ce_is_project_folder(ce_arena *arena, const char *folder)
{
    ce_candidates found;
    return ce_ok(ce_candidates_find(arena, folder, NULL, &found)) && found.len;
}

/* The root of requirements/gpu.txt or docker/gpu/Dockerfile is above that subfolder. */
static const char *root_of(ce_arena *arena, const char *file, const ce_project_kind *kind)
{
    const char *folder = ce_path_parent(arena, file), *above = ce_path_parent(arena, folder);
    bool is_root = kind->role == CE_ROLE_LOCK || kind->role == CE_ROLE_PACKAGE ||
                   kind->role == CE_ROLE_BUILD || ce_is_package_folder(arena, folder) ||
                   ce_exists(ce_path(arena, folder, ".git"));
    if (!is_root && ce_is_files_folder(ce_path_name(folder)))
        return above;
    if (!is_root && kind->role == CE_ROLE_IMAGE && ce_glob("docker*", ce_path_name(above)))
        return ce_path_parent(arena, above);
    return folder;
}

static ce_error *read_named(ce_arena *arena, const char *file, const ce_declared_options *options,
                            ce_declared *out)
{
    const ce_project_kind *kind = ce_project_kind_of(arena, file);
    const char *name = ce_path_name(file);
    if (!kind && (ce_glob("*.toml", name) || ce_glob("*.lock", name) || ce_glob("*.py", name) ||
                  ce_glob("*.cfg", name) || ce_glob("*.json", name) || ce_glob("*.md", name)))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not a kind of file that cudaenv reads",
                               ce_os_native_path(arena, file)),
                       "it reads %s, and the output of `pip freeze`", ce_candidates_prose(arena));
    kind = kind ? kind : ce_project_kind_of(arena, "requirements.txt");
    *out = (ce_declared){.folder = root_of(arena, file, kind)};
    if (kind->role == CE_ROLE_PACKAGE)
        CE_TRY(ce_read_package(arena, out->folder, file, options, out));
    else
        CE_TRY(kind->read(arena, file, options, out));
    if (!out->winner && kind->role != CE_ROLE_BUILD)
        out->winner = file;
    return ce_read_local_packages(arena, options, kind->role == CE_ROLE_PACKAGE, out);
}

ce_error *ce_declared_read(ce_arena *arena, const char *path, const ce_declared_options *options,
                           ce_declared *out)
{
    const char *whole = ce_os_absolute(arena, path);
    if (!ce_is_folder(whole))
        return read_named(arena, whole, options, out);
    CE_TRY(ce_read_folder(arena, whole, options, out));
    CE_TRY(ce_read_local_packages(arena, options, true, out));
    ce_add_unnamed_extensions(arena, options, out);
    return NULL;
}
