#include "doctor/mixing/cuda_file.h"

#include "base/path.h"
#include "base/version.h"
#include "doctor/build_parts.h"
#include "platform/os.h"
#include "prefix/survey.h"

/* The folders between a toolkit's root and its files. */
static const char *const inner_folders[] = {
    "bin",     "include",     "lib",   "lib64",   "nvvm",
    "extras",  "cupti",       "stubs", "targets", "x64",
    "*-linux", "*-linux-gnu", "arm64", "x86_64",  "nvidia-cuda-toolkit"};

ce_origins ce_origins_start(ce_diagnosis *d)
{
    ce_origins origins = {.d = d, .folders = {.arena = d->arena}};
    for (size_t i = 0; i < d->envs.len; i++) {
        const char *real = ce_os_realpath(d->arena, d->envs.at[i].prefix);
        CE_PUSH(d->arena, origins.prefixes, real ? real : d->envs.at[i].prefix);
    }
    return origins;
}

bool ce_is_in_wheel(const char *path)
{
    return ce_glob("*-packages/*", path) || ce_glob("*.whl/*", path);
}

static bool is_inner_folder(const char *path)
{
    for (size_t i = 0; i < CE_COUNT(inner_folders); i++)
        if (ce_glob(inner_folders[i], ce_path_name(path)))
            return true;
    return false;
}

/* Where the last folder named `include` ends in the path, or NULL. */
static const char *after_include(const char *path)
{
    const char *last = NULL;
    for (const char *at = path; (at = strstr(at, "/include/")) != NULL; at++)
        last = at + strlen("/include/");
    return last;
}

/* Where the root would be if the file or folder lay in a toolkit. */
static const char *root_above(ce_arena *arena, const char *real)
{
    const char *below = after_include(real);
    const char *root = real;
    if (below)
        root = ce_strndup(arena, real, (size_t)(below - real) - 1);
    else if (!ce_is_folder(real))
        root = ce_path_parent(arena, real);
    while (is_inner_folder(root))
        root = ce_path_parent(arena, root);
    return root;
}

static const ce_env *env_holding(const ce_origins *origins, const char *real)
{
    for (size_t i = 0; real && i < origins->prefixes.len; i++) {
        const ce_env *env = &origins->d->envs.at[i];
        const char *prefix = origins->prefixes.at[i];
        /* An adopted /usr does not hold /usr/local/cuda. */
        if (env->adopted ? ce_streq(root_above(origins->d->arena, real), prefix)
                         : ce_path_below(real, prefix) != NULL)
            return env;
    }
    return NULL;
}

const ce_env *ce_origin_env(ce_origins *origins, const char *path)
{
    ce_arena *arena = origins->d->arena;
    const ce_env *env = env_holding(origins, ce_os_realpath(arena, path));
    /* An environment's own file may be a link into a site's store. */
    return env ? env : env_holding(origins, ce_os_realpath(arena, ce_path_parent(arena, path)));
}

static const char *release_at(ce_origins *origins, const char *root)
{
    ce_arena *arena = origins->d->arena;
    size_t index = 0;
    if (ce_map_get(&origins->folders, root, &index))
        return origins->releases.at[index];
    ce_survey survey;
    const char *release = ce_ok(ce_survey_toolkit(origins->d->ctx, root, &survey))
                              ? ce_version_head(arena, survey.version, 2)
                              : NULL;
    ce_map_put(&origins->folders, root, origins->releases.len);
    CE_PUSH(arena, origins->releases, release);
    return release;
}

/* A system's or conda's folders may hold a cuDNN for one CUDA beside the toolkit of another. */
static bool holds_much_else(ce_arena *arena, const char *root)
{
    return ce_ends_with(root, "/usr") || ce_ends_with(root, "/usr/local") ||
           ce_is_folder(ce_path(arena, root, "conda-meta"));
}

static bool name_allows(const ce_cuda_file *file, const char *release)
{
    for (size_t i = 0; i < file->toolkits.len; i++)
        if (ce_version_part(file->toolkits.at[i], 0) == ce_version_part(release, 0))
            return true;
    return !file->toolkits.len;
}

