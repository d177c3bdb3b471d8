/* [tool.uv] of pyproject.toml: sources, indexes, constraints and overrides. */
#include "project/tables/pyproject.h"
#include "project/tables/uv_workspace.h"

enum { MOST_CHOICES = 100 };

typedef struct {
    ce_pyproject *project;
    ce_uv_workspace workspace;
    ce_marker_facts facts;
} reader;

static const ce_data *index_named(const ce_table_file *file, const char *name)
{
    size_t seen = 0;
    CE_EACH_CHILD (index, ce_table_at(file, "tool.uv.index"))
        if (name && seen++ < MOST_CHOICES && ce_streq(ce_data_text(index, "name"), name))
            return index;
    return NULL;
}

/* The user's own index stands for the usual one, whatever address the project has for it. */
static bool is_usual(const ce_data *index)
{
    return ce_streq_case(ce_data_text(index, "name"), "pypi");
}

static const char *condition_of(ce_arena *arena, const ce_data *source)
{
    const char *name = ce_data_text(source, "extra");
    name = name ? name : ce_data_text(source, "group");
    return name ? ce_package_name(arena, name) : NULL;
}

/* An extra such as "gpu" tells its CUDA through the index that it selects. */
static ce_error *learn_cuda(ce_pyproject *project, const ce_data *source)
{
    const ce_table_file *file = &project->file;
    ce_optional *optional =
        ce_optionals_find(&project->optionals, condition_of(file->arena, source));
    const char *url = ce_data_text(index_named(file, ce_data_text(source, "index")), "url");
    bool holds = false;
    CE_TRY(ce_table_holds(file, source, "marker", &file->options.markers, &holds));
    if (optional && holds && !optional->cuda)
        optional->cuda = ce_cuda_of_variant(file->arena, url);
    return NULL;
}

ce_error *ce_uv_offer(ce_pyproject *project)
{
    const ce_table_file *file = &project->file;
    ce_optionals *optionals = &project->optionals;
    const ce_data *uv = ce_table_at(file, "tool.uv"), *defaults = ce_data_get(uv, "default-groups");
    if (!uv && !ce_table_has_beside(file, "uv.lock"))
        return NULL;
    ce_optional *dev = NULL;
    if (ce_data_get(uv, "dev-dependencies"))
        CE_TRY(ce_optionals_add(file, uv, "dev", optionals, &dev));
    CE_TRY(ce_table_expect(file, ce_table_as_array(file, defaults), CE_DATA_ARRAY));
    ce_strs names = defaults ? ce_data_texts(file->arena, defaults) : CE_STRS(file->arena, "dev");
    if (defaults && ce_streq(defaults->text, "all")) {
        names = CE_STRS(file->arena, "dev");
        CE_EACH_CHILD (group, ce_table_at(file, "dependency-groups"))
            CE_PUSH(file->arena, names, group->key);
    }
    for (size_t i = 0; i < names.len; i++) {
        ce_optional *group =
            ce_optionals_find(optionals, ce_package_name(file->arena, names.at[i]));
        if (group)
            group->is_default_group = true;
    }
    optionals->conflicts = ce_data_get(uv, "conflicts");
    CE_EACH_CHILD (sources, ce_data_get(uv, "sources"))
        CE_EACH_CHILD (source, ce_table_as_array(file, sources))
            CE_TRY(learn_cuda(project, source));
    return NULL;
}

static ce_error *add_index(ce_pyproject *project, const ce_table_file *file, const ce_data *index)
{
    const char *url = NULL;
    CE_TRY(
        ce_table_place(file, index, index->text ? index->text : ce_data_text(index, "url"), &url));
    if (is_usual(index)) {
        project->usual_url = url;
        return NULL;
    }
    CE_PUSH(file->arena, project->index_urls, url);
    ce_origin origin = ce_table_origin(file, index);
    if (ce_streq(ce_data_text(index, "format"), "flat"))
        ce_stated_add(file->arena, &file->out->find_links, url, origin);
    else if (ce_table_is_true(index, "explicit"))
        return NULL;
    else if (ce_table_is_true(index, "default") || ce_streq(index->key, "index-url"))
        ce_state(&file->out->index, url, origin);
    else
        ce_stated_add(file->arena, &file->out->extra_indexes, url, origin);
    return NULL;
}

