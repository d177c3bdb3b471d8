/* The libraries that programs and libraries open by name while they run. */
#include "ship/steps.h"

#include "base/path.h"
#include "binfmt/named_libraries.h"
#include "platform/os.h"

/* One of NVIDIA's libraries that a file names and the environment lacks. */
typedef struct {
    const char *user, *file;
    ce_library_name name;
} absence;

typedef CE_VEC(absence) absences;

static bool suits(const ce_taken *user, const ce_module *m)
{
    return m->state == CE_MODULE_LOADED && m->binary->kind == user->module->binary->kind &&
           ce_streq(m->binary->arch, user->module->binary->arch);
}

static ce_error *open_library(ce_shipping *s, ce_taken user, ce_module file, bool optional)
{
    const char *needed_by = optional ? ce_path_name(s->out->files.at[user.file].path) : NULL;
    return ce_ship_take(
        s, user.process, ce_loader_open(&s->why.loader, user.process, user.module, file),
        (ce_shipped_file){.needed_by = needed_by, .by_name = true, .optional = optional});
}

/* A project's plugins are found by the loader's rules, or else lie beside the file. */
static ce_module find_own(ce_shipping *s, ce_taken user, const char *name)
{
    ce_module found = ce_loader_locate(&s->why.loader, user.process, user.module, name);
    if (found.state != CE_MODULE_MISSING && !user.process->foreign)
        return found;
    const char *real = ce_os_realpath(s->arena, user.module->path);
    const char *folder = ce_path_parent(s->arena, real ? real : user.module->path);
    return found.path ? found : ce_loader_read(&s->why.loader, ce_path(s->arena, folder, name));
}

static ce_error *take_name(ce_shipping *s, ce_taken user, const char *name, absences *absent)
{
    ce_module found = ce_ship_env_library(s, name);
    ce_library_name known;
    bool nvidia = ce_library_identify(s->arena, &s->diagnosis.names, name, &known);
    if (!found.path && nvidia && known.component) {
        CE_PUSH(s->arena, *absent,
                (absence){.user = ce_path_name(s->out->files.at[user.file].path),
                          .file = name,
                          .name = known});
        return NULL;
    }
    if (!found.path && s->out->files.at[user.file].kind != CE_SHIPPED_ENV_LIBRARY)
        found = find_own(s, user, name);
    ce_origin origin = ce_ship_origin(s, &found);
    s->uses_driver |= origin == CE_FROM_DRIVER;
    /* Damage in the environment is reported; any other file may only happen to have that name. */
    if (origin == CE_FROM_ENVIRONMENT || (origin == CE_FROM_PROJECT && suits(&user, &found)))
        return open_library(s, user, found, true);
    return NULL;
}

static ce_strs names_opened_by(ce_shipping *s, const ce_module *m)
{
    ce_strs names = ce_binary_named_libraries(s->arena, m->binary);
    const ce_loader_rules *rules = &s->why.loader.rules;
    for (size_t i = 0; m->nvidia && i < rules->opened_libraries.len; i++) {
        const ce_opened_library *rule = &rules->opened_libraries.at[i];
        ce_strs more = ce_glob(rule->user, m->library.stem)
                           ? ce_ship_env_libraries(s, rule->opens, NULL)
                           : (ce_strs){0};
        for (size_t k = 0; k < more.len; k++)
            ce_strs_add(s->arena, &names, more.at[k]);
    }
    return names;
}

static bool has_stem(const ce_shipping *s, const char *stem)
{
    for (size_t i = 0; i < s->taken.len; i++)
        if (s->taken.at[i].module->nvidia && ce_streq(s->taken.at[i].module->library.stem, stem))
            return true;
    return false;
}

/* A program that supports several toolkits names a library of each, and needs only one. */
static void warn_of_absences(ce_shipping *s, absences absent)
{
    ce_strs told = {0};
    for (size_t i = 0; i < absent.len; i++) {
        const absence *a = &absent.at[i];
        if (has_stem(s, a->name.stem) || ce_strs_has(told, a->name.component))
            continue;
        CE_PUSH(s->arena, told, a->name.component);
        ce_ship_warn(s, "%s may open %s, which the environment lacks; if it does, %s", a->user,
                     a->file, ce_ship_remedy(s, &a->name));
    }
}

ce_error *ce_ship_take_opened(ce_shipping *s)
{
    absences absent = {0};
    for (size_t i = 0; i < s->taken.len; i++) {
        ce_strs names = names_opened_by(s, s->taken.at[i].module);
        for (size_t k = 0; k < names.len; k++)
            CE_TRY(take_name(s, s->taken.at[i], names.at[k], &absent));
    }
    warn_of_absences(s, absent);
    return NULL;
}

static ce_error *take_found(ce_shipping *s, const char *typed, ce_module found)
{
    ce_origin origin = ce_ship_origin(s, &found);
    if (origin == CE_FROM_DRIVER || origin == CE_FROM_SYSTEM)
        return ce_hint(ce_fail(CE_USAGE, "%s belongs to the %s, and is never shipped", typed,
                               origin == CE_FROM_DRIVER ? "driver" : "system"),
                       "leave it out; the machine that runs the program must have its own");
    if (found.binary && !suits(&s->taken.at[0], &found))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not for %s", typed, s->env->plan.platform),
                       "name its build for that platform");
    return open_library(s, s->taken.at[0], found, false);
}

static ce_error *no_such_library(ce_shipping *s, const char *typed)
{
    ce_error *err = ce_fail(CE_NOT_FOUND, "the library %s was not found", typed);
    ce_library_name name;
    if ((ce_library_identify(s->arena, &s->diagnosis.names, typed, &name) ||
         ce_library_identify(s->arena, &s->diagnosis.names, ce_format(s->arena, "lib%s.so", typed),
                             &name)) &&
        name.component && !strpbrk(typed, "/\\"))
        return ce_hint(err, "%s", ce_ship_remedy(s, &name));
    return ce_hint(err, "--library takes a path, a file's name, or a short name such as cufft");
}

ce_error *ce_ship_take_named(ce_shipping *s, const char *typed)
{
    bool is_path = strpbrk(typed, "/\\") != NULL;
    ce_strs by_stem = ce_ship_env_libraries(s, typed, NULL);
    if (!by_stem.len)
        by_stem = ce_ship_env_libraries(s, "*", typed);
    for (size_t i = 0; i < by_stem.len; i++)
        CE_TRY(take_found(s, typed, ce_ship_env_library(s, by_stem.at[i])));
    if (by_stem.len)
        return NULL;
    ce_module found = ce_ship_env_library(s, typed);
    if (!found.path)
        found = ce_loader_read(&s->why.loader, ce_os_absolute(s->arena, typed));
    if (!found.path && !is_path)
        found = find_own(s, s->taken.at[0], typed);
    if (!found.path && ce_ship_origin(s, &found) != CE_FROM_DRIVER)
        return no_such_library(s, typed);
    return take_found(s, typed, found);
}
