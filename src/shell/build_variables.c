#include "shell/build_variables.h"

#include "base/path.h"
#include "platform/os.h"
#include "platform/presence.h"
#include "prefix/place.h"
#include "resolve/fit.h"

typedef struct {
    ce_arena *arena;
    const ce_env *env;
    const ce_tree *tree;
    ce_variables found;
} survey;

bool ce_env_has_folder(ce_arena *arena, const ce_env *env, const ce_tree *tree, const char *folder)
{
    if (!tree || env->adopted) {
        /* One that cannot be examined now stays on the path, or another toolkit's would serve. */
        const char *path = ce_path(arena, env->prefix, folder);
        return ce_is_folder(path) || ce_is_out_of_sight(path);
    }
    for (size_t i = 0; i < tree->nodes.len; i++)
        if (ce_path_below(tree->nodes.at[i].path, folder))
            return true;
    return false;
}

static bool has(const survey *s, const char *folder)
{
    return ce_env_has_folder(s->arena, s->env, s->tree, folder);
}

/* Each folder goes in front of those before it. */
static void prepend(survey *s, const char *name, const char *folder)
{
    const char *path = ce_os_native_path(s->arena, ce_path(s->arena, s->env->prefix, folder));
    CE_PUSH(s->arena, s->found,
            (ce_variable){.name = name, .value = path, .action = CE_VARIABLE_PREPEND});
}

static void prepend_if_there(survey *s, const char *name, const char *folder)
{
    if (has(s, folder))
        prepend(s, name, folder);
}

static void add_windows_folders(survey *s, const char *headers, const char *libraries)
{
    const char *machine = ce_machine_folder(s->env->plan.platform);
    prepend_if_there(s, headers, "nvvm/include");
    prepend_if_there(s, headers, "include/cccl");
    prepend(s, headers, "include");
    prepend_if_there(s, libraries, ce_path(s->arena, "nvvm/lib", machine));
    prepend_if_there(s, libraries, ce_path(s->arena, "lib", machine));
}

/* CMake gives a program no run path into a folder that is on LIBRARY_PATH. It removes ".." as text,
 * while the linker first follows the link lib64. So a path through that link serves the linker, and
 * programs that CMake builds still run outside the environment. */
static void add_hidden_link_folders(survey *s)
{
    if (has(s, "nvvm/lib64"))
        prepend(s, "LIBRARY_PATH", "lib64/../../../nvvm/lib64");
    /* gcc puts the system's folders before these, but FOLDER/../lib before the system's. On Red Hat
     * and SUSE that is FOLDER/../lib64, which this one supplies. */
    prepend(s, "LIBRARY_PATH", "lib64/../..");
    prepend(s, "LIBRARY_PATH", "lib64/../lib");
}

/* With C_INCLUDE_PATH in place of CPATH, CMake would leave the folder out of its commands and gcc
 * would pass over nvcc's -I, so that any other toolkit's -isystem would win. */
static void add_linux_headers(survey *s, const char *headers)
{
    const char *apart[] = {"nvvm/include", ce_path(s->arena, headers, "cccl")};
    for (size_t i = 0; i < CE_COUNT(apart); i++) {
        if (has(s, apart[i])) {
            prepend(s, "CPATH", apart[i]);
            prepend(s, "CMAKE_PREFIX_PATH", apart[i]);
        }
    }
    prepend(s, "CPATH", headers);
}

static bool lib64_leads_to(const survey *s, const char *libraries)
{
    if (!s->env->adopted)
        return has(s, libraries);
    const char *real = ce_os_realpath(s->arena, ce_path(s->arena, s->env->prefix, "lib64"));
    return ce_streq(real, ce_path(s->arena, s->env->prefix, libraries));
}

