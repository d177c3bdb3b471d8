#include "doctor/mixing/mixing.h"

#include "base/path.h"
#include "base/version.h"
#include "binfmt/static_runtime.h"
#include "doctor/mixing/cmake_folder.h"
#include "doctor/mixing/judge.h"
#include "machine/driver_api.h"
#include "platform/os.h"

static bool is_found_by_own_path(const ce_process *process, const ce_module *m)
{
    const char *own = process->modules.at[0]->path;
    size_t length = (size_t)(ce_path_name(own) - own);
    return ce_streq(m->via, "RUNPATH") || ce_streq(m->via, "RPATH") ||
           (process->windows && strncmp(m->path, own, length) == 0);
}

/* A library that keeps its runtime to itself goes with any toolkit. */
static bool shares_its_runtime(ce_arena *arena, const ce_process *process, const ce_module *m)
{
    for (size_t i = 0; m->parent && i < m->binary->needed.len; i++) {
        const ce_module *needed = ce_process_module(process, arena, m->binary->needed.at[i].name);
        if (needed && needed->nvidia && needed->library.component)
            return true;
    }
    return !m->parent;
}

static void add_static_runtime(ce_arena *arena, const ce_process *process, const ce_module *m,
                               ce_cuda_files *files)
{
    if (ce_is_in_wheel(m->path) || !shares_its_runtime(arena, process, m))
        return;
    int version = ce_static_runtime_version(m->binary);
    if (version)
        ce_cuda_files_add(arena, files,
                          (ce_cuda_file){.title = "the static runtime",
                                         .part = "cudart:dev",
                                         .release = ce_cuda_number_text(arena, version)});
}

/* A missing library has its own finding, whose fix also changes where the others come from. */
static bool loads_whole(const ce_process *process)
{
    for (size_t i = 1; i < process->modules.len; i++) {
        const ce_module *m = process->modules.at[i];
        if (m->nvidia && m->library.component && m->state == CE_MODULE_MISSING)
            return false;
    }
    return true;
}

static ce_cuda_files files_of(ce_origins *origins, const ce_process *process)
{
    ce_arena *arena = origins->d->arena;
    ce_cuda_files files = {0};
    if (process->modules.at[0]->nvidia || !loads_whole(process))
        return files;
    for (size_t i = 0; i < process->modules.len; i++) {
        const ce_module *m = process->modules.at[i];
        ce_cuda_file file;
        if (m->state != CE_MODULE_LOADED || !m->binary)
            continue;
        if (!m->nvidia) {
            add_static_runtime(arena, process, m, &files);
        } else if (!m->parent->nvidia && ce_cuda_library(origins, m->path, &file)) {
            file.at_run_time = true;
            file.bundled = !file.release && is_found_by_own_path(process, m);
            ce_cuda_files_add(arena, &files, file);
        }
    }
    return files;
}

static const ce_env *env_of_any(ce_cuda_files files)
{
    for (size_t i = 0; i < files.len; i++)
        if (files.at[i].env)
            return files.at[i].env;
    return NULL;
}

static const ce_env *env_of_run_path(ce_origins *origins, const ce_binary *binary)
{
    ce_strs folders =
        ce_split(origins->d->arena, binary->runpath ? binary->runpath : binary->rpath, ":");
    for (size_t i = 0; i < folders.len; i++) {
        const ce_env *env =
            ce_os_is_absolute(folders.at[i]) ? ce_origin_env(origins, folders.at[i]) : NULL;
        if (env)
            return env;
    }
    return NULL;
}

/* nvcc leaves no path in a program, so only the release of its runtime points to an environment. */
static const ce_env *env_of_static_runtime(const ce_diagnosis *d, ce_cuda_files files)
{
    const ce_env *found = NULL;
    if (!files.len || files.at[0].path)
        return NULL;
    if (d->meant && ce_version_in(d->meant->plan.toolkit, files.at[0].release))
        return d->meant;
    for (size_t i = 0; i < d->envs.len; i++) {
        if (!ce_version_in(d->envs.at[i].plan.toolkit, files.at[0].release))
            continue;
        if (found)
            return NULL;
        found = &d->envs.at[i];
    }
    return found;
}

static void check_program(ce_origins *origins, const ce_process *process, ce_cuda_files files)
{
    ce_diagnosis *d = origins->d;
    const ce_module *root = process->modules.at[0];
    ce_cuda_user user = {.name = root->name, .files = files, .env = env_of_any(files)};
    if (!user.env)
        user.env = env_of_run_path(origins, root->binary);
    if (!user.env && !ce_is_in_wheel(root->path))
        user.env = d->active;
    if (!user.env && ce_cuda_files_clash(files))
        user.env = env_of_static_runtime(d, files);
    ce_judge_mixing(d, &user);
}

/* A plain -lcublas leaves no path in CMake's files, so only the program shows where it led. */
static void add_linked_libraries(ce_arena *arena, ce_cuda_user *build, ce_cuda_files loaded)
{
    for (size_t i = 0; build->env && i < loaded.len; i++) {
        const ce_cuda_file *file = &loaded.at[i];
        bool known = !file->path || file->bundled || ce_plan_has(&build->env->plan, file->part);
        for (size_t k = 0; k < build->files.len; k++)
            known |= ce_streq(build->files.at[k].part, file->part);
        if (!known)
            CE_PUSH(arena, build->files, *file);
    }
}

ce_error *ce_check_mixing(ce_diagnosis *d, const char *build, const ce_process *processes,
                          size_t count, bool build_only)
{
    ce_origins origins = ce_origins_start(d);
    ce_cuda_files *loaded = ce_alloc(d->arena, (count + 1) * sizeof *loaded);
    for (size_t i = 0; i < count; i++)
        loaded[i] = files_of(&origins, &processes[i]);
    if (build) {
        ce_cuda_user user = {
            .name = ce_format(d->arena, "the build in %s", ce_shown_path(d->arena, build)),
            .is_build = true};
        CE_TRY(ce_cmake_folder_files(&origins, build, &user.files));
        user.env = env_of_any(user.files);
        if (!user.env)
            user.env = d->active;
        for (size_t i = 0; i < count; i++)
            add_linked_libraries(d->arena, &user, loaded[i]);
        if (ce_judge_mixing(d, &user) || build_only)
            return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (loaded[i].len)
            check_program(&origins, &processes[i], loaded[i]);
    return NULL;
}
