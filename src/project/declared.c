#include "project/declared.h"

#include "base/path.h"
#include "platform/file.h"
#include "project/files/kinds.h"

static const char *first_known(ce_arena *arena, const char *folder)
{
    ce_strs names;
    if (!ce_ok(ce_os_list(arena, folder, &names)))
        return NULL;
    const char *best = NULL;
    for (size_t i = 0; i < names.len; i++) {
        const ce_project_kind *kind = ce_project_kind_of(arena, names.at[i]);
        const ce_project_kind *held = best ? ce_project_kind_of(arena, best) : NULL;
        if (kind && (!held || kind < held || (kind == held && strlen(names.at[i]) < strlen(best))))
            best = names.at[i];
    }
    return best ? ce_path(arena, folder, best) : NULL;
}

bool ce_is_project_folder(ce_arena *arena, const char *folder)
{
    return first_known(arena, folder) != NULL;
}

ce_error *ce_declared_read(ce_arena *arena, const char *path, const ce_declared_options *options,
                           ce_declared *out)
{
    const char *whole = ce_os_absolute(arena, path);
    const char *file = ce_is_folder(whole) ? first_known(arena, whole) : whole;
    if (!file)
        return ce_hint(ce_fail(CE_NOT_FOUND, "%s has no file that says what the project needs",
                               ce_os_native_path(arena, whole)),
                       "cudaenv looked for requirements*.txt");
    *out = (ce_declared){.folder = ce_path_parent(arena, file), .winner = file};
    const ce_project_kind *kind = ce_project_kind_of(arena, file);
    return (kind ? kind->read : ce_read_requirements)(arena, file, options, out);
}
