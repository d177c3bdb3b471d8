#include "machine/compilers.h"

#include "base/path.h"
#include "base/version.h"
#include "machine/readings.h"
#include "platform/os.h"

enum { ANSWER_MS = 10000 };

const char *ce_compiler_ask(ce_arena *arena, ce_strs argv)
{
    ce_spawn spawn = {.argv = argv, .timeout_ms = ANSWER_MS, .discard_errors = true};
    ce_spawn_result result;
    bool answered = ce_ok(ce_os_run(arena, &spawn, &result)) && result.status == 0;
    return answered ? ce_trim(arena, result.output) : "";
}

/* gcc obeys the first of the two options that it knows. */
const char *ce_gcc_version(ce_arena *arena, const char *path)
{
    const char *version =
        ce_compiler_ask(arena, CE_STRS(arena, path, "-dumpfullversion", "-dumpversion"));
    return ce_version_valid(version) ? version : NULL;
}

static const char *macro(ce_arena *arena, const char *definitions, const char *name)
{
    const char *start = ce_format(arena, "#define %s ", name);
    const char *at = strstr(definitions, start);
    return at ? ce_version_head(arena, at + strlen(start), 1) : NULL;
}

/* The predefined macros are what nvcc checks. Asking in C++ also finds a gcc without cc1plus. */
bool ce_compiler_identify(ce_arena *arena, const char *path, ce_compiler *out)
{
    const char *macros =
        ce_compiler_ask(arena, CE_STRS(arena, path, "-x", "c++", "-E", "-dM", "-"));
    bool clang = macro(arena, macros, "__clang_major__") != NULL;
    const char *major = macro(arena, macros, clang ? "__clang_major__" : "__GNUC__");
    const char *minor = macro(arena, macros, clang ? "__clang_minor__" : "__GNUC_MINOR__");
    const char *patch =
        macro(arena, macros, clang ? "__clang_patchlevel__" : "__GNUC_PATCHLEVEL__");
    if (!major || !minor || !patch)
        return false;
    *out = (ce_compiler){.kind = clang ? "clang" : "gcc",
                         .version = ce_format(arena, "%s.%s.%s", major, minor, patch),
                         .path = path};
    return ce_version_valid(out->version);
}

/* g++, g++-11, g++11 and clang++-14; not a cross-compiler such as aarch64-linux-gnu-g++. */
static bool is_driver_name(const char *name, const char *stem)
{
    if (!ce_starts_with(name, stem))
        return false;
    const char *ending = name + strlen(stem);
    return !*ending || ce_version_valid(ending + (*ending == '-'));
}

static ce_strs search_folders(ce_arena *arena)
{
    const char *search = ce_os_getenv(arena, "PATH");
    ce_strs path = ce_split(arena, search ? search : ce_os_default_path(), ":"), folders = {0},
            toolsets = {0};
    for (size_t i = 0; i < path.len; i++)
        /* WSL puts Windows' folders on the PATH, and listing those is slow. */
        if (ce_os_is_absolute(path.at[i]) && !ce_glob("/mnt/?/*", path.at[i]))
            ce_strs_add(arena, &folders, path.at[i]);
    const char *red_hat = ce_system_path(arena, "/opt/rh");
    ce_error_free(ce_os_list(arena, red_hat, &toolsets));
    for (size_t i = 0; i < toolsets.len; i++)
        ce_strs_add(arena, &folders, ce_path(arena, red_hat, toolsets.at[i], "root/usr/bin"));
    return folders;
}

static ce_strs candidates(ce_arena *arena)
{
    ce_strs folders = search_folders(arena), paths = {0};
    const char *plain = ce_os_which(arena, "g++", NULL);
    if (plain && ce_os_is_absolute(plain))
        CE_PUSH(arena, paths, plain);
    for (size_t i = 0; i < folders.len; i++) {
        ce_strs names = {0};
        ce_error_free(ce_os_list(arena, folders.at[i], &names));
        for (size_t j = 0; j < names.len; j++)
            if (is_driver_name(names.at[j], "g++") || is_driver_name(names.at[j], "clang++"))
                CE_PUSH(arena, paths, ce_path(arena, folders.at[i], names.at[j]));
    }
    return paths;
}

ce_compilers ce_compilers_find(ce_arena *arena)
{
    ce_compilers found = {0};
    ce_strs paths = ce_os_is_windows() ? (ce_strs){0} : candidates(arena), seen = {0};
    for (size_t i = 0; i < paths.len; i++) {
        const char *real = ce_os_realpath(arena, paths.at[i]);
        /* One wrapper, such as ccache, stands for a different compiler under each name. */
        if (real && !strstr(ce_path_name(real), "++") && !strstr(ce_path_name(real), "clang"))
            real = paths.at[i];
        if (!real || ce_strs_has(seen, real))
            continue;
        CE_PUSH(arena, seen, real);
        ce_compiler compiler;
        if (ce_compiler_identify(arena, paths.at[i], &compiler))
            CE_PUSH(arena, found, compiler);
    }
    return found;
}

const char *ce_compiler_c_driver(ce_arena *arena, const ce_compiler *compiler)
{
    const char *name = ce_path_name(compiler->path);
    const char *c_name = ce_replace(arena, name, "g++", "gcc");
    const char *path = ce_path(arena, ce_path_parent(arena, compiler->path), c_name);
    bool belongs =
        !ce_streq(name, c_name) && ce_streq(ce_gcc_version(arena, path), compiler->version);
    return belongs ? path : NULL;
}
