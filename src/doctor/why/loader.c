#include "doctor/why/loader.h"

#include "base/path.h"
#include "machine/readings.h"
#include "manifest/library_stems.h"
#include "platform/os.h"

/* Real programs load a few hundred files. This bounds the work that a hostile one can cause. */
enum { MOST_MODULES = 2048 };

ce_error *ce_loader_start(ce_diagnosis *d, ce_loader *out)
{
    ce_arena *arena = d->arena;
    *out = (ce_loader){.d = d, .arena = arena};
    out->in_memory.arena = out->opened.arena = out->listed.arena = arena;
    const char *cache = ce_system_path(arena, "/etc/ld.so.cache");
    if (!ce_os_is_windows() && !ce_ok(ce_os_map(arena, cache, &out->cache.at, &out->cache.len)))
        out->cache = (ce_span){0};
    CE_TRY(ce_required_components(d->ctx, &out->required_components));
    return ce_loader_rules_load(d->ctx, &out->rules);
}

const char *ce_platform_arch(const char *platform)
{
    const char *dash = strchr(platform, '-');
    if (!dash)
        return platform;
    return ce_streq(dash + 1, "sbsa") ? "aarch64" : dash + 1;
}

bool ce_module_is_usable(const ce_module *module)
{
    return module->binary &&
           (module->state == CE_MODULE_LOADED || module->state == CE_MODULE_NEARBY);
}

static const char *tidy(ce_loader *loader, const char *path)
{
    return loader->contents.len ? ce_path_clean(loader->arena, path) : path;
}

ce_strs ce_loader_list(ce_loader *loader, const char *folder)
{
    size_t index = 0;
    if (ce_map_get(&loader->listed, tidy(loader, folder), &index))
        return loader->listings.at[index];
    ce_strs names = {0};
    if (!ce_ok(ce_os_list(loader->arena, folder, &names)))
        names = (ce_strs){0};
    ce_map_put(&loader->listed, tidy(loader, folder), loader->listings.len);
    CE_PUSH(loader->arena, loader->listings, names);
    return names;
}

ce_module ce_loader_read(ce_loader *loader, const char *path)
{
    size_t index = 0;
    if (ce_map_get(&loader->opened, path, &index))
        return loader->files.at[index];
    ce_module file = {.name = ce_path_name(path), .path = path};
    ce_binary *binary = NULL;
    ce_error *err = NULL;
    if (ce_map_get(&loader->in_memory, tidy(loader, path), &index)) {
        binary = CE_NEW(loader->arena, ce_binary);
        err = ce_binary_parse(loader->arena, loader->contents.at[index], binary);
    } else if (ce_is_file(path)) {
        binary = CE_NEW(loader->arena, ce_binary);
        err = ce_binary_open(loader->arena, path, binary);
    } else {
        return (ce_module){.name = file.name, .state = CE_MODULE_MISSING};
    }
    file.state = err ? CE_MODULE_DAMAGED : CE_MODULE_LOADED;
    file.problem = err ? ce_strdup(loader->arena, err->message) : NULL;
    file.binary = err ? NULL : binary;
    ce_error_free(err);
    ce_map_put(&loader->opened, path, loader->files.len);
    CE_PUSH(loader->arena, loader->files, file);
    return file;
}

/* Windows ignores letter case, also when its files lie on a system that does not. */
static const char *path_in(ce_loader *loader, const char *folder, const char *name, bool windows)
{
    ce_strs names = windows ? ce_loader_list(loader, folder) : (ce_strs){0};
    for (size_t i = 0; i < names.len; i++)
        if (ce_streq_case(names.at[i], name))
            return ce_path(loader->arena, folder, names.at[i]);
    return windows ? NULL : ce_path(loader->arena, folder, name);
}