static bool locate(ce_origins *origins, ce_cuda_file *file)
{
    ce_arena *arena = origins->d->arena;
    const char *real = ce_os_realpath(arena, file->path), *release = NULL;
    if (!real || ce_is_in_wheel(file->path))
        return false;
    bool addon = file->part && ce_part_is_addon(origins->d, file->part);
    const char *root = root_above(arena, real);
    file->env = ce_origin_env(origins, file->path);
    if (file->env)
        release = ce_version_head(arena, file->env->plan.toolkit, 2);
    else if ((file->part && !addon) || !holds_much_else(arena, root))
        release = release_at(origins, root);
    if (release && name_allows(file, release))
        file->release = release;
    /* Without either, it is some project's own file that has one of the toolkit's names. */
    return addon || file->release || file->toolkits.len;
}

static bool describe_shared(const ce_diagnosis *d, const char *path, ce_cuda_file *out)
{
    ce_library_name name, full;
    if (!ce_library_identify(d->arena, &d->names, path, &name) || !name.component)
        return false;
    const char *real = name.suffix ? NULL : ce_os_realpath(d->arena, path);
    if (real && ce_library_identify(d->arena, &d->names, real, &full) && full.component)
        name = full;
    const char *kind = ce_streq(name.component, "nvcc") ? "jit" : "lib";
    out->part = ce_format(d->arena, "%s:%s", name.component, kind);
    out->title = ce_streq(kind, "jit") ? name.title : ce_part_title(d, out->part);
    out->toolkits = name.toolkits;
    return true;
}

bool ce_cuda_library(ce_origins *origins, const char *path, ce_cuda_file *out)
{
    const ce_diagnosis *d = origins->d;
    const char *name = ce_path_name(path);
    *out = (ce_cuda_file){.path = path, .title = name};
    if (describe_shared(d, path, out))
        return locate(origins, out);
    /* Any toolkit's stub or import library leads to the same driver. */
    bool for_driver = ce_streq_case(name, "cuda.lib") || ce_streq_case(name, "nvml.lib");
    if (!for_driver && (ce_ends_with(name, ".a") || ce_ends_with_case(name, ".lib")))
        out->part = ce_part_of_library(d, name);
    return out->part && locate(origins, out);
}

bool ce_cuda_header(ce_origins *origins, const char *path, ce_cuda_file *out)
{
    const ce_diagnosis *d = origins->d;
    const char *name = after_include(path);
    if (!name)
        return false;
    if (ce_starts_with(name, "cccl/") || ce_glob("*-linux-gnu/*", name))
        name = strchr(name, '/') + 1;
    const ce_header *header = ce_header_find(d->headers, name);
    if (!header)
        return false;
    *out = (ce_cuda_file){
        .path = path, .title = name, .part = ce_format(d->arena, "%s:dev", header->component)};
    return locate(origins, out);
}

bool ce_cuda_compiler(ce_origins *origins, const char *path, ce_cuda_file *out)
{
    *out = (ce_cuda_file){.path = path, .title = "nvcc", .part = "nvcc:bin"};
    const char *name = ce_path_name(path);
    return (ce_streq(name, "nvcc") || ce_streq_case(name, "nvcc.exe")) && locate(origins, out);
}

bool ce_cuda_header_folder(ce_origins *origins, const char *path, ce_cuda_file *out)
{
    *out = (ce_cuda_file){.path = path, .title = "a folder of headers"};
    return ce_streq(ce_path_name(path), "include") && locate(origins, out);
}

void ce_cuda_files_add(ce_arena *arena, ce_cuda_files *files, ce_cuda_file file)
{
    for (size_t i = 0; i < files->len; i++) {
        ce_cuda_file *known = &files->at[i];
        if (!ce_streq(known->part, file.part) || known->env != file.env ||
            !ce_streq(known->release, file.release) ||
            !ce_streq(ce_toolkits_text(arena, known->toolkits),
                      ce_toolkits_text(arena, file.toolkits)))
            continue;
        /* A component's main file has the shortest name, as cuBLAS has beside cuBLASLt. */
        if (known->path && file.path &&
            strlen(ce_path_name(file.path)) < strlen(ce_path_name(known->path)))
            *known = file;
        return;
    }
    CE_PUSH(arena, *files, file);
}
