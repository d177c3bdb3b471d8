/* From the text after --for and --with to wants. */
#include "features/python/wants.h"

#include "base/path.h"
#include "base/version.h"
#include "features/python/brought.h"
#include "features/python/cpu_packages.h"
#include "features/python/makers.h"
#include "features/python/project_wants.h"
#include "features/python/wants_reader.h"
#include "platform/os.h"
#include "platform/presence.h"

static ce_error *unknown_name(const ce_wants_reader *r, const ce_required *line)
{
    const char *name = line->requirement.name;
    const ce_package_rules *rules = &r->out->rules;
    const ce_cpu_package *cpu = ce_cpu_package_of(r->arena, rules, NULL, line);
    if (cpu)
        return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "%s is a build without CUDA", name),
                       "%s uses the GPU", cpu->gpu_package);
    ce_strs names = ce_framework_names(r, true);
    for (size_t i = 0; i < rules->bringers.len; i++) {
        const ce_bringer *row = &rules->bringers.at[i];
        if (ce_streq(row->package, name))
            return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "%s brings no framework by itself", name),
                           "name the one that you will use, as in --for %s",
                           row->extras.len
                               ? ce_format(r->arena, "\"%s[%s]\"", name, row->extras.at[0])
                               : "torch");
        if (!strchr(row->package, '*'))
            ce_strs_add(r->arena, &names, row->package);
    }
    const char *near = ce_suggest(name, names);
    return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "%s is neither a known framework nor a path", name),
                   "%scudaenv knows %s, and the common packages that bring them",
                   near ? ce_format(r->arena, "did you mean %s? ", near) : "",
                   ce_join_prose(r->arena, ce_framework_names(r, false), "and"));
}

/* `brings` is true for a package that is not itself a framework. */
static ce_error *parse_typed(const ce_wants_reader *r, const char *text, ce_required *out,
                             bool *brings)
{
    if (!strchr(text, '@') && !strstr(text, "://") &&
        (strpbrk(text, "/\\") || text[0] == '.' ||
         ce_matches_any(CE_STRS(r->arena, "*.txt", "*.in", "*.whl", "*.toml", "*.lock", "*.yml",
                                "*.yaml", "*.py", "*.cfg", "Dockerfile*"),
                        text)))
        return ce_hint(ce_fail(CE_NOT_FOUND, "%s does not exist", text),
                       "--for takes a requirement, an environment, a project's file or folder, a "
                       "wheel or a program");
    *out = (ce_required){0};
    ce_requirement *requirement = &out->requirement;
    CE_TRY(ce_recode(ce_requirement_parse(r->arena, text, requirement), CE_USAGE));
    const ce_catalog *catalog = &r->out->catalog;
    for (size_t i = 0; i < catalog->frameworks.len; i++)
        if (ce_strs_has(catalog->frameworks.at[i].aliases, requirement->name))
            requirement->name = catalog->frameworks.at[i].name;
    if (ce_framework_of(catalog, requirement->name))
        return NULL;
    ce_bringers rows = ce_bringers_of(r->arena, &r->out->rules, requirement);
    if (!rows.len || !rows.at[0]->brings.len || rows.at[0]->beside)
        return unknown_name(r, out);
    *brings = true;
    return NULL;
}

static ce_error *read_typed(ce_wants_reader *r, const ce_required *line)
{
    ce_want want = {.kind = CE_WANT_NAMED,
                    .framework = ce_framework_of(&r->out->catalog, line->requirement.name),
                    .requirement = line->requirement,
                    .python = ce_reader_python(r)};
    CE_TRY(ce_want_match(r->arena, &want));
    const ce_cpu_package *cpu = ce_cpu_package_of(r->arena, &r->out->rules, NULL, line);
    if (cpu && cpu->releases.len)
        ce_strs_add(r->arena, &r->out->reasons,
                    ce_format(r->arena, "%s is a build without CUDA; %s uses the GPU",
                              ce_line_text(r->arena, NULL, line), cpu->gpu_package));
    CE_PUSH(r->arena, r->out->wants, want);
    return NULL;
}

static bool is_environment(const ce_wants_reader *r, const char *path)
{
    return path && (ce_is_interpreter(path) ||
                    (ce_is_folder(path) && ce_is_python_environment(r->arena, path)));
}

static bool is_project(const ce_wants_reader *r, const char *path)
{
    return path && !is_environment(r, path) && !ce_ends_with_case(path, ".whl");
}

/* Beside an environment, the frameworks that are installed there count instead of the project's. */
static void drop_installed(ce_wants_reader *r, size_t start)
{
    size_t kept = start;
    for (size_t i = start; i < r->out->wants.len; i++) {
        bool installed = false;
        for (size_t j = 0; j < start; j++)
            installed |= r->out->wants.at[j].kind == CE_WANT_INSTALLED &&
                         r->out->wants.at[j].framework == r->out->wants.at[i].framework;
        if (!installed)
            r->out->wants.at[kept++] = r->out->wants.at[i];
    }
    r->out->wants.len = kept;
}