/* Both loaders pass over a file for another processor, and stop at a damaged one. */
static ce_module search(ce_loader *loader, const ce_process *process, ce_search_path places,
                        const char *name)
{
    const ce_binary *root = process->modules.at[0]->binary;
    ce_module result = {.state = CE_MODULE_MISSING};
    for (size_t i = 0; i < places.len; i++) {
        const char *path = path_in(loader, places.at[i].path, name, process->windows);
        ce_module file = path ? ce_loader_read(loader, path) : (ce_module){0};
        file.via = places.at[i].via;
        if (!path || file.state == CE_MODULE_MISSING)
            continue;
        if (file.binary && file.binary->kind != root->kind) {
            file.problem = process->windows ? "it is not a Windows file" : "it is not an ELF file";
            file.state = CE_MODULE_DAMAGED;
            file.binary = NULL;
        }
        if (!file.binary || ce_streq(file.binary->arch, root->arch))
            return file;
        file.state = CE_MODULE_WRONG_ARCH;
        if (result.state == CE_MODULE_MISSING)
            result = file;
    }
    return result;
}

static ce_module search_nearby(ce_loader *loader, const ce_process *process, const char *name)
{
    ce_search_path places = {0};
    for (size_t i = 0; i < loader->nearby_folders.len; i++)
        CE_PUSH(loader->arena, places, (ce_search_folder){.path = loader->nearby_folders.at[i]});
    return search(loader, process, places, name);
}

/* Whether the library's absence from this machine's folders says nothing about the target's. */
static bool may_be_assumed(const ce_loader *loader, const ce_process *process, const ce_module *m)
{
    const ce_machine *machine = &loader->d->machines.at[0];
    if (m->nvidia)
        return ce_streq(m->library.product, "driver") && !machine->readings &&
               machine->driver != CE_DRIVER_NONE;
    if (!process->windows)
        return process->foreign || ce_starts_with(m->name, "libpython");
    const char *owner = ce_dll_owner(loader, m->name);
    return owner && (process->foreign || !ce_streq(owner, "runtime"));
}

ce_module ce_loader_locate(ce_loader *loader, const ce_process *process, const ce_module *user,
                           const char *name)
{
    if (process->windows && ce_streq(ce_dll_owner(loader, name), "windows"))
        return (ce_module){.name = name, .state = CE_MODULE_ASSUMED};
    ce_search_path places = process->windows ? ce_windows_search_path(loader, process)
                                             : ce_linux_search_path(loader, user, name);
    ce_module found = search(loader, process, places, ce_path_name(name));
    if (found.state == CE_MODULE_MISSING || found.state == CE_MODULE_WRONG_ARCH) {
        ce_module nearby = search_nearby(loader, process, name);
        if (nearby.state == CE_MODULE_LOADED)
            nearby.state = CE_MODULE_NEARBY;
        if (nearby.state == CE_MODULE_NEARBY || found.state == CE_MODULE_MISSING)
            found = nearby;
    }
    found.name = name;
    found.nvidia = ce_library_identify(loader->arena, &loader->d->names, name, &found.library);
    if (!found.problem && !ce_module_is_usable(&found) && may_be_assumed(loader, process, &found) &&
        (found.state == CE_MODULE_MISSING || !found.nvidia))
        found = (ce_module){.name = name,
                            .state = CE_MODULE_ASSUMED,
                            .nvidia = found.nvidia,
                            .library = found.library};
    return found;
}

static const char *key_of(const ce_process *process, ce_arena *arena, const char *name)
{
    return process->windows ? ce_lower(arena, name) : name;
}

const ce_module *ce_process_module(const ce_process *process, ce_arena *arena, const char *name)
{
    size_t index = 0;
    return ce_map_get(&process->by_name, key_of(process, arena, name), &index)
               ? process->modules.at[index]
               : NULL;
}

