#include "doctor/which.h"

#include "base/path.h"
#include "base/version.h"
#include "doctor/build_parts.h"
#include "doctor/why/loader.h"
#include "features/python/interpreter.h"
#include "platform/os.h"
#include "prefix/place.h"
#include "resolve/parts.h"
#include "shell/activation.h"

typedef struct {
    ce_arena *arena;
    const ce_env *env;
    const char *name;
    ce_strs changes; /* what activating does to the variables */
    ce_loader loader;
    ce_strs folders; /* to look in, in order */
} search;

/* The kind of part that a file of this name belongs to. */
static const char *kind_of(const char *name)
{
    static const struct {
        const char *pattern, *kind;
    } kinds[] = {
        {.pattern = "*.so", .kind = "lib"},     {.pattern = "*.so.*", .kind = "lib"},
        {.pattern = "*.dll", .kind = "lib"},    {.pattern = "*.a", .kind = "static"},
        {.pattern = "*.lib", .kind = "static"}, {.pattern = "*.h", .kind = "dev"},
        {.pattern = "*.hpp", .kind = "dev"},    {.pattern = "*.cuh", .kind = "dev"},
        {.pattern = "*.inl", .kind = "dev"},    {.pattern = "*/*", .kind = "dev"},
    };
    for (size_t i = 0; i < CE_COUNT(kinds); i++)
        if (ce_glob(kinds[i].pattern, name))
            return kinds[i].kind;
    return "bin";
}

static void add_own(search *s, const char *folder)
{
    CE_PUSH(s->arena, s->folders, ce_path(s->arena, s->env->prefix, folder));
}

static void add_variable(search *s, const char *variable)
{
    const char *value = ce_changed_value(s->arena, s->changes, variable);
    /* Windows takes quotes around a folder for quoting. */
    if (value && ce_os_is_windows())
        value = ce_replace(s->arena, value, "\"", "");
    ce_strs folders = ce_split(s->arena, value, ce_os_is_windows() ? ";" : ":");
    for (size_t i = 0; i < folders.len; i++)
        CE_PUSH(s->arena, s->folders, ce_os_absolute(s->arena, folders.at[i]));
}

static void add_system(search *s, const char *folders)
{
    ce_strs list = ce_split(s->arena, ce_os_is_windows() ? NULL : folders, " ");
    for (size_t i = 0; i < list.len; i++)
        CE_PUSH(s->arena, s->folders, list.at[i]);
}

/* The loader's rules read this process's variable, so the environment's takes its place. */
static void add_loader_folders(search *s)
{
    bool windows = ce_os_is_windows();
    const char *variable = windows ? "PATH" : "LD_LIBRARY_PATH";
    ce_binary binary = {.arch = ce_platform_arch(ce_os_platform())};
    ce_module program = {.name = "program", .binary = &binary};
    ce_process process = {0};
    CE_PUSH(s->arena, process.modules, &program);
    ce_search_path places = windows ? ce_windows_search_path(&s->loader, &process)
                                    : ce_linux_search_path(&s->loader, &program, s->name);
    if (!windows)
        add_variable(s, variable);
    for (size_t i = 0; i < places.len; i++)
        if (!ce_streq(places.at[i].via, variable))
            CE_PUSH(s->arena, s->folders, places.at[i].path);
    if (windows)
        add_variable(s, variable);
}

static void add_own_library_folders(search *s)
{
    const char *machine = ce_machine_folder(s->env->plan.platform);
    add_own(s, "lib64");
    add_own(s, "nvvm/lib64");
    add_own(s, ce_path(s->arena, "lib", machine));
    add_own(s, ce_path(s->arena, "bin", machine));
    for (size_t i = 0; i < s->env->library_folders.len; i++)
        CE_PUSH(s->arena, s->folders, s->env->library_folders.at[i]);
}

static void add_linker_folders(search *s)
{
    add_own_library_folders(s);
    add_own(s, "lib64/stubs");
    add_variable(s, ce_os_is_windows() ? "LIB" : "LIBRARY_PATH");
    add_system(s, ce_format(s->arena,
                            "/usr/lib/%s-linux-gnu /usr/lib64 /usr/lib /usr/local/lib64 "
                            "/usr/local/lib",
                            ce_platform_arch(ce_os_platform())));
}

static void add_header_folders(search *s)
{
    add_own(s, "include");
    add_own(s, "include/cccl");
    add_own(s, "nvvm/include");
    add_variable(s, ce_os_is_windows() ? "INCLUDE" : "CPATH");
    add_variable(s, "CPLUS_INCLUDE_PATH");
    add_variable(s, "C_INCLUDE_PATH");
    add_system(s, ce_format(s->arena, "/usr/local/include /usr/include/%s-linux-gnu /usr/include",
                            ce_platform_arch(ce_os_platform())));
}

/* Takes the folders that were added. Loaders and linkers pass over another processor's file. */
static const char *first_found(search *s)
{
    ce_strs folders = s->folders;
    s->folders = (ce_strs){0};
    for (size_t i = 0; i < folders.len; i++) {
        const char *path = ce_path(s->arena, folders.at[i], s->name);
        ce_module file = ce_loader_read(&s->loader, path);
        if (file.state != CE_MODULE_MISSING &&
            (!file.binary || ce_streq(file.binary->arch, ce_platform_arch(ce_os_platform()))))
            return path;
    }
    return NULL;
}

