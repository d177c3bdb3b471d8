/* Takes a program or a library into the shipment, with all that it is linked with. */
#include "ship/steps.h"

#include "base/path.h"
#include "platform/os.h"

void ce_ship_warn(ce_shipping *s, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ce_strs_add(s->arena, &s->out->warnings, ce_vformat(s->arena, format, args));
    va_end(args);
}

static bool same_bytes(const ce_binary *a, const ce_binary *b)
{
    return a && b && a->bytes.len == b->bytes.len &&
           (a == b || memcmp(a->bytes.at, b->bytes.at, a->bytes.len) == 0);
}

static bool same_file(const char *a, const char *b)
{
    ce_file_info first = ce_os_stat(a), second = ce_os_stat(b);
    return first.kind == CE_FILE_REGULAR && first.device == second.device &&
           first.inode == second.inode;
}

static const char *key_of(const ce_shipping *s, const char *path)
{
    return s->out->windows ? ce_lower(s->arena, path) : path;
}

ce_error *ce_ship_add(ce_shipping *s, ce_shipped_file file)
{
    size_t index = 0;
    if (!ce_map_get(&s->by_path, key_of(s, file.path), &index)) {
        ce_map_put(&s->by_path, key_of(s, file.path), s->out->files.len);
        CE_PUSH(s->arena, s->out->files, file);
        s->out->bytes += file.size;
        return NULL;
    }
    ce_shipped_file *there = &s->out->files.at[index];
    there->optional &= file.optional;
    if (same_file(there->source, file.source) || same_bytes(there->binary, file.binary))
        return NULL;
    return ce_hint(ce_fail(CE_CONFLICT, "%s and %s would both be %s",
                           ce_shown_path(s->arena, there->source),
                           ce_shown_path(s->arena, file.source), file.path),
                   "ship their programs to different folders");
}

static const char *place_of(const ce_shipping *s, const char *name)
{
    return s->out->windows ? ce_path_name(name) : ce_path(s->arena, "lib", ce_path_name(name));
}

static ce_error *add_link(ce_shipping *s, const char *name, size_t file, bool asked_for)
{
    const ce_shipped_file *target = &s->out->files.at[file];
    if (ce_streq(key_of(s, place_of(s, name)), key_of(s, target->path)))
        return NULL;
    return ce_ship_add(s, (ce_shipped_file){.kind = CE_SHIPPED_LINK,
                                            .path = place_of(s, name),
                                            .source = target->source,
                                            .link = ce_path_name(target->path),
                                            .binary = target->binary,
                                            .optional = !asked_for});
}

/* cuDNN tries its parts' full names before their sonames, and would find another toolkit's. */
static ce_error *add_other_names(ce_shipping *s, const char *path, size_t file)
{
    const char *folder = ce_path_parent(s->arena, path);
    ce_strs names = ce_loader_list(&s->why.loader, folder);
    for (size_t i = 0; i < names.len; i++)
        if (same_file(path, ce_path(s->arena, folder, names.at[i])))
            CE_TRY(add_link(s, names.at[i], file, false));
    return NULL;
}

/* The index of the same file among those taken, or SIZE_MAX. */
static size_t find_taken(const ce_shipping *s, const ce_module *m)
{
    for (size_t i = 0; i < s->taken.len; i++)
        if (same_file(s->taken.at[i].module->path, m->path))
            return s->taken.at[i].file;
    return SIZE_MAX;
}

/* The versions that a file needs are listed under the library's path, which would then not match.
 */
static ce_error *check_linked_by_path(ce_shipping *s, const ce_module *m)
{
    for (size_t i = 0; i < m->binary->version_needs.len; i++)
        if (strchr(m->binary->version_needs.at[i].library, '/'))
            return ce_hint(ce_fail(CE_UNSUPPORTED, "%s loads %s by its path",
                                   ce_shown_path(s->arena, m->path),
                                   m->binary->version_needs.at[i].library),
                           "give that library a soname with -Wl,-soname, and link again");
    return NULL;
}

/* Outside the environment the file takes another copy, which may be the one that it was built for.
 */
static void check_run_path(ce_shipping *s, const ce_module *user, const ce_module *m)
{
    if (!user->binary->runpath || ce_ship_origin(s, m) != CE_FROM_ENVIRONMENT || !m->binary)
        return;
    ce_search_path places = ce_linux_search_path(&s->why.loader, user, m->name);
    for (size_t i = 0; i < places.len; i++) {
        if (!ce_streq(places.at[i].via, "RUNPATH"))
            continue;
        const char *path = ce_path(s->arena, places.at[i].path, m->name);
        const ce_binary *other = ce_loader_read(&s->why.loader, path).binary;
        if (other && !same_file(path, m->path) && !same_bytes(other, m->binary))
            ce_ship_warn(s,
                         "the run path of %s leads to %s; the environment's differs, and is "
                         "shipped instead",
                         user->name, ce_shown_path(s->arena, path));
        if (other)
            return;
    }
}

