/* From the text after --for and --with to wants. */
#include "features/python/wants.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "platform/presence.h"
#include "requirement/specifier.h"
#include "resolve/fit.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_request *request;
    const char *platform;
    ce_wants *out;
} reader;

static const char *named_version(const reader *r)
{
    return r->out->python_named ? r->out->python.version : NULL;
}

static ce_strs framework_names(const reader *r, bool with_packages)
{
    ce_strs names = {0};
    for (size_t i = 0; i < r->out->catalog.frameworks.len; i++) {
        const ce_framework *framework = &r->out->catalog.frameworks.at[i];
        ce_strs_add(r->arena, &names, framework->name);
        for (size_t j = 0; with_packages && j < framework->builds.len; j++)
            ce_strs_add(r->arena, &names, framework->builds.at[j].package);
    }
    return names;
}

static ce_error *no_framework(const reader *r, const char *path, const char *verb)
{
    return ce_hint(ce_fail(CE_UNAVAILABLE, "%s %s no framework that uses CUDA",
                           ce_os_native_path(r->arena, path), verb),
                   "name the one that you will use, as in --for torch; cudaenv knows %s",
                   ce_join_prose(r->arena, framework_names(r, false), "and"));
}

static bool is_supplied(const reader *r, const ce_framework *framework)
{
    return framework->binding && ce_request_wants(r->request, framework->name, NULL);
}

/* Drops what merely came along with the frameworks among the wants from `start` on. */
static void drop_incidental(reader *r, size_t start)
{
    size_t kept = start, major = 0;
    for (size_t i = start; i < r->out->wants.len; i++)
        major += !r->out->wants.at[i].framework->incidental;
    for (size_t i = start; i < r->out->wants.len; i++) {
        const ce_want *want = &r->out->wants.at[i];
        if (major && want->framework->incidental)
            ce_strs_add(r->arena, &r->out->reasons,
                        ce_format(r->arena,
                                  "%s often comes with other packages, so it was passed over; "
                                  "add --for %s if you use it on the GPU",
                                  want->framework->title, want->framework->name));
        else
            r->out->wants.at[kept++] = *want;
    }
    r->out->wants.len = kept;
}

static ce_want want_of_found(reader *r, const ce_found_framework *found, ce_want_kind kind)
{
    ce_want want = {.kind = kind,
                    .framework = found->framework,
                    .requirement.name = found->package,
                    .version = found->version,
                    .own = found->need.own_libraries};
    CE_PUSH(r->arena, want.builds, found->build);
    if (want.own)
        want.builds.at[0].runtime = "own";
    if (found->assumed)
        ce_strs_add(r->arena, &r->out->warnings,
                    ce_format(r->arena,
                              "%s is not in the manifest and its files name no toolkit, so it is "
                              "taken to need what its nearest known release needs",
                              found->need.who));
    return want;
}

static ce_error *without_cuda(const reader *r, const ce_found_framework *found)
{
    const ce_builds *builds = &found->framework->builds;
    bool windows = ce_platform_is_windows(r->platform);
    size_t i = 0;
    while (windows && i < builds->len && ce_streq(builds->at[i].windows, "no"))
        i++;
    ce_error *err = ce_fail(CE_UNAVAILABLE, "%s is a build without CUDA", found->need.who);
    if (i == builds->len)
        return ce_hint(err, "%s uses the GPU on Windows only inside WSL 2",
                       found->framework->title);
    if (windows && ce_streq(found->build.windows, "no"))
        return ce_hint(err, "%s %s is the last to use the GPU on native Windows; or use WSL 2",
                       found->framework->title, builds->at[i].last);
    return ce_hint(err, "`cudaenv install --for %s` names a build that uses the GPU",
                   found->framework->name);
}