static const char *find(search *s, const char *kind)
{
    if (ce_streq(kind, "bin")) {
        const char *path =
            ce_os_which(s->arena, s->name, ce_changed_value(s->arena, s->changes, "PATH"));
        return path ? ce_os_absolute(s->arena, path) : NULL;
    }
    /* A library's name without a version is the one that the linker asks for. */
    if (ce_streq(kind, "dev"))
        add_header_folders(s);
    else if (ce_streq(kind, "static") || ce_glob("*.so", s->name))
        add_linker_folders(s);
    if (ce_streq(kind, "lib"))
        add_loader_folders(s);
    return first_found(s);
}

/* The file itself may be a link into a site's store, so only its folder is followed. */
static bool is_inside(const search *s, const char *path)
{
    const char *folder = ce_os_realpath(s->arena, ce_path_parent(s->arena, path));
    ce_strs own = CE_STRS(s->arena, s->env->prefix, s->env->folder, s->env->system_cudnn);
    for (size_t i = 0; i < s->env->library_folders.len; i++)
        CE_PUSH(s->arena, own, s->env->library_folders.at[i]);
    for (size_t i = 0; i < own.len && folder; i++) {
        const char *real = ce_os_realpath(s->arena, own.at[i]);
        if (real && ce_path_below(folder, real))
            return true;
    }
    return false;
}

/* The manifest's patterns leave out what goes with the compiler or the runtime anyway. */
static const ce_component *owner_by_name(const ce_inventory *inventory, const char *name,
                                         const char *kind)
{
    static const struct {
        const char *pattern, *component;
    } unlisted[] = {
        {.pattern = "nvcc*", .component = "nvcc"},
        {.pattern = "ptxas*", .component = "nvcc"},
        {.pattern = "nvlink*", .component = "nvcc"},
        {.pattern = "fatbinary*", .component = "nvcc"},
        {.pattern = "nvvm.h", .component = "nvcc"},
        {.pattern = "cuda_*.h*", .component = "cudart"},
        {.pattern = "cub/*", .component = "cccl"},
        {.pattern = "thrust/*", .component = "cccl"},
        {.pattern = "cuda/*", .component = "cccl"},
        {.pattern = "ncu", .component = "nsight-compute"},
        {.pattern = "ncu.*", .component = "nsight-compute"},
        {.pattern = "ncu-ui*", .component = "nsight-compute"},
        {.pattern = "nsys*", .component = "nsight-systems"},
    };
    /* Later rows have the longer names, as cuSPARSELt's is beside cuSPARSE's. */
    for (size_t i = inventory->components.len; i-- > 0;) {
        const ce_component *component = &inventory->components.at[i];
        if (!ce_streq(component->group, "skipped") && ce_strs_has(component->kinds, kind) &&
            ce_matches_any(component->files, name))
            return component;
    }
    for (size_t i = 0; i < CE_COUNT(unlisted); i++)
        if (ce_glob(unlisted[i].pattern, name))
            return ce_component_find(inventory, unlisted[i].component);
    return NULL;
}

/* Notes what a shared library's name tells. False when it is not one of CUDA's. */
static bool identify(const search *s, ce_library_name *library, ce_which *out)
{
    if (!ce_library_identify(s->arena, &s->loader.d->names, s->name, library))
        return false;
    const char *series = ce_version_head(s->arena, s->env->plan.toolkit, 2);
    out->of_driver = ce_streq(library->product, "driver");
    if (library->toolkits.len && !ce_strs_has(library->toolkits, series))
        out->other_cuda = ce_toolkits_text(s->arena, library->toolkits);
    return true;
}

/* COMPONENT:KIND, or NULL for a file that no part holds. */
static const char *part_of(const search *s, const char *kind, ce_which *out)
{
    const ce_diagnosis *d = s->loader.d;
    ce_library_name library;
    if (ce_streq(kind, "lib") && identify(s, &library, out)) {
        const char *part_kind = ce_streq(library.component, "nvcc") ? "jit" : "lib";
        return library.component ? ce_format(s->arena, "%s:%s", library.component, part_kind)
                                 : NULL;
    }
    if (ce_streq(kind, "lib") || ce_streq(kind, "static"))
        return ce_part_of_library(d, s->name);
    const ce_component *owner = owner_by_name(d->inventory, s->name, kind);
    return owner ? ce_format(s->arena, "%s:%s", owner->name, kind) : NULL;
}

static void name_part(const search *s, const char *kind, ce_which *out)
{
    const char *part = part_of(s, kind, out);
    if (!part)
        return;
    out->title = ce_part_title(s->loader.d, part);
    out->thing = ce_ends_with(part, ":static") ? ce_replace(s->arena, part, ":", "-")
                                               : ce_part_component(s->arena, part);
    out->held = ce_plan_has(&s->env->plan, part);
}

ce_error *ce_which_find(ce_ctx *ctx, const ce_env *env, const char *name, bool no_libs,
                        ce_which *out)
{
    /* The loader's search needs no machine, and detecting one is slow. */
    ce_diagnosis d = {.ctx = ctx, .arena = ctx->arena};
    search s = {.arena = ctx->arena,
                .env = env,
                .name = name,
                .changes = ce_env_changes(ctx, env, no_libs)};
    CE_TRY(ce_library_names_load(ctx, &d.names));
    CE_TRY(ce_inventory_load(ctx, &d.inventory));
    CE_TRY(ce_loader_start(&d, &s.loader));
    const char *kind = kind_of(name);
    *out = (ce_which){.kind = "library", .path = find(&s, kind)};
    if (ce_streq(kind, "bin"))
        out->kind = "program";
    else if (ce_streq(kind, "dev"))
        out->kind = "header";
    out->inside = out->path && is_inside(&s, out->path);
    if (out->inside)
        return NULL;
    name_part(&s, kind, out);
    if (ce_streq(kind, "lib")) {
        add_own_library_folders(&s);
        add_own(&s, "bin");
        out->off_path = first_found(&s);
    }
    return NULL;
}
