#include "project/files/cmake_needs.h"

#include "base/version.h"
#include "project/files/reading.h"

/* Libraries that are not the toolkit's, by the names of their CMake packages and files. */
static const char *const other_libraries[][2] = {
    {"cudnn", "cudnn"}, {"nccl", "nccl"}, {"tensorrt", "tensorrt"}, {"nvinfer", "tensorrt"}};

static const char *other_library(const char *name)
{
    for (size_t i = 0; i < CE_COUNT(other_libraries); i++)
        if (ce_streq_case(name, other_libraries[i][0]))
            return other_libraries[i][1];
    return NULL;
}

/* "86", "90a-real" and "120" give 8.6, 9.0 and 12.0. */
static const char *architecture_of(ce_arena *arena, const char *text)
{
    int digits = (int)strspn(text, "0123456789");
    if ((digits != 2 && digits != 3) || *text == '0' || text[digits] == '$')
        return NULL;
    return ce_format(arena, "%.*s.%c", digits - 1, text, text[digits - 1]);
}

static void add_architecture(ce_cmake_needs *n, const char *text, ce_origin origin)
{
    const char *architecture = architecture_of(n->arena, text);
    if (architecture)
        ce_stated_add(n->arena, &n->architectures, architecture, origin);
}

/* Of lists for several cases, the one that the most toolkits build counts. */
static void note_default(ce_cmake_needs *n, ce_strs words, ce_origin origin)
{
    const char *oldest = NULL, *so_far = n->default_architecture.value;
    for (size_t i = 1; i < words.len && !ce_streq(words.at[i], "CACHE"); i++) {
        const char *one = architecture_of(n->arena, words.at[i]);
        n->has_open_default |=
            ce_starts_with(words.at[i], "all") || ce_streq(words.at[i], "native");
        oldest = one && (!oldest || ce_version_compare(one, oldest) < 0) ? one : oldest;
    }
    if (oldest && (!so_far || ce_version_compare(oldest, so_far) > 0))
        n->default_architecture = (ce_stated){.value = oldest, .origin = origin};
}

static void add_flags(ce_cmake_needs *n, const char *flags, ce_origin origin)
{
    static const char *const marks[] = {"sm_", "compute_"};
    /* A generator expression is a condition too, unless it only picks the language. */
    for (const char *at = flags; (at = strstr(at, "$<")); at++)
        if (!ce_starts_with(at, "$<$<") && !ce_starts_with(at, "$<COMPILE_LANG"))
            return;
    for (size_t i = 0; i < CE_COUNT(marks); i++)
        for (const char *at = flags; (at = strstr(at, marks[i])); at++)
            if (at == flags || strchr("=,; \"[", at[-1]))
                add_architecture(n, at + strlen(marks[i]), origin);
}

void ce_cmake_note_variables(ce_cmake_needs *n, const ce_cmake_variables *variables)
{
    static const char *const flags[] = {"CMAKE_CUDA_FLAGS", "CMAKE_CUDA_FLAGS_RELEASE",
                                        "CUDA_NVCC_FLAGS", "CUDA_NVCC_FLAGS_RELEASE"};
    const ce_cmake_setting *setting = ce_cmake_get(variables, "CMAKE_CUDA_ARCHITECTURES");
    ce_strs listed = ce_split(n->arena, setting ? setting->value : NULL, "; ");
    for (size_t i = 0; setting && i < listed.len; i++)
        add_architecture(n, listed.at[i], setting->origin);
    for (size_t i = 0; i < CE_COUNT(flags); i++)
        if ((setting = ce_cmake_get(variables, flags[i])) && setting->value)
            add_flags(n, setting->value, setting->origin);
}

static void note_package(ce_cmake_needs *n, ce_strs words, ce_origin origin, ce_cmake_reach reach)
{
    const char *other = other_library(words.at[0]);
    if (other && reach == CE_CMAKE_ALWAYS && ce_strs_has(words, "REQUIRED"))
        ce_stated_add(n->arena, &n->targets[reach], other, origin);
    if (!ce_streq_case(words.at[0], "CUDA") && !ce_streq_case(words.at[0], "CUDAToolkit"))
        return;
    ce_state(&n->use[reach], "a CMake project that uses CUDA", origin);
    const char *range = words.len > 1 ? strstr(words.at[1], "...") : NULL;
    const char *version = words.len > 1 ? words.at[1] : "";
    version = range ? ce_strndup(n->arena, version, (size_t)(range - version)) : version;
    if (reach != CE_CMAKE_ALWAYS || !ce_version_valid(version))
        return;
    ce_stated *fact = ce_strs_has(words, "EXACT") ? &n->out->cuda : &n->out->cuda_at_least;
    if (!fact->value || ce_version_compare(version, fact->value) > 0)
        *fact = (ce_stated){.value = ce_version_head(n->arena, version, 2), .origin = origin};
}