static void add_linux_folders(survey *s, const char *architecture)
{
    const char *target = ce_format(s->arena, "targets/%s-linux", architecture);
    bool has_target = has(s, ce_path(s->arena, target, "include"));
    /* A conda environment's include and lib hold much else, and only `targets` is CUDA's alone. */
    bool shared = s->env->adopted && has(s, "conda-meta");
    if (!has_target && (shared || !has(s, "include")))
        return;
    const char *libraries = ce_path(s->arena, target, "lib");
    if (!has_target)
        libraries = has(s, "lib64") ? "lib64" : "lib";
    add_linux_headers(s, has_target ? ce_path(s->arena, target, "include") : "include");

    const char *stubs = ce_path(s->arena, libraries, "stubs");
    prepend_if_there(s, "LIBRARY_PATH", stubs);
    if (has_target && !shared && lib64_leads_to(s, libraries)) {
        add_hidden_link_folders(s);
    } else {
        prepend_if_there(s, "LIBRARY_PATH", "nvvm/lib64");
        prepend_if_there(s, "LIBRARY_PATH", libraries);
    }

    /* CMake tries all prefixes, the user's too, before CMAKE_LIBRARY_PATH. It looks in each prefix
     * itself and in its lib, but on Debian not in its lib64. */
    prepend_if_there(s, "CMAKE_LIBRARY_PATH", stubs);
    prepend_if_there(s, "CMAKE_PREFIX_PATH", "nvvm/lib64");
    prepend_if_there(s, "CMAKE_PREFIX_PATH", has_target ? target : libraries);
    if (!shared)
        prepend(s, "CMAKE_PREFIX_PATH", "");
}

ce_variables ce_build_variables(ce_arena *arena, const ce_env *env, const ce_tree *tree)
{
    survey s = {.arena = arena, .env = env, .tree = tree};
    const char *architecture = strchr(env->plan.platform, '-');
    if (!ce_platform_is_windows(env->plan.platform)) {
        if (architecture && !ce_streq(env->prefix, "/usr"))
            add_linux_folders(&s, architecture + 1);
    } else if (has(&s, "include")) {
        add_windows_folders(&s, "CMAKE_INCLUDE_PATH", "CMAKE_LIBRARY_PATH");
        prepend(&s, "CMAKE_PREFIX_PATH", "");
    }
    return s.found;
}

ce_variables ce_msvc_variables(ce_arena *arena, const ce_env *env)
{
    survey s = {.arena = arena, .env = env};
    if (ce_platform_is_windows(env->plan.platform) && has(&s, "include"))
        add_windows_folders(&s, "INCLUDE", "LIB");
    return s.found;
}

ce_strs ce_rival_header_folders(ce_arena *arena, const ce_env *env, const char *cpath)
{
    ce_strs folders = ce_split(arena, cpath, ":"), rivals = {0};
    for (size_t i = 0; i < folders.len; i++) {
        const char *folder = folders.at[i];
        if (!ce_path_below(folder, env->prefix) &&
            ce_is_file(ce_path(arena, folder, "cuda_runtime.h")))
            ce_strs_add(arena, &rivals, folder);
    }
    return rivals;
}

void ce_demote_rival_headers(ce_arena *arena, const ce_env *env, const char *cpath,
                             ce_variables *merged)
{
    ce_variable *ours = NULL;
    for (size_t i = 0; i < merged->len; i++)
        if (ce_streq(merged->at[i].name, "CPATH"))
            ours = &merged->at[i];
    ce_strs rivals = ce_rival_header_folders(arena, env, ours ? cpath : NULL);
    if (!ours || !rivals.len)
        return;
    ce_strs folders = ce_split_all(arena, cpath, ':'), kept = CE_STRS(arena, ours->value);
    for (size_t i = 0; i < folders.len; i++)
        if (!ce_strs_has(rivals, folders.at[i]))
            CE_PUSH(arena, kept, folders.at[i]);
    ours->value = ce_join(arena, kept, ":");
    ours->action = CE_VARIABLE_SET;
    static const char *const later[] = {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
    for (size_t i = 0; i < CE_COUNT(later); i++)
        CE_PUSH(arena, *merged,
                (ce_variable){.name = later[i],
                              .value = ce_join(arena, rivals, ":"),
                              .action = CE_VARIABLE_PREPEND});
}
