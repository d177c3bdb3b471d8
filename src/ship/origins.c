/* Whose a library is: the driver's, the system's, the environment's or the project's. */
#include "ship/steps.h"

#include "base/path.h"
#include "features/python/interpreter.h"
#include "platform/os.h"
#include "prefix/shared_libraries.h"
#include "resolve/fit.h"
#include "shell/activation.h"

ce_strs ce_ship_library_folders(ce_ctx *ctx, const ce_env *env)
{
    /* Its extra variables may lead to a forward-compatibility driver. */
    ce_env plain = *env;
    plain.variables = (ce_variables){0};
    plain.plan.own_libraries = false;
    ce_variables variables = ce_env_variables(ctx, &plain);
    const char *list = ce_platform_is_windows(env->plan.platform) ? "PATH" : "LD_LIBRARY_PATH";
    ce_strs folders = {0};
    for (size_t i = variables.len; i-- > 0;)
        if (ce_streq(variables.at[i].name, list))
            ce_strs_add(ctx->arena, &folders, ce_os_absolute(ctx->arena, variables.at[i].value));
    for (size_t i = 0; i < env->library_folders.len; i++)
        ce_strs_add(ctx->arena, &folders, env->library_folders.at[i]);
    if (env->system_cudnn)
        ce_strs_add(ctx->arena, &folders, env->system_cudnn);
    return folders;
}

ce_module ce_ship_env_library(ce_shipping *s, const char *name)
{
    for (size_t f = 0; f < s->folders.len; f++) {
        ce_strs names = ce_loader_list(&s->why.loader, s->folders.at[f]);
        for (size_t i = 0; i < names.len; i++)
            if (s->out->windows ? ce_streq_case(names.at[i], name) : ce_streq(names.at[i], name))
                return ce_loader_read(&s->why.loader,
                                      ce_path(s->arena, s->folders.at[f], names.at[i]));
    }
    return (ce_module){.name = name, .state = CE_MODULE_MISSING};
}

ce_strs ce_ship_env_libraries(ce_shipping *s, const char *stem, const char *component)
{
    ce_strs found = {0};
    for (size_t f = 0; f < s->folders.len; f++) {
        ce_strs names = ce_loader_list(&s->why.loader, s->folders.at[f]);
        for (size_t i = 0; i < names.len; i++) {
            ce_library_name name;
            /* NVRTC comes in a second variant, which nothing opens unasked. */
            if (ce_library_identify(s->arena, &s->diagnosis.names, names.at[i], &name) &&
                ce_glob(stem, name.stem) &&
                (!component || ce_streq_case(component, name.component)) &&
                !strstr(names.at[i], ".alt."))
                ce_strs_add(s->arena, &found, names.at[i]);
        }
    }
    return found;
}

static bool is_driver_name(ce_shipping *s, const char *name)
{
    ce_library_name known;
    if (ce_library_identify(s->arena, &s->diagnosis.names, name, &known))
        return ce_streq(known.product, "driver");
    return ce_matches_any(CE_STRS(s->arena, "libnvidia-*", "lib*_nvidia.so*", "libcudadebugger*",
                                  "libnvrm*", "nvapi*.dll", "nvcuda*.dll"),
                          ce_path_name(name));
}

/* A link or a renamed copy of the driver is still the driver. */
static bool is_driver(ce_shipping *s, const ce_module *m)
{
    return is_driver_name(s, m->name) ||
           (m->binary && m->binary->soname && is_driver_name(s, m->binary->soname));
}

/* These work only with the loader that they came with, wherever they lie. */
bool ce_is_of_glibc(ce_arena *arena, const char *name)
{
    return ce_matches_any(CE_STRS(arena, "ld-linux*", "ld64.so*", "libc.so*", "libm.so*",
                                  "libmvec.so*", "libdl.so*", "libpthread.so*", "librt.so*",
                                  "libutil.so*", "libresolv.so*", "libanl.so*", "libnss_*"),
                          ce_path_name(name));
}

static bool is_of_windows(ce_shipping *s, const ce_module *m)
{
    if (ce_streq(m->via, "the system folder") || ce_streq(m->via, "the Windows folder"))
        return true;
    /* A project may keep its own copy of Visual C++'s runtime beside its program. */
    return ce_dll_owner(&s->why.loader, m->name) && !ce_streq(m->via, "the file's own folder");
}

static bool is_in_environment(ce_shipping *s, const char *folder)
{
    for (size_t i = 0; i < s->folders.len; i++)
        if (ce_streq(folder, ce_os_realpath(s->arena, s->folders.at[i])))
            return true;
    const char *prefix = ce_os_realpath(s->arena, s->env->prefix);
    return prefix && !ce_streq(prefix, "/usr") && ce_path_below(folder, prefix);
}

static bool is_stub(ce_arena *arena, const char *path)
{
    const char *real = ce_os_realpath(arena, path);
    return real && ce_streq(ce_path_name(ce_path_parent(arena, real)), "stubs");
}

/* Some of a toolkit's files, such as libnvperf_host.so, have names that a project might use too. */
static bool lies_in_toolkit(ce_shipping *s, const char *path)
{
    const char *real = ce_os_realpath(s->arena, path), *name = ce_path_name(path);
    const char *bare = ce_starts_with(name, "lib") ? name + strlen("lib") : name;
    const ce_inventory *inventory = s->diagnosis.inventory;
    bool named_so = false;
    for (size_t i = 0; i < inventory->components.len; i++)
        named_so |= ce_matches_any(inventory->components.at[i].files, bare);
    return real && named_so &&
           ce_shared_library_find(s->arena, CE_STRS(s->arena, ce_path_parent(s->arena, real)),
                                  "cudart");
}

ce_origin ce_ship_origin(ce_shipping *s, const ce_module *module)
{
    ce_arena *arena = s->arena;
    if (is_driver(s, module))
        return CE_FROM_DRIVER;
    const char *folder =
        module->path ? ce_os_realpath(arena, ce_path_parent(arena, module->path)) : NULL;
    bool inside = folder && is_in_environment(s, folder);
    ce_library_name name;
    if (folder && is_stub(arena, module->path))
        return CE_FROM_OTHER_TOOLKIT;
    if (ce_library_identify(arena, &s->diagnosis.names, module->name, &name) && name.component)
        return inside ? CE_FROM_ENVIRONMENT : CE_FROM_OTHER_TOOLKIT;
    if (module->state == CE_MODULE_ASSUMED)
        return CE_FROM_SYSTEM;
    if (s->out->windows ? is_of_windows(s, module) : ce_is_of_glibc(arena, module->name))
        return CE_FROM_SYSTEM;
    if (folder && !s->out->windows &&
        ce_matches_any(CE_STRS(arena, "/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*"),
                       ce_format(arena, "%s/", folder)))
        return CE_FROM_SYSTEM;
    if (inside)
        return CE_FROM_ENVIRONMENT;
    return folder && lies_in_toolkit(s, module->path) ? CE_FROM_OTHER_TOOLKIT : CE_FROM_PROJECT;
}