static void add_module(ce_loader *loader, ce_process *process, ce_module module)
{
    ce_arena *arena = loader->arena;
    ce_module *stored = CE_NEW(arena, ce_module);
    *stored = module;
    ce_map_put(&process->by_name, key_of(process, arena, module.name), process->modules.len);
    const char *soname = module.binary ? module.binary->soname : NULL;
    if (soname && !ce_map_get(&process->by_name, soname, NULL))
        ce_map_put(&process->by_name, soname, process->modules.len);
    CE_PUSH(arena, process->modules, stored);
}

static void ask_for(ce_loader *loader, ce_process *process, const ce_module *user, const char *name,
                    bool delayed)
{
    if (process->modules.len >= MOST_MODULES || ce_process_module(process, loader->arena, name))
        return;
    ce_module found = ce_loader_locate(loader, process, user, name);
    found.parent = user;
    found.delayed = delayed;
    add_module(loader, process, found);
}

/* Loads what the modules need at start-up. With `delayed` it loads the delay-loaded DLLs too. */
static void follow(ce_loader *loader, ce_process *process, bool delayed)
{
    for (size_t i = 0; i < process->modules.len; i++) {
        const ce_module *user = process->modules.at[i];
        /* The dependencies of the system's own DLLs are assumed to be there. */
        if (!ce_module_is_usable(user) || ce_streq(user->via, "the system folder"))
            continue;
        for (size_t k = 0; k < user->binary->needed.len; k++)
            if (delayed || !user->binary->needed.at[k].delayed)
                ask_for(loader, process, user, user->binary->needed.at[k].name, delayed);
    }
}

static ce_process start_process(ce_loader *loader, ce_module root)
{
    ce_process process = {.by_name = {.arena = loader->arena}};
    root.nvidia = ce_library_identify(loader->arena, &loader->d->names, root.name, &root.library);
    process.windows = root.binary && root.binary->kind == CE_BINARY_PE;
    add_module(loader, &process, root);
    if (!root.binary)
        return process;
    process.foreign = process.windows != ce_os_is_windows() ||
                      !ce_streq(root.binary->arch, ce_platform_arch(ce_os_platform()));
    process.ignores_path = process.windows && ce_extension_ignores_path(loader, &root);
    return process;
}

ce_process ce_loader_load(ce_loader *loader, ce_module root)
{
    ce_process process = start_process(loader, root);
    if (root.binary && root.binary->kind == CE_BINARY_ELF && root.binary->needed.len &&
        !process.foreign && !loader->ignores_preloads) {
        ce_strs preloads = ce_split(loader->arena, ce_os_getenv(loader->arena, "LD_PRELOAD"), ": ");
        for (size_t i = 0; i < preloads.len; i++) {
            /* The loader skips a preloaded library that it cannot load. */
            ce_module found =
                ce_loader_locate(loader, &process, process.modules.at[0], preloads.at[i]);
            found.parent = process.modules.at[0];
            found.via = "LD_PRELOAD";
            if (found.state == CE_MODULE_LOADED)
                add_module(loader, &process, found);
        }
    }
    follow(loader, &process, false);
    follow(loader, &process, true);
    return process;
}

const ce_module *ce_loader_open(ce_loader *loader, ce_process *process, const ce_module *user,
                                ce_module file)
{
    size_t index = process->modules.len;
    file.parent = user;
    file.nvidia = ce_library_identify(loader->arena, &loader->d->names, file.name, &file.library);
    add_module(loader, process, file);
    follow(loader, process, false);
    follow(loader, process, true);
    return process->modules.at[index];
}

ce_module ce_loader_find(ce_loader *loader, const char *name, bool windows)
{
    ce_binary *program = CE_NEW(loader->arena, ce_binary);
    program->kind = windows ? CE_BINARY_PE : CE_BINARY_ELF;
    program->arch = ce_platform_arch(ce_os_platform());
    ce_process process = start_process(loader, (ce_module){.name = "program", .binary = program});
    return ce_loader_locate(loader, &process, process.modules.at[0], name);
}
