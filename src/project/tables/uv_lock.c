/* uv.lock: the walk from the project to what `uv sync` would install. */
#include "project/files/readers.h"
#include "project/tables/uv_lock_source.h"

enum { LOCK_VERSION = 1, MOST_WALKS = 8, NEWEST_MINOR = 40, MOST_ENVIRONMENTS = 100 };

/* Sets `holds` when the array is missing, or when one of its markers holds. */
static ce_error *any_holds(const ce_table_file *file, const ce_data *markers,
                           const ce_marker_facts *facts, bool *holds)
{
    ce_arena *scratch = ce_arena_new();
    ce_error *err = NULL;
    *holds = !ce_data_first(markers);
    for (const ce_data *marker = ce_data_first(markers); marker && !err && !*holds;
         marker = marker->next)
        err = ce_table_error(file, marker, ce_marker_holds(scratch, marker->text, facts, holds));
    ce_arena_free(scratch);
    return err;
}

/* A lock may be made for only some platforms and Pythons, by tool.uv.environments. */
static ce_error *take_environments(ce_lock_walk *walk)
{
    const ce_table_file *file = &walk->file;
    const ce_data *markers = ce_data_get(file->root, "supported-markers");
    ce_marker_facts facts = file->options.markers;
    int first = -1, last = -1;
    if (!markers || markers->count > MOST_ENVIRONMENTS)
        return NULL;
    for (int minor = 0; minor <= NEWEST_MINOR; minor++) {
        bool holds = false;
        facts.python = ce_format(file->arena, "3.%d.99", minor);
        CE_TRY(any_holds(file, markers, &facts, &holds));
        first = holds && first < 0 ? minor : first;
        last = holds ? minor : last;
    }
    if (last < 0) {
        ce_declared_warn(file->arena, file->out, ce_table_origin(file, markers),
                         "it was not made for %s", facts.platform);
        walk->incomplete = true;
    }
    if (first > 0)
        CE_TRY(ce_table_add_python(file, markers, ce_format(file->arena, ">=3.%d", first)));
    if (last >= 0 && last < NEWEST_MINOR)
        CE_TRY(ce_table_add_python(file, markers, ce_format(file->arena, "<3.%d", last + 1)));
    return NULL;
}

static bool is_named_by(const ce_locked *package, const ce_data *edge)
{
    const char *version = ce_data_text(edge, "version");
    const ce_data *source = ce_data_get(package->node, "source");
    const ce_data *kind = ce_data_first(ce_data_get(edge, "source"));
    return (!version || ce_streq(version, package->version)) &&
           (!kind || ce_streq(kind->text, ce_data_text(source, kind->key)));
}

/* An edge names a version and a source where the lock has several. Without those, the forks decide.
 */
static ce_error *choose(const ce_lock_walk *walk, ce_locked *first, const ce_data *edge,
                        ce_locked **out)
{
    bool named =
        ce_data_get(edge, "source") || ce_data_get(edge, "version") || (first && !first->other);
    *out = NULL;
    for (ce_locked *package = first; package; package = package->other) {
        bool holds = is_named_by(package, edge);
        if (!named && package->reached) {
            *out = package;
            break;
        }
        if (!named)
            CE_TRY(any_holds(&walk->file, ce_data_get(package->node, "resolution-markers"),
                             &walk->facts, &holds));
        if (holds && ce_lock_walk_prefers(walk, package, *out))
            *out = package;
    }
    return NULL;
}

static ce_error *follow(ce_lock_walk *walk, const ce_data *edges)
{
    const ce_table_file *file = &walk->file;
    CE_TRY(ce_table_expect(file, edges, CE_DATA_ARRAY));
    CE_EACH_CHILD (edge, edges) {
        const char *name = ce_data_text(edge, "name");
        const ce_data *extras = ce_data_get(edge, ce_data_get(edge, "extra") ? "extra" : "extras");
        ce_locked *package = NULL;
        ce_required lacking;
        bool holds = false;
        CE_TRY(ce_table_holds(file, edge, "marker", &walk->facts, &holds));
        if (!holds)
            continue;
        CE_TRY(choose(walk, ce_lock_walk_find(walk, name), edge, &package));
        if (package) {
            ce_lock_walk_reach(walk, package, ce_data_texts(file->arena, extras));
            continue;
        }
        CE_TRY(ce_table_named(file, edge, name, extras, "", &lacking));
        CE_TRY(ce_table_add(file, &lacking, &walk->missing));
    }
    return NULL;
}

