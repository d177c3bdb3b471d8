/* The standard tables of pyproject.toml. */
#include "project/tables/pyproject.h"

#include "platform/file.h"
#include "project/files/readers.h"
#include "project/tables/pixi.h"

typedef struct {
    ce_pyproject *project;
    const ce_table_file *file;
    /* By normalised name. The last two name requirements files. */
    const ce_data *extras, *groups, *setuptools_extras, *hatch_extras;
} reader;

static bool is_dynamic(const ce_table_file *file, const char *key)
{
    return ce_strs_has(ce_data_texts(file->arena, ce_table_at(file, "project.dynamic")), key);
}

static ce_error *add_files(const ce_table_file *file, const ce_data *names)
{
    CE_EACH_CHILD (name, ce_table_as_array(file, names)) {
        const char *path = NULL;
        CE_TRY(ce_table_place(file, name, name->text, &path));
        if (ce_is_file(path))
            CE_TRY(ce_read_requirements(file->arena, path, &file->options, file->out));
        else
            ce_declared_warn(file->arena, file->out, ce_table_origin(file, name),
                             "%.200s is missing", name->text);
    }
    return NULL;
}

static ce_error *add_group(const reader *r, const ce_data *group)
{
    const ce_table_file *file = r->file;
    CE_TRY(ce_table_expect(file, group, CE_DATA_ARRAY));
    CE_EACH_CHILD (item, group) {
        const char *included = ce_data_text(item, "include-group");
        ce_required required;
        if (!included) {
            CE_TRY(ce_table_requirement(file, item, &required));
            CE_TRY(ce_table_add(file, &required, &file->out->dependencies));
            continue;
        }
        included = ce_package_name(file->arena, included);
        if (!ce_data_get(r->groups, included))
            return ce_table_error(
                file, item,
                ce_hint(ce_fail(CE_BAD_INPUT, "there is no group \"%.100s\" to include", included),
                        "add it to [dependency-groups], or fix its name"));
        ce_strs_add(file->arena, &r->project->optionals.groups, included);
    }
    return NULL;
}

static ce_error *add_extra(const reader *r, const char *name)
{
    CE_TRY(ce_table_add_all(r->file, ce_data_get(r->extras, name), &r->file->out->dependencies));
    CE_TRY(add_files(r->file, ce_data_get(ce_data_get(r->setuptools_extras, name), "file")));
    return add_files(r->file, ce_data_get(r->hatch_extras, name));
}

/* A project that requires itself, as in all = ["project[a,b]"], means those extras. */
static void take_own_extras(ce_pyproject *project, size_t from)
{
    ce_required_list *list = &project->file.out->dependencies;
    size_t kept = from;
    for (size_t i = from; i < list->len; i++) {
        const ce_requirement *wanted = &list->at[i].requirement;
        if (!project->name || !ce_streq(wanted->name, project->name)) {
            list->at[kept++] = list->at[i];
            continue;
        }
        for (size_t j = 0; j < wanted->extras.len; j++)
            ce_optionals_take(project->file.arena, &project->optionals, wanted->extras.at[j]);
    }
    list->len = kept;
}

/* An extra or a group may bring others, so the lists grow while they are read. */
static ce_error *add_dependencies(const reader *r)
{
    const ce_table_file *file = r->file;
    const ce_optionals *chosen = &r->project->optionals;
    ce_required_list *list = &file->out->dependencies;
    CE_TRY(ce_table_add_all(file, ce_table_at(file, "project.dependencies"), list));
    CE_TRY(add_files(file, ce_table_at(file, "tool.setuptools.dynamic.dependencies.file")));
    CE_TRY(add_files(file, ce_table_at(file, "tool.hatch.metadata.hooks.requirements_txt.files")));
    CE_TRY(
        add_files(file, ce_table_at(file, "tool.hatch.metadata.hooks.requirements_txt.filename")));
    if (ce_strs_has(chosen->groups, "dev"))
        CE_TRY(ce_table_add_all(file, ce_table_at(file, "tool.uv.dev-dependencies"), list));
    take_own_extras(r->project, r->project->first);
    for (size_t extra = 0, group = 0; extra < chosen->extras.len || group < chosen->groups.len;) {
        size_t from = list->len;
        if (extra < chosen->extras.len)
            CE_TRY(add_extra(r, chosen->extras.at[extra++]));
        else
            CE_TRY(add_group(r, ce_data_get(r->groups, chosen->groups.at[group++])));
        take_own_extras(r->project, from);
    }
    return NULL;
}

ce_error *ce_table_build_requires(const ce_table_file *file, const ce_data *array,
                                  ce_required *required)
{
    ce_required_list needs = {0};
    CE_TRY(ce_table_expect(file, array, CE_DATA_ARRAY));
    CE_EACH_CHILD (item, array) {
        const ce_data *text = ce_data_get(item, "requirement");
        ce_required need;
        CE_TRY(ce_table_requirement(file, text ? text : item, &need));
        CE_TRY(ce_table_add(file, &need, &needs));
    }
    for (size_t i = 0; i < needs.len; i++)
        required->builds_on_torch |= ce_streq(needs.at[i].requirement.name, "torch");
    ce_add_build_requires(file->arena, required, needs);
    return NULL;
}