static ce_error *read_environment(reader *r, const char *path)
{
    ce_python *python = CE_NEW(r->arena, ce_python);
    ce_found_frameworks found;
    CE_TRY(ce_python_open(r->ctx, path, CE_PYTHON_MAY_RUN, python));
    CE_TRY(ce_python_frameworks(r->ctx, &r->out->catalog, python, &found));
    size_t start = r->out->wants.len;
    const ce_found_framework *plain = NULL;
    bool supplied = false;
    for (size_t i = 0; i < found.len; i++) {
        const ce_found_framework *one = &found.at[i];
        if (is_supplied(r, one->framework)) {
            supplied = true;
        } else if (one->cpu_only) {
            plain = one;
            ce_strs_add(r->arena, &r->out->warnings,
                        ce_format(r->arena, "%s is a build without CUDA, and will not use the GPU",
                                  one->need.who));
        } else {
            ce_want want = want_of_found(r, one, CE_WANT_INSTALLED);
            want.environment = python;
            CE_PUSH(r->arena, r->out->wants, want);
        }
    }
    drop_incidental(r, start);
    if (r->out->wants.len > start || supplied)
        return NULL;
    return plain ? without_cuda(r, plain) : no_framework(r, path, "holds");
}

static ce_want want_of_requirement(const reader *r, const ce_framework *framework,
                                   const ce_requirement *requirement)
{
    return (ce_want){.kind = CE_WANT_NAMED,
                     .framework = framework,
                     .requirement = *requirement,
                     .python = named_version(r)};
}

static void merge(ce_arena *arena, ce_want *want, const ce_requirement *more)
{
    ce_requirement *into = &want->requirement;
    for (size_t i = 0; i < more->specifiers.len; i++)
        ce_strs_add(arena, &into->specifiers, more->specifiers.at[i]);
    for (size_t i = 0; i < more->extras.len; i++)
        ce_strs_add(arena, &into->extras, more->extras.at[i]);
    into->local = more->local ? more->local : into->local;
    if (ce_cuda_in_name(arena, more->name))
        into->name = more->name;
}

/* All that a list says of one framework makes one want. */
static ce_error *read_list(reader *r, const char *path, const ce_requirements_file *list)
{
    size_t start = r->out->wants.len;
    bool own = false, supplied = false;
    for (size_t i = 0; i < list->requirements.len; i++) {
        const ce_requirement *requirement = &list->requirements.at[i];
        own |= ce_matches_any(r->out->catalog.own_marks, requirement->name);
        const ce_framework *framework = ce_framework_of(&r->out->catalog, requirement->name);
        supplied |= framework && is_supplied(r, framework);
        if (!framework || is_supplied(r, framework))
            continue;
        size_t at = start;
        while (at < r->out->wants.len && r->out->wants.at[at].framework != framework)
            at++;
        if (at < r->out->wants.len)
            merge(r->arena, &r->out->wants.at[at], requirement);
        else
            CE_PUSH(r->arena, r->out->wants, want_of_requirement(r, framework, requirement));
    }
    drop_incidental(r, start);
    for (size_t i = start; i < r->out->wants.len; i++) {
        ce_want *want = &r->out->wants.at[i];
        want->file = path;
        want->own = own && !want->framework->binaries.len;
        CE_TRY(ce_context(ce_want_match(r->arena, want, list->index_variant), "%s",
                          ce_os_native_path(r->arena, path)));
    }
    return r->out->wants.len > start || supplied ? NULL : no_framework(r, path, "requires");
}

static ce_marker_facts marker_facts(const reader *r)
{
    return (ce_marker_facts){.python = r->out->has_python ? r->out->python.version : NULL,
                             .platform = r->platform};
}

static ce_error *read_requirements(reader *r, const char *path)
{
    ce_strs others = CE_STRS(r->arena, "*.toml", "*.yml", "*.yaml", "*.lock", "*.py", "*.cfg");
    if (ce_matches_any(others, path))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not a requirements file",
                               ce_os_native_path(r->arena, path)),
                       "name the environment that was made from it, or the output of `pip freeze`");
    ce_marker_facts facts = marker_facts(r);
    ce_requirements_file list;
    CE_TRY(ce_requirements_read(r->arena, path, &facts, &list));
    return read_list(r, path, &list);
}