/* Markers test a choice among conflicting groups as an extra, such as "extra-4-demo-gpu". */
static const char *conflict_name(ce_arena *arena, const char *kind, const char *package,
                                 const char *name)
{
    return ce_format(arena, "%s-%zu-%s%s%s", kind, strlen(package), package, name ? "-" : "",
                     name ? name : "");
}

static ce_error *follow_groups(ce_lock_walk *walk, const ce_data *groups)
{
    ce_strs names = walk->project.optionals.groups;
    for (size_t i = 0; i < names.len; i++)
        CE_TRY(follow(walk, ce_data_get(groups, names.at[i])));
    return NULL;
}

/* A lock that names no project stands for the packages that nothing in it depends on. */
static ce_error *reach_all_tops(ce_lock_walk *walk)
{
    for (size_t i = 0; i < walk->packages.len; i++)
        CE_EACH_CHILD (edge, ce_data_get(walk->packages.at[i].node, "dependencies")) {
            ce_locked *needed = ce_lock_walk_find(walk, ce_data_text(edge, "name"));
            if (needed)
                needed->is_needed = true;
        }
    for (size_t i = 0; i < walk->packages.len; i++) {
        ce_locked *first = &walk->packages.at[i], *package = NULL;
        if (first == ce_lock_walk_find(walk, first->name) && !first->is_needed)
            CE_TRY(choose(walk, first, NULL, &package));
        if (package)
            ce_lock_walk_reach(walk, package, (ce_strs){0});
    }
    walk->incomplete = true;
    return NULL;
}

static ce_error *reach_roots(ce_lock_walk *walk, ce_locked *root)
{
    const ce_data *manifest = ce_data_get(walk->file.root, "manifest");
    const ce_data *groups = ce_data_get(manifest, "dependency-groups");
    if (root) {
        ce_lock_walk_reach(walk, root, walk->project.optionals.extras);
        return follow_groups(walk, ce_data_get(root->node, "dev-dependencies"));
    }
    /* A workspace whose root is no project stands for all its members. */
    CE_EACH_CHILD (name, ce_data_get(manifest, "members")) {
        ce_locked *member = ce_lock_walk_find(walk, name->text);
        if (!member)
            continue;
        ce_lock_walk_reach(walk, member, walk->project.optionals.extras);
        CE_TRY(follow_groups(walk, ce_data_get(member->node, "dev-dependencies")));
    }
    CE_TRY(follow(walk, ce_data_get(manifest, "requirements")));
    CE_TRY(follow_groups(walk, groups));
    return walk->steps.len || groups ? NULL : reach_all_tops(walk);
}

/* Adds the conflicting extras that the walk met, and says whether one was new. */
static bool activate_conflicts(ce_lock_walk *walk)
{
    ce_arena *arena = walk->file.arena;
    ce_map met = {.arena = arena};
    size_t before = walk->facts.extras.len;
    for (size_t i = 0; i < walk->steps.len; i++) {
        ce_lock_step step = walk->steps.at[i];
        ce_map_put(
            &met,
            conflict_name(arena, step.extra ? "extra" : "project", step.package->name, step.extra),
            0);
    }
    CE_EACH_CHILD (set, ce_data_get(walk->file.root, "conflicts"))
        CE_EACH_CHILD (item, set) {
            const char *package = ce_data_text(item, "package"),
                       *extra = ce_data_text(item, "extra");
            if (!package || ce_data_get(item, "group") ||
                walk->facts.extras.len >= CE_MOST_ENTRIES / 10)
                continue;
            const char *name = conflict_name(arena, extra ? "extra" : "project", package, extra);
            if (ce_map_get(&met, name, NULL))
                ce_strs_add(arena, &walk->facts.extras, name);
        }
    return walk->facts.extras.len > before;
}

