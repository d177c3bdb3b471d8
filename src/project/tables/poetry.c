/* [tool.poetry] of pyproject.toml. */
#include "project/tables/poetry_versions.h"
#include "project/tables/pyproject.h"

enum { MOST_SOURCES = 100 };

typedef struct {
    ce_pyproject *project;
    const ce_table_file *file;
    ce_marker_facts one_python;
    ce_map wanted; /* the optional packages that the chosen extras name */
} reader;

static const ce_data *source_named(const ce_table_file *file, const char *name)
{
    size_t seen = 0;
    CE_EACH_CHILD (source, ce_table_at(file, "tool.poetry.source"))
        if (name && seen++ < MOST_SOURCES && ce_streq_case(ce_data_text(source, "name"), name))
            return source;
    return NULL;
}

ce_error *ce_poetry_offer(ce_pyproject *project)
{
    const ce_table_file *file = &project->file;
    const ce_data *poetry = ce_table_at(file, "tool.poetry"),
                  *groups = ce_data_get(poetry, "group");
    ce_optional *optional = NULL;
    CE_TRY(ce_optionals_add_keys(file, ce_data_get(poetry, "extras"), true, &project->optionals));
    CE_TRY(ce_table_expect(file, groups, CE_DATA_TABLE));
    if (ce_data_get(poetry, "dev-dependencies"))
        CE_TRY(ce_optionals_add(file, poetry, "dev", &project->optionals, &optional));
    if (optional)
        optional->is_default_group = true;
    /* Poetry installs the standard groups too, unless its own table calls them optional. */
    const ce_data *tables[] = {
        poetry && !ce_table_at(file, "tool.uv") ? ce_table_at(file, "dependency-groups") : NULL,
        groups};
    for (size_t i = 0; i < CE_COUNT(tables); i++)
        CE_EACH_CHILD (group, tables[i]) {
            CE_TRY(ce_optionals_add(file, group, group->key, &project->optionals, &optional));
            if (optional)
                optional->is_default_group = !ce_table_is_true(group, "optional");
        }
    return NULL;
}

static ce_error *add_sources(const ce_table_file *file)
{
    const ce_data *sources = ce_table_at(file, "tool.poetry.source");
    CE_TRY(ce_table_expect(file, sources, CE_DATA_ARRAY));
    CE_EACH_CHILD (source, sources) {
        const char *url = ce_data_text(source, "url"), *priority = ce_data_text(source, "priority");
        if (!url || ce_streq(priority, "explicit") ||
            ce_streq_case(ce_data_text(source, "name"), "pypi"))
            continue;
        CE_TRY(ce_table_place(file, source, url, &url));
        if (ce_streq(priority, "default") || ce_table_is_true(source, "default"))
            ce_state(&file->out->index, url, ce_table_origin(file, source));
        else
            ce_stated_add(file->arena, &file->out->extra_indexes, url,
                          ce_table_origin(file, source));
    }
    return NULL;
}

/* Gives the table or constraint that holds, or NULL. Among several, an unknown Python is the
 * newest. */
static ce_error *choose_entry(const reader *r, const ce_data *dependency, const ce_data **out)
{
    const ce_marker_facts *facts = dependency->kind == CE_DATA_ARRAY && dependency->count > 1
                                       ? &r->one_python
                                       : &r->file->options.markers;
    *out = NULL;
    CE_EACH_CHILD (entry, ce_table_as_array(r->file, dependency)) {
        bool holds = false;
        CE_TRY(ce_poetry_holds(r->file, entry, facts, &holds));
        if (holds) {
            *out = entry;
            break;
        }
    }
    return NULL;
}

static ce_error *take_place(const ce_table_file *file, const ce_data *entry, ce_required *required)
{
    const char *name = ce_data_text(entry, "source");
    const char *url = ce_data_text(source_named(file, name), "url");
    if (url && !ce_streq_case(name, "pypi"))
        CE_TRY(ce_table_place(file, entry, url, &required->index));
    return ce_table_location(file, entry, required);
}

static ce_error *add_table(const reader *r, const ce_data *table)
{
    const ce_table_file *file = r->file;
    CE_TRY(ce_table_expect(file, table, CE_DATA_TABLE));
    CE_EACH_CHILD (dependency, table) {
        const ce_data *entry = NULL;
        ce_required required;
        if (ce_streq_case(dependency->key, "python"))
            continue;
        CE_TRY(choose_entry(r, dependency, &entry));
        if (!entry)
            continue;
        CE_TRY(ce_poetry_requirement(file, dependency->key, entry, &required));
        if (ce_table_is_true(entry, "optional") &&
            !ce_map_get(&r->wanted, required.requirement.name, NULL))
            continue;
        CE_TRY(take_place(file, entry, &required));
        CE_TRY(ce_table_add(file, &required, &file->out->dependencies));
    }
    return NULL;
}

/* Beside [project]'s dependencies, Poetry's only say where those come from. */
static ce_error *enrich(const reader *r, const ce_data *table)
{
    ce_required_list list = r->file->out->dependencies;
    CE_TRY(ce_table_by_name(r->file, table, &table));
    for (size_t i = r->project->first; i < list.len; i++) {
        const ce_data *entry = ce_data_get(table, list.at[i].requirement.name);
        if (entry)
            CE_TRY(choose_entry(r, entry, &entry));
        if (entry)
            CE_TRY(take_place(r->file, entry, &list.at[i]));
    }
    return NULL;
}

ce_error *ce_poetry_add(ce_pyproject *project)
{
    const ce_table_file *file = &project->file;
    ce_arena *arena = file->arena;
    const ce_data *poetry = ce_table_at(file, "tool.poetry"),
                  *main = ce_data_get(poetry, "dependencies");
    const ce_data *python = ce_data_get(main, "python");
    if (!poetry)
        return NULL;
    if (python)
        CE_TRY(ce_table_add_python(file, python, ce_poetry_specifiers(arena, python->text, true)));
    reader r = {.project = project,
                .file = file,
                .one_python = ce_table_one_python(file, file->out->python),
                .wanted.arena = arena};
    CE_EACH_CHILD (extra, ce_data_get(poetry, "extras")) {
        ce_strs names = ce_data_texts(arena, extra);
        bool taken = ce_strs_has(project->optionals.extras, ce_package_name(arena, extra->key));
        for (size_t i = 0; taken && i < names.len; i++)
            ce_map_put(&r.wanted, ce_package_name(arena, names.at[i]), 0);
    }
    CE_TRY(add_sources(file));
    CE_TRY(enrich(&r, main));
    if (!ce_table_at(file, "project.dependencies"))
        CE_TRY(add_table(&r, main));
    if (ce_strs_has(project->optionals.groups, "dev"))
        CE_TRY(add_table(&r, ce_data_get(poetry, "dev-dependencies")));
    CE_EACH_CHILD (group, ce_data_get(poetry, "group"))
        if (ce_strs_has(project->optionals.groups, ce_package_name(arena, group->key)))
            CE_TRY(add_table(&r, ce_data_get(group, "dependencies")));
    return NULL;
}