/* A wheel of some other package stands for the frameworks that it requires. */
static ce_error *read_dependent_wheel(reader *r, const char *path, const ce_wheel_name *name)
{
    ce_strs lines;
    CE_TRY(ce_wheel_requires(r->arena, path, &lines));
    ce_requirements_file list = {.index_variant = strchr(name->version, '+')};
    ce_marker_facts facts = marker_facts(r);
    for (size_t i = 0; i < lines.len; i++) {
        ce_requirement requirement;
        bool holds;
        if (ce_ok(ce_requirement_parse(r->arena, lines.at[i], &requirement)) &&
            ce_ok(ce_marker_holds(r->arena, requirement.marker, &facts, &holds)) && holds)
            CE_PUSH(r->arena, list.requirements, requirement);
    }
    return read_list(r, path, &list);
}

static ce_error *read_wheel(reader *r, const char *path)
{
    const char *file = ce_path_name(path);
    ce_wheel_name name;
    if (!ce_wheel_name_parse(r->arena, file, &name))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not named as a wheel is", file),
                       "give it back its name, NAME-VERSION-PYTHON-ABI-PLATFORM.whl");
    if (!r->request->force && !ce_wheel_suits(r->arena, &name, NULL, r->platform))
        return ce_hint(ce_fail(CE_UNAVAILABLE, "%s is not for %s", file, r->platform),
                       "take that platform's wheel, or plan for another with --machine");
    if (!r->request->force && named_version(r) &&
        !ce_wheel_suits(r->arena, &name, r->out->python.tag, NULL))
        return ce_hint(ce_fail(CE_UNAVAILABLE, "%s is not for Python %s", file, named_version(r)),
                       "take the wheel whose name has %s", r->out->python.tag);
    if (!ce_framework_of(&r->out->catalog, name.name))
        return read_dependent_wheel(r, path, &name);
    ce_found_framework found;
    CE_TRY(ce_wheel_framework(r->ctx, &r->out->catalog, path,
                              &(ce_package){.name = name.name, .version = name.version}, &found));
    if (found.cpu_only)
        return without_cuda(r, &found);
    ce_want want = want_of_found(r, &found, CE_WANT_WHEEL);
    want.file = path;
    CE_PUSH(r->arena, r->out->wants, want);
    return NULL;
}

static ce_error *read_typed(reader *r, const char *text)
{
    ce_requirement requirement;
    CE_TRY(ce_recode(ce_requirement_parse(r->arena, text, &requirement), CE_USAGE));
    const ce_catalog *catalog = &r->out->catalog;
    for (size_t i = 0; i < catalog->frameworks.len; i++)
        if (ce_strs_has(catalog->frameworks.at[i].aliases, requirement.name))
            requirement.name = catalog->frameworks.at[i].name;
    const ce_framework *framework = ce_framework_of(catalog, requirement.name);
    if (!framework) {
        const char *near = ce_suggest(requirement.name, framework_names(r, true));
        return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "%s is neither a known framework nor a path",
                               requirement.name),
                       "%scudaenv knows %s",
                       near ? ce_format(r->arena, "did you mean %s? ", near) : "",
                       ce_join_prose(r->arena, framework_names(r, false), "and"));
    }
    ce_want want = want_of_requirement(r, framework, &requirement);
    CE_TRY(ce_want_match(r->arena, &want, NULL));
    CE_PUSH(r->arena, r->out->wants, want);
    return NULL;
}