/* An extra that a dependency turns on may change the markers, so the walk repeats until none does.
 */
static ce_error *walk_from(ce_lock_walk *walk, ce_locked *root)
{
    ce_arena *arena = walk->file.arena;
    const ce_optionals *chosen = &walk->project.optionals;
    walk->facts.extras = (ce_strs){0};
    for (size_t i = 0; root && i < chosen->extras.len; i++)
        CE_PUSH(arena, walk->facts.extras,
                conflict_name(arena, "extra", root->name, chosen->extras.at[i]));
    for (size_t i = 0; root && i < chosen->groups.len; i++)
        CE_PUSH(arena, walk->facts.extras,
                conflict_name(arena, "group", root->name, chosen->groups.at[i]));
    int walks = 0;
    do {
        ce_lock_walk_restart(walk);
        CE_TRY(reach_roots(walk, root));
        for (size_t i = 0; i < walk->steps.len; i++) {
            ce_lock_step step = walk->steps.at[i];
            const ce_data *extras = ce_data_get(step.package->node, "optional-dependencies");
            CE_TRY(follow(walk, step.extra ? ce_data_get(extras, step.extra)
                                           : ce_data_get(step.package->node, "dependencies")));
        }
    } while (activate_conflicts(walk) && ++walks < MOST_WALKS);
    return NULL;
}

/* With no pyproject.toml, the lock's own record of the project lists its groups. */
static ce_error *choose_from_lock(ce_lock_walk *walk, const ce_locked *root)
{
    const ce_table_file *file = &walk->file;
    ce_optionals *optionals = &walk->project.optionals;
    const ce_data *groups = ce_data_get(root->node, "dev-dependencies");
    CE_TRY(ce_optionals_add_keys(file, ce_data_get(root->node, "optional-dependencies"), true,
                                 optionals));
    CE_TRY(ce_optionals_add_keys(file, groups, false, optionals));
    ce_optional *dev = ce_optionals_find(optionals, "dev");
    if (dev)
        dev->is_default_group = ce_data_get(groups, "dev") != NULL;
    optionals->conflicts = ce_data_get(file->root, "conflicts");
    return ce_optionals_choose(file, optionals);
}

ce_error *ce_read_uv_lock(ce_arena *arena, const char *path, const ce_declared_options *options,
                          ce_declared *out)
{
    ce_lock_walk walk = {0};
    const ce_table_file *file = &walk.file;
    CE_TRY(ce_table_open(arena, path, CE_FILE_TOML_LOCK, options, out, &walk.file));
    const ce_data *version = ce_data_get(file->root, "version"),
                  *python = ce_data_get(file->root, "requires-python");
    int64_t number = 0;
    if (!version || !version->text || !ce_parse_count(version->text, &number) ||
        number != LOCK_VERSION || ce_data_get(file->root, "distribution"))
        return ce_table_error(
            file, version,
            ce_hint(ce_fail(CE_BAD_INPUT,
                            "cudaenv reads only version %d of uv's locks, with [[package]] tables",
                            LOCK_VERSION),
                    "name the pyproject.toml instead"));
    CE_TRY(ce_table_add_python(file, python, python ? python->text : NULL));
    CE_TRY(take_environments(&walk));
    CE_TRY(ce_lock_walk_start(&walk));
    ce_locked *root = NULL;
    for (size_t i = 0; i < walk.packages.len; i++) {
        const ce_data *source = ce_data_get(walk.packages.at[i].node, "source");
        walk.packages.at[i].registry = ce_data_text(source, "registry");
        if (ce_streq(ce_data_text(source, "editable"), ".") ||
            ce_streq(ce_data_text(source, "virtual"), "."))
            root = &walk.packages.at[i];
    }
    if (root && !walk.project.file.root)
        CE_TRY(choose_from_lock(&walk, root));
    CE_TRY(walk_from(&walk, root));
    CE_TRY(ce_uv_lock_add_reached(&walk, root));
    return ce_lock_walk_finish(&walk, "uv lock");
}
