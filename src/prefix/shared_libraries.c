#include "prefix/shared_libraries.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "prefix/place.h"

ce_strs ce_env_library_folders(ce_arena *arena, const ce_env *env)
{
    if (!env->adopted)
        return CE_STRS(arena, ce_path(arena, env->prefix, "lib64"),
                       ce_path(arena, env->prefix, "bin", ce_machine_folder(env->plan.platform)),
                       ce_path(arena, env->prefix, "bin"));
    ce_strs folders = {0};
    for (size_t i = 0; i < env->library_folders.len; i++)
        CE_PUSH(arena, folders, env->library_folders.at[i]);
    return folders;
}

/* What follows the stem in a library's name, or NULL. */
static const char *version_of(ce_arena *arena, const char *name, const char *stem)
{
    const char *elf = ce_format(arena, "lib%s.so.", stem), *dll = ce_format(arena, "%s64_", stem);
    if (ce_starts_with(name, elf))
        return name + strlen(elf);
    bool is_dll =
        ce_starts_with_case(name, dll) && ce_ends_with_case(name, ".dll") && !strstr(name, ".alt.");
    return is_dll ? name + strlen(dll) : NULL;
}

const char *ce_shared_library_find(ce_arena *arena, ce_strs folders, const char *stem)
{
    const char *best = NULL, *best_version = NULL;
    for (size_t i = 0; !best && i < folders.len; i++) {
        ce_strs names = {0};
        ce_error_free(ce_os_list(arena, folders.at[i], &names));
        for (size_t j = 0; j < names.len; j++) {
            const char *version = version_of(arena, names.at[j], stem);
            const char *path = version ? ce_path(arena, folders.at[i], names.at[j]) : NULL;
            if (path && ce_is_file(path) &&
                (!best || ce_version_compare(version, best_version) > 0)) {
                best = path;
                best_version = version;
            }
        }
    }
    return best;
}
