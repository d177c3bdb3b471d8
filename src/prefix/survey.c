#include "prefix/survey.h"

#include "base/json.h"
#include "base/path.h"
#include "base/version.h"
#include "machine/driver_api.h"
#include "machine/readings.h"
#include "platform/os.h"
#include "prefix/place.h"
#include "prefix/shared_libraries.h"

enum { LARGEST_HEADER = 8 * 1024 * 1024 };

#define DEBIAN_MARK "lib/nvidia-cuda-toolkit"

static const char *text_of(ce_arena *arena, const char *folder, const char *name)
{
    char *text = NULL;
    const char *path = ce_path(arena, folder, name);
    return ce_is_file(path) && ce_ok(ce_read_text(arena, path, LARGEST_HEADER, &text)) ? text : "";
}

/* The paths in a folder whose names match. */
static ce_strs matching(ce_arena *arena, const char *folder, const char *pattern)
{
    ce_strs names = {0}, paths = {0};
    ce_error_free(ce_os_list(arena, folder, &names));
    for (size_t i = 0; i < names.len; i++)
        if (ce_glob(pattern, names.at[i]))
            CE_PUSH(arena, paths, ce_path(arena, folder, names.at[i]));
    return paths;
}

/* The number that a header gives a macro, or -1. */
static int defined_number(ce_arena *arena, const char *header, const char *macro)
{
    const char *start = ce_format(arena, "#define %s", macro);
    for (const char *at = strstr(header, start); at; at = strstr(at + 1, start)) {
        const char *value = at + strlen(start);
        size_t gap = strspn(value, " \t");
        if (gap && ce_is_digit(value[gap]))
            return ce_version_part(value + gap, 0);
    }
    return -1;
}

static const char *stated_version(ce_arena *arena, const char *prefix)
{
    json_t *json = NULL;
    if (ce_ok(ce_json_parse(arena, text_of(arena, prefix, "version.json"), &json)))
        return ce_json_get(json_object_get(json, "cuda"), "version");
    /* "CUDA Version 10.2.89", whose last part numbers the build and not the release */
    ce_strs words = ce_split(arena, text_of(arena, prefix, "version.txt"), " \n");
    return words.len > 2 ? ce_version_head(arena, words.at[2], 2) : NULL;
}

static const char *toolkit_version(ce_arena *arena, const char *prefix)
{
    const char *version = stated_version(arena, prefix);
    if (ce_version_valid(version) && ce_version_parts(version) > 1)
        /* Some releases have a date for the third part. */
        return ce_version_head(arena, version, ce_version_part(version, 2) < 100 ? 3 : 2);
    ce_strs folders = CE_STRS(arena, ce_path(arena, prefix, "include"));
    ce_strs targets = matching(arena, ce_path(arena, prefix, "targets"), "*");
    for (size_t i = 0; i < targets.len; i++)
        CE_PUSH(arena, folders, ce_path(arena, targets.at[i], "include"));
    for (size_t i = 0; i < folders.len; i++) {
        int number = defined_number(arena, text_of(arena, folders.at[i], "cuda.h"), "CUDA_VERSION");
        if (number > 0)
            return ce_cuda_number_text(arena, number);
    }
    return NULL;
}

static void add_folder(ce_arena *arena, ce_strs *folders, const char *path)
{
    if (ce_is_folder(path))
        ce_strs_add(arena, folders, path);
}

static ce_strs library_folders(ce_arena *arena, const char *prefix)
{
    ce_strs folders = {0}, targets = matching(arena, ce_path(arena, prefix, "targets"), "*-linux");
    ce_strs multiarch = matching(arena, ce_path(arena, prefix, "lib"), "*64*-linux-gnu");
    add_folder(arena, &folders, ce_path(arena, prefix, "lib64"));
    for (size_t i = 0; i < targets.len; i++)
        add_folder(arena, &folders, ce_path(arena, targets.at[i], "lib"));
    for (size_t i = 0; i < multiarch.len; i++)
        add_folder(arena, &folders, multiarch.at[i]);
    add_folder(arena, &folders, ce_path(arena, prefix, "lib"));
    add_folder(arena, &folders, ce_path(arena, prefix, "bin", ce_machine_folder(ce_os_platform())));
    add_folder(arena, &folders, ce_path(arena, prefix, "bin"));
    return folders;
}