static ce_error *read_project(ce_wants_reader *r, const char *path, bool beside_environment)
{
    ce_declared *project = CE_NEW(r->arena, ce_declared);
    if (ce_is_folder(path))
        CE_TRY(ce_check_visible(ce_path(r->arena, path, ".venv")));
    CE_TRY(ce_project_open(r->ctx, r->out, path, r->machines, project));
    size_t start = r->out->wants.len;
    ce_listing list = ce_reader_listing(r);
    bool found = false, is_installed = beside_environment && ce_target_is_project_files(path);
    CE_TRY(ce_wants_add_project(r->arena, project, is_installed ? NULL : &list, r->out, &found));
    drop_installed(r, start);
    /* These are the builds that `setup` would install. */
    for (size_t i = start; i < r->out->wants.len; i++)
        r->out->wants.at[i].in_full = true;
    if (found || start || is_installed || ce_project_needs_toolkit(r->arena, project, r->out))
        return NULL;
    ce_error *err = ce_no_framework(r, path, "requires");
    for (size_t i = 0; i < project->dependencies.len; i++) {
        const ce_required *line = &project->dependencies.at[i];
        const ce_cpu_package *cpu = ce_cpu_package_of(r->arena, &r->out->rules, project, line);
        if (cpu)
            return ce_hint(err, "%s is a build without CUDA; %s uses the GPU",
                           ce_line_text(r->arena, project, line), cpu->gpu_package);
    }
    return err;
}

static ce_error *read_targets(ce_wants_reader *r, ce_strs targets)
{
    ce_listing typed = ce_reader_listing(r);
    ce_strs paths = {0};
    bool together = false, has_environment = false, has_project = false;
    for (size_t i = 0; i < targets.len; i++) {
        const char *path = ce_target_path(r->arena, targets.at[i]);
        CE_PUSH(r->arena, paths, path);
        has_environment |= is_environment(r, path);
        has_project |= is_project(r, path);
        if (path)
            continue;
        ce_required line;
        ce_error *err = parse_typed(r, targets.at[i], &line, &together);
        if (err && ce_is_folder(targets.at[i]))
            return ce_hint(err, "for the folder of that name, write ./%s", targets.at[i]);
        CE_TRY(err);
        CE_PUSH(r->arena, typed.lines, line);
    }
    for (size_t i = 0, next = 0; i < paths.len; i++) {
        const char *path = paths.at[i];
        bool found;
        if (is_environment(r, path))
            CE_TRY(ce_read_environment(r, path, has_project));
        else if (is_project(r, path))
            CE_TRY(has_environment ? NULL : read_project(r, path, false));
        else if (path)
            CE_TRY(ce_read_wheel(r, path));
        else if (!together)
            CE_TRY(read_typed(r, &typed.lines.at[next++]));
        else if (next++ == 0)
            CE_TRY(ce_wants_add_listed(r->arena, &typed, r->out, &found));
    }
    for (size_t i = 0; has_environment && i < paths.len; i++)
        if (is_project(r, paths.at[i]))
            CE_TRY(read_project(r, paths.at[i], true));
    return NULL;
}

static ce_error *find_python(ce_wants_reader *r)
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

static ce_error *read_binding(ce_wants_reader *r, const ce_framework *framework,
                              const char *version)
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
    CE_TRY(ce_want_match(r->arena, &want));
    CE_PUSH(r->arena, r->out->wants, want);
    return NULL;
}

ce_error *ce_wants_start(ce_ctx *ctx, const char *platform, ce_wants *out)
{
    *out = (ce_wants){0};
    CE_TRY(ce_catalog_load(ctx, &out->catalog));
    ce_catalog_select_for(&out->catalog, platform);
    return ce_package_rules_load(ctx, &out->rules);
}

ce_error *ce_wants_read(ce_ctx *ctx, const ce_request *request, ce_machines machines, ce_wants *out)
{
    const char *platform = machines.at[0].platform;
    *out = (ce_wants){0};
    if (!request->targets.len && !request->with.len)
        return NULL;
    ce_wants_reader r = {.ctx = ctx,
                         .arena = ctx->arena,
                         .request = request,
                         .machines = machines,
                         .platform = platform,
                         .out = out};
    CE_TRY(ce_wants_start(ctx, platform, out));
    ce_strs targets = {0};
    for (size_t i = 0; i < request->targets.len; i++)
        if (!ce_target_is_program(request->targets.at[i]))
            CE_PUSH(r.arena, targets, request->targets.at[i]);
    for (size_t i = 0; i < out->catalog.frameworks.len; i++) {
        const ce_framework *framework = &out->catalog.frameworks.at[i];
        if (framework->binding && ce_request_wants(request, framework->name, NULL))
            CE_PUSH(r.arena, r.supplied, framework->name);
    }
    if (targets.len || r.supplied.len)
        CE_TRY(find_python(&r));
    CE_TRY(read_targets(&r, targets));
    for (size_t i = 0; i < out->catalog.frameworks.len; i++) {
        const ce_framework *framework = &out->catalog.frameworks.at[i];
        const char *version;
        if (framework->binding && ce_request_wants(request, framework->name, &version))
            CE_TRY(read_binding(&r, framework, version));
    }
    return NULL;
}