/* CUDA::cublas, FindCUDA's ${CUDA_cublas_LIBRARY}, or a library's plain name. */
static const char *linked_target(ce_arena *arena, const char *word, bool sure)
{
    static const char *const plain[] = {"cublas",   "cublasLt", "cufft",     "cufftw", "curand",
                                        "cusolver", "cusparse", "nvrtc",     "npp?",   "nppi??",
                                        "nppi???",  "nvjpeg",   "nvToolsExt"};
    const char *name = word + (ce_starts_with(word, "-l") ? 2 : 0);
    if (ce_starts_with(word, "CUDA::"))
        return word + strlen("CUDA::");
    if (ce_glob("${CUDA_*_LIBRARY}", word) || ce_glob("${CUDA_*_LIBRARIES}", word)) {
        name = word + strlen("${CUDA_");
        name = ce_strndup(arena, name, (size_t)(strrchr(name, '_') - name));
        name = ce_is_alpha(*name) && ce_to_lower(*name) != *name ? ce_lower(arena, name) : name;
    }
    for (size_t i = 0; i < CE_COUNT(plain); i++)
        if ((ce_glob(plain[i], name) || ce_glob(ce_format(arena, "%s_static", plain[i]), name)) &&
            ce_to_lower(*name) == *name)
            return name;
    return sure ? other_library(name) : NULL;
}

static void note_targets(ce_cmake_needs *n, ce_strs words, bool links, ce_origin origin,
                         ce_cmake_reach reach)
{
    for (size_t i = 1; i < words.len; i++) {
        /* A target may stand inside a generator expression. */
        const char *word = words.at[i], *inner = strstr(word, "CUDA::");
        if (!links && !inner && !ce_starts_with(word, "${CUDA_"))
            continue;
        word = inner ? ce_strndup(n->arena, inner, strcspn(inner, ">,; $")) : word;
        const char *target = linked_target(n->arena, word, reach == CE_CMAKE_ALWAYS);
        const char *end = target;
        while (end && (ce_is_alpha(*end) || ce_is_digit(*end) || *end == '_'))
            end++;
        if (end != target && !*end)
            ce_stated_add(n->arena, &n->targets[reach], target, origin);
    }
}

void ce_cmake_note_command(ce_cmake_needs *n, ce_cmake_variables *variables,
                           const ce_cmake_command *command, ce_cmake_reach reach)
{
    const char *name = command->name;
    ce_origin origin = command->origin;
    ce_strs words = ce_cmake_expand(variables, command->arguments);
    if (!words.len || reach == CE_CMAKE_NEVER)
        return;
    bool languages = ce_streq(name, "enable_language") || ce_streq(name, "project");
    if (languages && ce_strs_has(words, "CUDA"))
        ce_state(&n->use[reach], "a CMake project with CUDA code", origin);
    /* The code behind such a switch may lie where only running CMake would lead. */
    if (ce_streq(name, "option") && ce_ends_with(words.at[0], "_CUDA"))
        ce_state(&n->option, "a CMake project with an option for CUDA", origin);
    if (ce_streq(name, "find_package"))
        note_package(n, words, origin, reach);
    if (ce_glob("cuda_add_cu*_to_target", name))
        ce_stated_add(n->arena, &n->targets[reach], strstr(name, "cufft") ? "cufft" : "cublas",
                      origin);
    bool links = ce_ends_with(name, "link_libraries");
    if (links || ce_streq(name, "set") || ce_streq(name, "list"))
        note_targets(n, command->arguments, links, origin, reach);
    if (links)
        note_targets(n, words, true, origin, reach);
    if (reach <= CE_CMAKE_MAYBE && ce_streq(name, "set") &&
        (ce_ends_with(words.at[0], "CUDA_ARCHITECTURES") ||
         ce_ends_with(words.at[0], "CUDA_ARCHS")))
        note_default(n, words, origin);
    if (reach != CE_CMAKE_ALWAYS)
        return;
    bool has_flags = ce_ends_with(name, "compile_options") || ce_starts_with(name, "cuda_");
    bool has_properties = ce_glob("set_*propert*", name), listing = false;
    for (size_t i = 0; i < words.len; i++) {
        if (has_flags)
            add_flags(n, words.at[i], origin);
        listing = ce_is_digit(*words.at[i])
                      ? listing
                      : has_properties && ce_streq(words.at[i], "CUDA_ARCHITECTURES");
        if (listing)
            add_architecture(n, words.at[i], origin);
    }
}

static void add_all(ce_arena *arena, ce_stated_list *into, ce_stated_list more)
{
    for (size_t i = 0; i < more.len; i++)
        ce_stated_add(arena, into, more.at[i].value, more.at[i].origin);
}

void ce_cmake_needs_finish(ce_cmake_needs *n)
{
    ce_state(&n->use[CE_CMAKE_OPTIONAL], n->option.value, n->option.origin);
    size_t best = 0;
    while (best < CE_CMAKE_NEVER && !n->use[best].value)
        best++;
    if (best == CE_CMAKE_NEVER)
        return;
    ce_state(&n->out->compiler, n->use[best].value, n->use[best].origin);
    add_all(n->arena, &n->out->architectures, n->architectures);
    if (!n->architectures.len && !n->has_open_default)
        n->out->default_architecture = n->default_architecture;
    /* A library that may be linked is worth its download, but one behind an option is not, unless
     * CUDA itself is behind one. */
    for (size_t reach = 0; reach <= CE_MAX(best, CE_CMAKE_MAYBE); reach++)
        add_all(n->arena, &n->out->cuda_targets, n->targets[reach]);
}