static const char *cudnn_version(ce_arena *arena, const char *root, const char *library)
{
    static const char *const headers[] = {"include/cudnn_version.h", "include/cudnn.h"};
    const char *name = ce_path_name(library);
    const char *named = ce_version_head(
        arena, strstr(name, ".so.") ? strstr(name, ".so.") + 4 : strrchr(name, '_') + 1, 3);
    for (size_t i = 0; i < CE_COUNT(headers); i++) {
        const char *text = text_of(arena, root, headers[i]);
        int major = defined_number(arena, text, "CUDNN_MAJOR");
        if (major > 0 && major == ce_version_part(named, 0))
            return ce_format(arena, "%d.%d.%d", major,
                             CE_MAX(defined_number(arena, text, "CUDNN_MINOR"), 0),
                             CE_MAX(defined_number(arena, text, "CUDNN_PATCHLEVEL"), 0));
    }
    return ce_version_valid(named) ? named : NULL;
}

/* Archives are named like cudnn-linux-x86_64-8.9.7.29_cuda12-archive. */
static bool is_for_another_cuda(const char *root, int major)
{
    const char *tag = strstr(ce_path_name(root), "cuda");
    return tag && ce_is_digit(tag[4]) && ce_version_part(tag + 4, 0) != major;
}

/* Windows' installer keeps a build for each CUDA in bin\12.6 or bin\13.0\x64. */
static ce_strs cudnn_folders(ce_arena *arena, const char *root, int major)
{
    ce_strs folders = library_folders(arena, root);
    ce_strs builds = matching(arena, ce_path(arena, root, "bin"), ce_format(arena, "%d.*", major));
    for (size_t i = 0; i < builds.len; i++) {
        add_folder(arena, &folders, builds.at[i]);
        add_folder(arena, &folders,
                   ce_path(arena, builds.at[i], ce_machine_folder(ce_os_platform())));
    }
    return folders;
}

static const char *program_files(ce_arena *arena)
{
    const char *folder = ce_os_getenv(arena, "ProgramFiles");
    return ce_os_is_windows() && !ce_is_empty(folder) ? ce_os_absolute(arena, folder) : NULL;
}

static void find_cudnn(ce_arena *arena, ce_survey *survey)
{
    const char *library = ce_shared_library_find(arena, survey->library_folders, "cudnn");
    if (library) {
        survey->cudnn = cudnn_version(arena, survey->prefix, library);
        return;
    }
    int major = ce_version_part(survey->version, 0);
    ce_strs roots = matching(arena, ce_path_parent(arena, survey->prefix), "cudnn*");
    if (!roots.len && program_files(arena))
        roots = matching(arena, ce_path(arena, program_files(arena), "NVIDIA/CUDNN"), "v*");
    for (size_t i = 0; i < roots.len; i++) {
        if (is_for_another_cuda(roots.at[i], major))
            continue;
        library = ce_shared_library_find(arena, cudnn_folders(arena, roots.at[i], major), "cudnn");
        const char *version = library ? cudnn_version(arena, roots.at[i], library) : NULL;
        if (version && (!survey->cudnn || ce_version_compare(version, survey->cudnn) > 0)) {
            survey->cudnn = version;
            survey->cudnn_folder = ce_path_parent(arena, library);
        }
    }
    if (survey->cudnn_folder)
        CE_PUSH(arena, survey->library_folders, survey->cudnn_folder);
}

/* NVIDIA's packages put cuDNN among the system's libraries, and from version 9 on name the CUDA
 * that it is for, as in libcudnn9-cuda-12. */
static void find_system_cudnn(ce_arena *arena, ce_survey *survey)
{
    const char *usr = ce_system_path(arena, "/usr"), *docs = ce_path(arena, usr, "share/doc");
    const char *ours = ce_format(arena, "libcudnn*-cuda-%d", ce_version_part(survey->version, 0));
    if (matching(arena, docs, "libcudnn*-cuda-*").len && !matching(arena, docs, ours).len)
        return;
    const char *library = ce_shared_library_find(arena, library_folders(arena, usr), "cudnn");
    survey->cudnn = library ? cudnn_version(arena, usr, library) : NULL;
    survey->system_cudnn = survey->cudnn ? ce_path_parent(arena, library) : NULL;
}