/* With no way to build it named, a project is an application that runs from its folder. */
static bool is_package(const ce_pyproject *project)
{
    const ce_table_file *file = &project->file;
    const char *by_uv = ce_data_text(ce_table_at(file, "tool.uv"), "package");
    if (ce_streq(by_uv, "false") ||
        ce_streq(ce_data_text(ce_table_at(file, "tool.poetry"), "package-mode"), "false"))
        return false;
    return project->name && (ce_table_has_beside(file, "setup.py") || by_uv ||
                             ce_table_at(file, "build-system") || file->as_dependency);
}

static ce_error *describe_itself(ce_pyproject *project)
{
    const ce_table_file *file = &project->file;
    ce_required *itself = &file->out->itself;
    const ce_data *name = ce_table_at(file, "project.name");
    name = name ? name : ce_table_at(file, "tool.poetry.name");
    ce_required named;
    /* Applications have all kinds of names, and nothing builds them. */
    if (name && ce_ok(ce_table_named(file, name, name->text, NULL, "", &named)))
        itself->requirement.name = project->name = named.requirement.name;
    if (is_package(project))
        ce_set_itself(file->arena, file->out,
                      ce_table_origin(file, name ? name : ce_table_at(file, "build-system")));
    const ce_data *python = ce_table_at(file, "project.requires-python");
    CE_TRY(ce_table_expect(file, python, CE_DATA_STRING));
    CE_TRY(ce_table_add_python(file, python, python ? python->text : NULL));
    return ce_table_build_requires(file, ce_table_at(file, "build-system.requires"), itself);
}

static ce_error *offer(reader *r)
{
    const ce_table_file *file = r->file;
    ce_optionals *optionals = &r->project->optionals;
    const struct {
        const char *keys;
        const ce_data **table;
    } tables[] = {
        {"project.optional-dependencies", &r->extras},
        {"tool.setuptools.dynamic.optional-dependencies", &r->setuptools_extras},
        {"tool.hatch.metadata.hooks.requirements_txt.optional-dependencies", &r->hatch_extras},
        {"dependency-groups", &r->groups}};
    for (size_t i = 0; i < CE_COUNT(tables); i++) {
        CE_TRY(ce_table_by_name(file, ce_table_at(file, tables[i].keys), tables[i].table));
        CE_TRY(ce_optionals_add_keys(file, *tables[i].table, tables[i].table != &r->groups,
                                     optionals));
    }
    optionals->may_lack_some =
        is_dynamic(file, "optional-dependencies")
            ? !r->setuptools_extras && !r->hatch_extras
            : !ce_table_at(file, "project") && !ce_table_at(file, "tool.poetry");
    optionals->may_lack_some |= ce_table_has_beside(file, "pixi.toml");
    CE_TRY(ce_uv_offer(r->project));
    CE_TRY(ce_poetry_offer(r->project));
    return ce_pixi_offer(file, ce_table_at(file, "tool.pixi"), optionals);
}

/* Then the groups here are not the project's dependencies, and must not pass for them. */
static bool leaves_dependencies_to_setup(const ce_table_file *file)
{
    bool left = ce_table_at(file, "project") ? is_dynamic(file, "dependencies")
                                             : !ce_table_at(file, "tool.poetry");
    return left && !ce_table_at(file, "tool.setuptools.dynamic.dependencies") &&
           !ce_table_at(file, "tool.pixi") &&
           (ce_table_has_beside(file, "setup.py") || ce_table_has_beside(file, "setup.cfg"));
}

ce_error *ce_pyproject_read(ce_arena *arena, const char *path, const ce_declared_options *options,
                            ce_declared *out, ce_pyproject *project)
{
    *project = (ce_pyproject){.first = out->dependencies.len};
    reader r = {.project = project, .file = &project->file};
    CE_TRY(ce_table_open(arena, path, CE_FILE_TOML, options, out, &project->file));
    CE_TRY(ce_table_expect(r.file, ce_table_at(r.file, "project"), CE_DATA_TABLE));
    CE_TRY(describe_itself(project));
    CE_TRY(offer(&r));
    CE_TRY(ce_optionals_choose(r.file, &project->optionals));
    /* pixi's tables describe the developers' environment, which is no part of the package. */
    if (!project->file.as_dependency)
        CE_TRY(ce_pixi_add(r.file, ce_table_at(r.file, "tool.pixi"), &project->optionals));
    project->file.options.markers.extras = project->optionals.extras;
    CE_TRY(add_dependencies(&r));
    /* Hashed requirements files close nothing that has other dependencies beside them. */
    out->closed = false;
    CE_TRY(ce_poetry_add(project));
    return ce_uv_add(project);
}

ce_error *ce_read_pyproject(ce_arena *arena, const char *path, const ce_declared_options *options,
                            ce_declared *out)
{
    ce_pyproject project;
    CE_TRY(ce_pyproject_read(arena, path, options, out, &project));
    if (leaves_dependencies_to_setup(&project.file))
        out->dependencies.len = project.first;
    return NULL;
}