static ce_error *add_indexes(ce_pyproject *project, const ce_table_file *file, const char *keys)
{
    static const char *const lists[] = {"index", "extra-index-url"};
    const ce_data *table = ce_table_at(file, keys), *main_index = ce_data_get(table, "index-url");
    for (size_t i = 0; i < CE_COUNT(lists); i++) {
        const ce_data *list = ce_table_as_array(file, ce_data_get(table, lists[i]));
        CE_TRY(ce_table_expect(file, list, CE_DATA_ARRAY));
        CE_EACH_CHILD (index, list)
            CE_TRY(add_index(project, file, index));
    }
    if (main_index)
        CE_TRY(add_index(project, file, main_index));
    return ce_table_add_places(file, ce_data_get(table, "find-links"), &file->out->find_links);
}

static ce_error *apply_source(const reader *r, const ce_table_file *file, const ce_data *source,
                              ce_required *required)
{
    const char *name = ce_data_text(source, "index");
    if (ce_table_is_true(source, "workspace")) {
        for (size_t i = 0; i < r->workspace.members.len; i++)
            if (ce_streq(r->workspace.members.at[i].requirement.name, required->requirement.name))
                required->location = r->workspace.members.at[i].location;
        required->editable =
            required->location && !ce_streq(ce_data_text(source, "editable"), "false");
        if (!required->location)
            ce_declared_warn(file->arena, file->out, ce_table_origin(file, source),
                             "the workspace has no member %s", required->requirement.name);
    }
    if (!name)
        return ce_table_location(file, source, required);
    const ce_data *index = index_named(file, name);
    if (!index)
        index = index_named(file = &r->workspace.file, name);
    if (!index)
        return ce_table_error(&r->project->file, source,
                              ce_hint(ce_fail(CE_BAD_INPUT, "there is no index \"%.100s\"", name),
                                      "add it as a [[tool.uv.index]]"));
    if (is_usual(index) || ce_streq(ce_data_text(index, "format"), "flat"))
        return NULL;
    return ce_table_place(file, index, ce_data_text(index, "url"), &required->index);
}

static ce_error *choose_source(const reader *r, const ce_table_file *file, const ce_data *sources,
                               ce_required *required)
{
    size_t seen = 0;
    CE_EACH_CHILD (source, ce_table_as_array(file, sources)) {
        if (++seen > MOST_CHOICES)
            return ce_table_error(
                file, source,
                ce_fail(CE_BAD_INPUT, "a package has more than %d sources", MOST_CHOICES));
        const char *condition = condition_of(file->arena, source);
        bool holds = false;
        CE_TRY(ce_table_expect(file, source, CE_DATA_TABLE));
        CE_TRY(ce_table_holds(file, source, "marker", &r->facts, &holds));
        if (holds && (!condition || ce_optionals_taken(&r->project->optionals, condition)))
            return apply_source(r, file, source, required);
    }
    return NULL;
}

/* A member has the sources of its workspace, unless it names its own. */
static ce_error *apply_sources(const reader *r, ce_required_list list, size_t first)
{
    const ce_table_file *own = &r->project->file, *root = &r->workspace.file;
    const ce_data *own_sources = NULL, *root_sources = NULL;
    CE_TRY(ce_table_by_name(own, ce_table_at(own, "tool.uv.sources"), &own_sources));
    CE_TRY(ce_table_by_name(root, ce_table_at(root, "tool.uv.sources"), &root_sources));
    for (size_t i = first; i < list.len; i++) {
        const char *name = list.at[i].requirement.name;
        const ce_data *sources = ce_data_get(own_sources, name);
        if (!list.at[i].location)
            CE_TRY(choose_source(r, sources ? own : root,
                                 sources ? sources : ce_data_get(root_sources, name), &list.at[i]));
    }
    return NULL;
}