/* Links are followed, since /usr/local/cuda moves to whichever toolkit was installed last. */
static const char *root_of(ce_arena *arena, const char *path)
{
    const char *root = ce_os_realpath(arena, ce_os_absolute(arena, path));
    if (root && ce_is_file(root) && ce_starts_with_case(ce_path_name(root), "nvcc"))
        root = ce_path_parent(arena, root);
    if (root && ce_streq_case(ce_path_name(root), "bin"))
        root = ce_path_parent(arena, root);
    /* Debian's /usr/lib/cuda and /usr/lib/nvidia-cuda-toolkit are only pieces of it. */
    const char *above = root ? ce_path_parent(arena, ce_path_parent(arena, root)) : NULL;
    bool piece = root && (ce_ends_with(root, "/lib/cuda") || ce_ends_with(root, "/" DEBIAN_MARK));
    return piece && ce_is_folder(ce_path(arena, above, DEBIAN_MARK)) ? above : root;
}

/* The survey takes what it cannot see for absent, which would give half a toolkit. */
static ce_error *check_in_sight(ce_arena *arena, const char *prefix)
{
    static const char *const telling[] = {"bin/nvcc", "include/cuda.h", "lib64/libcudart.so"};
    for (size_t i = 0; i < CE_COUNT(telling); i++)
        CE_TRY(ce_check_visible(ce_path(arena, prefix, telling[i])));
    return NULL;
}

ce_error *ce_survey_toolkit(ce_ctx *ctx, const char *path, ce_survey *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_survey){.prefix = root_of(arena, path)};
    const char *hint = "name the folder that holds bin and include, such as /usr/local/cuda-12.6";
    CE_TRY(out->prefix ? check_in_sight(arena, out->prefix) : ce_check_visible(path));
    if (!out->prefix)
        return ce_hint(ce_fail(CE_NOT_FOUND, "there is nothing at %s", path), "%s", hint);
    out->version = toolkit_version(arena, out->prefix);
    out->library_folders = library_folders(arena, out->prefix);
    const char *runtime = ce_shared_library_find(arena, out->library_folders, "cudart");
    bool exe = ce_is_file(ce_path(arena, out->prefix, "bin/nvcc.exe"));
    out->windows = exe || (runtime && ce_ends_with_case(runtime, ".dll"));
    out->has_nvcc = exe || ce_is_file(ce_path(arena, out->prefix, "bin/nvcc"));
    out->debian = ce_is_folder(ce_path(arena, out->prefix, DEBIAN_MARK));
    if (!out->has_nvcc && !runtime)
        return ce_hint(ce_fail(CE_BAD_INPUT,
                               "%s holds no CUDA toolkit: it has neither nvcc nor the CUDA runtime",
                               path),
                       "%s", hint);
    if (!out->version)
        return ce_hint(ce_fail(CE_BAD_INPUT, "nothing in %s says which CUDA it is", path),
                       "it needs version.json, version.txt or include/cuda.h");
    find_cudnn(arena, out);
    if (!out->cudnn && !out->windows)
        find_system_cudnn(arena, out);
    return NULL;
}

ce_strs ce_usual_toolkits(ce_arena *arena)
{
    ce_strs roots = {0}, places[3] = {{0}};
    if (program_files(arena)) {
        places[0] = matching(
            arena, ce_path(arena, program_files(arena), "NVIDIA GPU Computing Toolkit/CUDA"), "v*");
    } else if (!ce_os_is_windows()) {
        places[0] = matching(arena, ce_system_path(arena, "/usr/local"), "cuda*");
        places[1] = matching(arena, ce_system_path(arena, "/opt"), "cuda*");
        places[2] = matching(arena, ce_system_path(arena, "/usr/lib"), "nvidia-cuda-toolkit");
    }
    for (size_t i = 0; i < CE_COUNT(places); i++)
        for (size_t j = 0; j < places[i].len; j++) {
            const char *root = root_of(arena, places[i].at[j]);
            if (root && ce_is_folder(root))
                ce_strs_add(arena, &roots, root);
        }
    return roots;
}