static ce_error *take_dependencies(ce_shipping *s, ce_taken user)
{
    const ce_binary *binary = user.module->binary;
    bool keep_run_path = false;
    for (size_t i = 0; i < binary->needed.len; i++) {
        const ce_dependency *needed = &binary->needed.at[i];
        const ce_module *m = ce_process_module(user.process, s->arena, needed->name);
        if (!m)
            return ce_fail(CE_BAD_INPUT, "%s needs too many libraries", user.module->name);
        /* Some of the system's libraries lie in folders that only a run path leads to. */
        keep_run_path |= ce_ship_origin(s, m) == CE_FROM_SYSTEM &&
                         (ce_streq(m->via, "RPATH") || ce_streq(m->via, "RUNPATH"));
        check_run_path(s, user.module, m);
        bool optional = needed->delayed || s->out->files.at[user.file].optional;
        CE_TRY(ce_ship_take(
            s, user.process, m,
            (ce_shipped_file){.needed_by = ce_path_name(s->out->files.at[user.file].path),
                              .optional = optional}));
    }
    if (s->out->files.at[user.file].kind == CE_SHIPPED_ENV_LIBRARY)
        return NULL;
    s->out->files.at[user.file].patch = ce_elf_drop_paths(s->arena, binary, keep_run_path);
    return check_linked_by_path(s, user.module);
}

static ce_error *take_file(ce_shipping *s, ce_process *process, const ce_module *m,
                           ce_shipped_file file)
{
    size_t index = find_taken(s, m);
    if (index != SIZE_MAX)
        return add_link(s, m->name, index, true);
    bool from_env = file.kind == CE_SHIPPED_ENV_LIBRARY;
    const char *name = from_env && m->binary->soname ? m->binary->soname : m->path;
    file.path = place_of(s, name);
    file.source = m->path;
    file.binary = m->binary;
    file.size = (int64_t)m->binary->bytes.len;
    if (!ce_path_is_contained(file.path))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s cannot be a file's name on every system",
                               ce_path_name(file.path)),
                       "rename it, without colons, backslashes or control characters");
    index = s->out->files.len;
    CE_TRY(ce_ship_add(s, file));
    if (index == s->out->files.len)
        return NULL;
    ce_taken taken = {.process = process, .module = m, .file = index};
    CE_PUSH(s->arena, s->taken, taken);
    CE_TRY(add_link(s, m->name, index, true));
    if (from_env && !s->out->windows)
        CE_TRY(add_other_names(s, m->path, index));
    return take_dependencies(s, taken);
}

/* A copy of the environment's library, or the same file in another environment, is as good. */
static const ce_module *same_in_environment(ce_shipping *s, const ce_module *m)
{
    ce_module *own = CE_NEW(s->arena, ce_module);
    *own = *m;
    ce_module found = ce_ship_env_library(s, ce_path_name(m->name));
    own->path = found.path;
    return m->binary && found.binary &&
                   (same_file(m->path, found.path) || same_bytes(m->binary, found.binary))
               ? own
               : NULL;
}

static void warn_of_absence(ce_shipping *s, const ce_module *m, const char *user)
{
    if (m->nvidia && m->library.component)
        ce_ship_warn(s, "%s may load %s, which the environment lacks; %s", user, m->name,
                     ce_ship_remedy(s, &m->library));
    else
        ce_ship_warn(s, "%s may load %s, which was not found here and is left out", user, m->name);
}

ce_error *ce_ship_take(ce_shipping *s, ce_process *process, const ce_module *module,
                       ce_shipped_file how)
{
    if (!module->parent) {
        how.kind = CE_SHIPPED_PROGRAM;
        return take_file(s, process, module, how);
    }
    ce_origin origin = ce_ship_origin(s, module);
    s->uses_driver |= origin == CE_FROM_DRIVER;
    if (origin == CE_FROM_SYSTEM)
        ce_strs_add(s->arena, &s->system_libraries, ce_path_name(module->name));
    if (origin == CE_FROM_DRIVER || origin == CE_FROM_SYSTEM)
        return NULL;
    const ce_module *source =
        origin == CE_FROM_OTHER_TOOLKIT ? same_in_environment(s, module) : module;
    if (source && source->state == CE_MODULE_LOADED) {
        how.kind = origin == CE_FROM_PROJECT ? CE_SHIPPED_OWN_LIBRARY : CE_SHIPPED_ENV_LIBRARY;
        return take_file(s, process, source, how);
    }
    bool absent = origin == CE_FROM_OTHER_TOOLKIT ? !ce_ship_env_library(s, module->name).path
                                                  : module->state == CE_MODULE_MISSING;
    if (!how.optional || !absent)
        return ce_ship_refuse(s, module);
    warn_of_absence(s, module, how.needed_by);
    return NULL;
}