static ce_error *read_target(reader *r, const char *target)
{
    const char *path = ce_target_path(r->arena, target);
    bool like_path = !strchr(target, '@') && !strstr(target, "://") &&
                     (strpbrk(target, "/\\") || target[0] == '.' ||
                      ce_matches_any(CE_STRS(r->arena, "*.txt", "*.in", "*.whl"), target));
    if (!path && like_path)
        return ce_hint(
            ce_fail(CE_NOT_FOUND, "%s does not exist", target),
            "--for takes a requirement, an environment, a requirements file, a wheel or a program");
    if (!path)
        return read_typed(r, target);
    if (ce_is_folder(path) && !ce_is_python_environment(r->arena, path))
        return ce_refuse_folder(r->arena, path);
    if (ce_is_folder(path) || ce_is_interpreter(path))
        return read_environment(r, path);
    return ce_ends_with_case(path, ".whl") ? read_wheel(r, path) : read_requirements(r, path);
}

static ce_error *find_python(reader *r)
{
    ce_wants *out = r->out;
    const char *where = ce_request_python(r->arena, r->request);
    out->has_python = out->python_named = where != NULL;
    if (where && !ce_os_is_absolute(where))
        return ce_python_open_named(r->ctx, where, &out->python);
    if (where)
        return ce_python_open(r->ctx, where, CE_PYTHON_MAY_RUN, &out->python);
    where = ce_streq(r->platform, ce_os_platform()) ? ce_python_active(r->arena) : NULL;
    ce_error *err = where ? ce_python_open(r->ctx, where, CE_PYTHON_MAY_RUN, &out->python) : NULL;
    if (ce_is_read_failure(err))
        return ce_hint(err, "make the active Python readable, or name another with --python");
    out->has_python = ce_ok(err) && where;
    return NULL;
}

static ce_error *read_binding(reader *r, const ce_framework *framework, const char *version)
{
    const ce_python *python = &r->out->python;
    if (!r->out->has_python)
        return ce_hint(
            ce_fail(CE_NOT_FOUND, "%s needs a Python, and none was found", framework->title),
            "name one with --python PATH, or for another machine --python VERSION");
    if (!python->tag || ce_version_compare(python->version, CE_OLDEST_PYTHON) < 0)
        return ce_hint(ce_fail(CE_UNAVAILABLE, "cudaenv has no %s for this Python %s",
                               framework->title, python->version),
                       "bindings need CPython " CE_OLDEST_PYTHON
                       " or later; name one with --python");
    ce_want want = {.kind = CE_WANT_BINDING, .framework = framework, .python = python->version};
    const char *typed = version ? version + (*version == '=') : NULL;
    CE_TRY(ce_recode(ce_requirement_parse(r->arena,
                                          ce_format(r->arena, "%s%s%s", framework->name,
                                                    typed ? "=" : "", typed ? typed : ""),
                                          &want.requirement),
                     CE_USAGE));
    CE_TRY(ce_want_match(r->arena, &want, NULL));
    CE_PUSH(r->arena, r->out->wants, want);
    return NULL;
}

ce_error *ce_wants_read(ce_ctx *ctx, const ce_request *request, const char *platform, ce_wants *out)
{
    *out = (ce_wants){0};
    if (!request->targets.len && !request->with.len)
        return NULL;
    reader r = {
        .ctx = ctx, .arena = ctx->arena, .request = request, .platform = platform, .out = out};
    CE_TRY(ce_catalog_load(ctx, &out->catalog));
    ce_catalog_select_for(&out->catalog, platform);
    ce_strs targets = {0};
    for (size_t i = 0; i < request->targets.len; i++)
        if (!ce_target_is_program(request->targets.at[i]))
            CE_PUSH(r.arena, targets, request->targets.at[i]);
    bool any = targets.len > 0;
    for (size_t i = 0; i < out->catalog.frameworks.len; i++)
        any |= is_supplied(&r, &out->catalog.frameworks.at[i]);
    if (any)
        CE_TRY(find_python(&r));
    for (size_t i = 0; i < targets.len; i++)
        CE_TRY(read_target(&r, targets.at[i]));
    for (size_t i = 0; i < out->catalog.frameworks.len; i++) {
        const ce_framework *framework = &out->catalog.frameworks.at[i];
        const char *version;
        if (framework->binding && ce_request_wants(request, framework->name, &version))
            CE_TRY(read_binding(&r, framework, version));
    }
    return NULL;
}
