#include "doctor/mixing/cmake_folder.h"

#include "base/path.h"
#include "doctor/mixing/build_records.h"
#include "platform/os.h"

#define CACHE_NAME "CMakeCache.txt"

/* The cache of a very large project has about a megabyte. */
enum { LARGEST_CACHE = 16 * 1024 * 1024 };

typedef struct {
    const char *name, *value;
} entry;

typedef CE_VEC(entry) entries;

typedef struct {
    ce_origins *origins;
    ce_arena *arena;
    const char *folder, *source;
    ce_build_records records;
    ce_cuda_files files;
} reader;

bool ce_is_cmake_folder(ce_arena *arena, const char *folder)
{
    return ce_is_file(ce_path(arena, folder, CACHE_NAME));
}

/* A line is NAME:TYPE=VALUE. What CMake keeps for itself often repeats values that were replaced.
 */
static entries paths_in(reader *r, const char *text)
{
    ce_strs lines = ce_split(r->arena, text, "\n");
    entries found = {0};
    for (size_t i = 0; i < lines.len; i++) {
        const char *line = ce_trim(r->arena, lines.at[i]), *equals = strchr(line, '=');
        if (!equals || *line == '#' || *line == '/')
            continue;
        const char *name = ce_strndup(r->arena, line, strcspn(line, ":=")),
                   *type = line + strlen(name);
        if (ce_streq(name, "CMAKE_HOME_DIRECTORY"))
            r->source = equals + 1;
        if (ce_starts_with(type, ":INTERNAL=") || ce_starts_with(type, ":STATIC="))
            continue;
        ce_strs values = ce_split(r->arena, equals + 1, ";");
        for (size_t k = 0; k < values.len; k++)
            if (ce_os_is_absolute(values.at[k]))
                CE_PUSH(r->arena, found, (entry){.name = name, .value = values.at[k]});
    }
    return found;
}

static void add(reader *r, ce_cuda_file file)
{
    bool in_project = ce_path_below(file.path, r->folder) ||
                      (!ce_is_empty(r->source) && ce_path_below(file.path, r->source));
    if (file.release || !in_project)
        ce_cuda_files_add(r->arena, &r->files, file);
}

/* A project that sets its compiler in its own code leaves it out of the cache. */
static void add_compiler_in_use(reader *r)
{
    static const char start[] = "set(CMAKE_CUDA_COMPILER \"";
    const char *folder = ce_path(r->arena, r->folder, "CMakeFiles");
    ce_strs versions = {0};
    ce_error_free(ce_os_list(r->arena, folder, &versions));
    for (size_t i = versions.len; i-- > 0 && !r->files.len;) {
        const char *path = ce_path(r->arena, folder, versions.at[i], "CMakeCUDACompiler.cmake");
        char *text = NULL;
        ce_cuda_file file;
        if (!ce_is_file(path) || !ce_ok(ce_read_text(r->arena, path, LARGEST_CACHE, &text)) ||
            !ce_starts_with(text, start))
            continue;
        text += strlen(start);
        if (ce_cuda_compiler(r->origins, ce_strndup(r->arena, text, strcspn(text, "\"")), &file))
            add(r, file);
    }
}

/* CMake's own modules look for every library of a toolkit, whether or not the project uses it. */
static bool is_used(const reader *r, entry library)
{
    const char *name = ce_path_name(library.value);
    if (!ce_starts_with(library.name, "CUDA_") || !ce_ends_with(library.name, "_LIBRARY"))
        return true;
    if (!r->records.generated)
        return !ce_ends_with(name, ".a");
    return ce_map_get(&r->records.libraries, name, NULL);
}

/* The cache does not say which header a folder was found by, but names such as NCCL_INCLUDE_DIR do.
 */
static const char *header_sought(const reader *r, const char *name)
{
    ce_headers headers = r->origins->d->headers;
    ce_strs words = ce_split(r->arena, name, "_");
    for (size_t i = 0; i < words.len; i++) {
        const char *header = ce_main_header(headers, words.at[i]);
        if (header)
            return header;
    }
    bool whole = ce_glob("CUDA_INCLUDE*", name) || ce_glob("CUDA*TOOLKIT_INCLUDE*", name);
    return whole ? ce_main_header(headers, "cudart") : NULL;
}

static void add_entry(reader *r, entry e)
{
    ce_cuda_file file;
    bool found = false;
    if (ce_is_folder(e.value)) {
        const char *header = header_sought(r, e.name);
        found = header ? ce_cuda_header(r->origins, ce_path(r->arena, e.value, header), &file)
                       : ce_cuda_header_folder(r->origins, e.value, &file);
    } else {
        found = ce_cuda_header(r->origins, e.value, &file) ||
                (is_used(r, e) && ce_cuda_library(r->origins, e.value, &file));
    }
    if (found)
        add(r, file);
}

ce_error *ce_cmake_folder_files(ce_origins *origins, const char *folder, ce_cuda_files *out)
{
    reader r = {.origins = origins, .arena = origins->d->arena, .folder = folder};
    char *text = NULL;
    CE_TRY(
        ce_hint(ce_read_text(r.arena, ce_path(r.arena, folder, CACHE_NAME), LARGEST_CACHE, &text),
                "if it is damaged, delete the build folder and configure it again"));
    entries cache = paths_in(&r, text);
    r.records = ce_build_records_read(r.arena, folder);
    ce_cuda_file file;
    add_compiler_in_use(&r);
    for (size_t i = 0; i < cache.len; i++)
        if (ce_cuda_compiler(origins, cache.at[i].value, &file))
            add(&r, file);
    for (size_t i = 0; i < cache.len; i++)
        add_entry(&r, cache.at[i]);
    for (size_t i = 0; i < r.records.headers.len; i++)
        if (ce_cuda_header(origins, r.records.headers.at[i], &file))
            add(&r, file);
    *out = r.files;
    return NULL;
}