/* An override replaces every requirement on its package, and so drops it where no marker holds. */
static ce_error *apply_overrides(const reader *r)
{
    const ce_table_file *root = &r->workspace.file;
    const ce_data *array = ce_table_at(root, "tool.uv.override-dependencies");
    ce_declared *out = root->out;
    ce_map overridden = {.arena = root->arena};
    CE_TRY(ce_table_expect(root, array, CE_DATA_ARRAY));
    CE_EACH_CHILD (item, array) {
        ce_required override;
        size_t before = out->overrides.len;
        /* A table limits an override to what one package requires. */
        if (item->kind == CE_DATA_TABLE)
            continue;
        CE_TRY(ce_table_requirement(root, item, &override));
        CE_TRY(ce_table_add(root, &override, &out->overrides));
        const char *name = override.requirement.name;
        if (name && (out->overrides.len > before || !ce_map_get(&overridden, name, NULL)))
            ce_map_put(&overridden, name, out->overrides.len > before ? before : SIZE_MAX);
    }
    size_t kept = r->project->first;
    for (size_t i = kept; i < out->dependencies.len; i++) {
        ce_required required = out->dependencies.at[i];
        size_t at = 0;
        bool found =
            required.requirement.name && ce_map_get(&overridden, required.requirement.name, &at);
        if (!found || at != SIZE_MAX)
            out->dependencies.at[kept++] = found ? out->overrides.at[at] : required;
    }
    out->dependencies.len = kept;
    return NULL;
}

ce_error *ce_uv_mark_builds(const ce_table_file *file, ce_required_list dependencies)
{
    const ce_data *needs = NULL,
                  *unisolated = ce_table_at(file, "tool.uv.no-build-isolation-package");
    ce_map names = {.arena = file->arena};
    CE_TRY(ce_table_by_name(file, ce_table_at(file, "tool.uv.extra-build-dependencies"), &needs));
    CE_EACH_CHILD (name, unisolated)
        ce_map_put(&names, ce_package_name(file->arena, name->text ? name->text : ""), 0);
    bool has_torch = false;
    for (size_t i = 0; i < dependencies.len; i++)
        has_torch |= ce_streq(dependencies.at[i].requirement.name, "torch");
    for (size_t i = 0; i < dependencies.len; i++) {
        ce_required *required = &dependencies.at[i];
        const char *name = required->requirement.name;
        required->builds_on_torch |= has_torch && name && ce_map_get(&names, name, NULL);
        CE_TRY(ce_table_build_requires(file, ce_data_get(needs, name), required));
    }
    return NULL;
}

ce_error *ce_uv_add(ce_pyproject *project)
{
    const ce_table_file *file = &project->file;
    ce_declared *out = file->out;
    reader r = {.project = project, .facts = ce_table_one_python(file, out->python)};
    CE_TRY(ce_uv_workspace_find(file, &r.workspace));
    const ce_table_file *root = &r.workspace.file;
    /* A workspace whose root is no project stands for all its members. */
    for (size_t i = 0; !ce_table_at(file, "project") && i < r.workspace.members.len; i++)
        CE_TRY(ce_table_add(file, &r.workspace.members.at[i], &out->dependencies));
    CE_TRY(add_indexes(project, file, "tool.uv"));
    CE_TRY(add_indexes(project, file, "tool.uv.pip"));
    if (root->root != file->root)
        CE_TRY(add_indexes(project, root, "tool.uv"));
    CE_TRY(ce_table_add_all(root, ce_table_at(root, "tool.uv.constraint-dependencies"),
                            &out->constraints));
    CE_TRY(apply_overrides(&r));
    CE_TRY(apply_sources(&r, out->dependencies, project->first));
    CE_TRY(apply_sources(&r, out->overrides, 0));
    return ce_uv_mark_builds(root, out->dependencies);
}
