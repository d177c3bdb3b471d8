/* Why a library cannot be shipped, and what mends that. */
#include "ship/steps.h"

#include "base/path.h"
#include "base/version.h"

static bool is_of_other_release(const ce_shipping *s, const ce_library_name *name)
{
    const char *cuda = ce_version_head(s->arena, s->env->plan.toolkit, 2);
    return ce_streq(name->product, CE_TOOLKIT_PRODUCT) && name->suffix &&
           !ce_strs_has(name->toolkits, cuda);
}

/* Whether the receipt says that the environment holds it. */
static bool was_installed(const ce_shipping *s, const ce_library_name *name)
{
    const char *version = ce_plan_library(&s->env->plan, name->component);
    if (name->series)
        return version && ce_version_in(version, name->series);
    return ce_plan_has(&s->env->plan, ce_format(s->arena, "%s:lib", name->component));
}

static const char *thing_to_add(const ce_shipping *s, const ce_library_name *name)
{
    bool other_series = name->series && (ce_streq(name->component, "cudnn") ||
                                         ce_plan_library(&s->env->plan, name->component));
    return other_series ? ce_format(s->arena, "%s=%s", name->component, name->series)
                        : name->component;
}

static const char *new_environment(void)
{
    return "make an environment with `cudaenv install --for PROGRAM`, and choose it with --name";
}

static const char *add_command(const ce_shipping *s, ce_strs things)
{
    return ce_format(s->arena, "run `cudaenv add %s --name %s`", ce_join(s->arena, things, " "),
                     s->env->name);
}

static bool can_be_added(const ce_shipping *s, const ce_library_name *name)
{
    return !s->env->adopted && !s->env->site && !is_of_other_release(s, name) &&
           !was_installed(s, name);
}

const char *ce_ship_remedy(ce_shipping *s, const ce_library_name *name)
{
    if (can_be_added(s, name))
        return add_command(s, CE_STRS(s->arena, thing_to_add(s, name)));
    if (s->env->adopted || s->env->site || is_of_other_release(s, name))
        return new_environment();
    return ce_format(s->arena, "run `cudaenv verify %s --repair`", s->env->name);
}

static const char *needs(const ce_shipping *s, const ce_module *m)
{
    return ce_format(s->arena, "%s needs %s", ce_path_name(m->parent->name), m->name);
}

static ce_error *refuse_unreadable(ce_shipping *s, const ce_module *m)
{
    const char *path = ce_shown_path(s->arena, m->path);
    ce_error *err = m->problem ? ce_fail(CE_BAD_INPUT, "%s, and %s cannot be loaded: %s",
                                         needs(s, m), path, m->problem)
                               : ce_fail(CE_BAD_INPUT, "%s, and %s is for %s", needs(s, m), path,
                                         m->binary->arch);
    if (ce_ship_origin(s, m) == CE_FROM_ENVIRONMENT && !s->env->adopted)
        return ce_hint(err, "run `cudaenv verify %s --repair`", s->env->name);
    return ce_hint(err, "build or install that library again");
}

static ce_error *refuse_missing(ce_shipping *s, const ce_module *m)
{
    return ce_hint(ce_fail(CE_NOT_FOUND, "%s, which the loader does not find", needs(s, m)),
                   "put its folder on %s and try again; `cudaenv why` shows the search",
                   s->out->windows ? "PATH" : "LD_LIBRARY_PATH");
}

static ce_error *refuse_other_copy(ce_shipping *s, const ce_module *m)
{
    const char *path = ce_shown_path(s->arena, m->path);
    ce_error *err =
        ce_fail(CE_CONFLICT, "%s, and takes %s%s in place of the environment %s's", needs(s, m),
                path, m->via ? ce_format(s->arena, " through %s", m->via) : "", s->env->name);
    if (s->out->windows)
        return ce_hint(err, "delete that copy, or name the environment that has it with --name");
    return ce_hint(err,
                   "build it again inside `cudaenv run %s`, or name the environment that it was "
                   "built in with --name",
                   s->env->name);
}

ce_error *ce_ship_refuse(ce_shipping *s, const ce_module *module)
{
    const ce_library_name *name = &module->library;
    if (ce_ship_origin(s, module) != CE_FROM_OTHER_TOOLKIT)
        return module->path ? refuse_unreadable(s, module) : refuse_missing(s, module);
    if (!module->nvidia || ce_ship_env_library(s, ce_path_name(module->name)).path)
        return refuse_other_copy(s, module);
    if (is_of_other_release(s, name))
        return ce_hint(ce_fail(CE_CONFLICT, "%s, which is %s, and the environment %s has CUDA %s",
                               needs(s, module),
                               name->toolkits.len ? ce_library_text(s->arena, name)
                                                  : "of a toolkit that cudaenv does not know",
                               s->env->name, s->env->plan.toolkit),
                       "build it again inside `cudaenv run %s`; or %s", s->env->name,
                       new_environment());
    CE_PUSH(s->arena, s->lacking, module);
    return NULL;
}

ce_error *ce_ship_refuse_lacking(ce_shipping *s)
{
    if (!s->lacking.len)
        return NULL;
    ce_strs names = {0}, users = {0}, things = {0};
    const char *elsewhere = "";
    for (size_t i = 0; i < s->lacking.len; i++) {
        const ce_module *m = s->lacking.at[i];
        ce_strs_add(s->arena, &names, m->name);
        ce_strs_add(s->arena, &users, ce_path_name(m->parent->name));
        if (can_be_added(s, &m->library))
            ce_strs_add(s->arena, &things, thing_to_add(s, &m->library));
        if (m->path && !*elsewhere)
            elsewhere = ce_format(s->arena, "; %s is not the environment's, and is not shipped",
                                  ce_shown_path(s->arena, m->path));
    }
    return ce_hint(
        ce_fail(CE_NOT_FOUND, "%s need%s %s, which the environment %s lacks%s",
                ce_join_prose(s->arena, users, "and"), users.len == 1 ? "s" : "",
                ce_join_prose(s->arena, names, "and"), s->env->name, elsewhere),
        "%s", things.len ? add_command(s, things) : ce_ship_remedy(s, &s->lacking.at[0]->library));
}
