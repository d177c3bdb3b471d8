/* poetry.lock: the walk from pyproject.toml's dependencies to what `poetry install` would install.
 */
#include "project/files/readers.h"
#include "project/tables/locked.h"
#include "project/tables/poetry_versions.h"

enum { MOST_WALKS = 8, MOST_LIMITS = 100 };

typedef struct {
    ce_lock_walk walk;
    bool again; /* a package that was reached does not meet a constraint that came later */
} reader;

/* From format 2.1 on, an entry has a marker, or one for each group. */
static ce_error *suits_machine(const ce_lock_walk *walk, const ce_locked *package, bool *holds)
{
    const ce_table_file *file = &walk->file;
    const ce_data *markers = ce_data_get(package->node, "markers");
    CE_TRY(ce_table_holds(file, package->node, "markers", &walk->facts, holds));
    if (!ce_data_is(markers, CE_DATA_TABLE))
        return NULL;
    *holds = false;
    CE_EACH_CHILD (group, ce_data_get(package->node, "groups"))
        if (!*holds && group->text &&
            (ce_streq(group->text, "main") ||
             ce_strs_has(walk->project.optionals.groups,
                         ce_package_name(file->arena, group->text))))
            CE_TRY(ce_table_holds(file, markers, group->text, &walk->facts, holds));
    return NULL;
}

static bool meets(const ce_lock_walk *walk, const ce_locked *package, ce_strs limits)
{
    for (size_t i = 0; package->version && i < limits.len; i++)
        if (!ce_poetry_allows(walk->file.arena, limits.at[i], false, package->version))
            return false;
    return true;
}

/* Among several entries of a name, the constraints count most, then the source that pyproject.toml
 * names, then the machine. */
static ce_error *choose(reader *r, ce_locked *first, const ce_required *wanted, ce_locked **out)
{
    ce_lock_walk *walk = &r->walk;
    int best = -1;
    *out = first;
    for (ce_locked *package = first->other ? first : NULL; package; package = package->other) {
        bool fits = meets(walk, package, first->limits), holds = false;
        if (package->reached) {
            r->again |= !fits;
            *out = package;
            return NULL;
        }
        CE_TRY(suits_machine(walk, package, &holds));
        const char *local = wanted->requirement.local;
        bool placed = local ? ce_streq(local, package->required.requirement.local)
                            : wanted->index && ce_streq(wanted->index, package->registry);
        bool runs =
            ce_poetry_allows(walk->file.arena, ce_data_text(package->node, "python-versions"), true,
                             walk->facts.python);
        int score =
            16 * fits + 8 * placed + 4 * holds + 2 * runs + (!wanted->index && !package->registry);
        if (score > best || (score == best && ce_lock_walk_prefers(walk, package, *out)))
            *out = package;
        best = CE_MAX(best, score);
    }
    return NULL;
}

static ce_error *require(reader *r, const ce_required *wanted, const char *constraint)
{
    ce_lock_walk *walk = &r->walk;
    ce_locked *first = ce_lock_walk_find(walk, wanted->requirement.name), *package = NULL;
    if (!first)
        return ce_streq(wanted->requirement.name, walk->project.name)
                   ? NULL
                   : ce_table_add(&walk->file, wanted, &walk->missing);
    if (first->other && constraint && first->limits.len < MOST_LIMITS)
        ce_strs_add(walk->file.arena, &first->limits, constraint);
    CE_TRY(choose(r, first, wanted, &package));
    ce_lock_walk_reach(walk, package, wanted->requirement.extras);
    return NULL;
}

/* An extra lists its packages as "name[extras] (constraint)". It may list its own package. */
static ce_error *names_of_extra(reader *r, ce_lock_step step, ce_map *names)
{
    const ce_table_file *file = &r->walk.file;
    const ce_data *extras = NULL;
    CE_TRY(ce_table_by_name(file, ce_data_get(step.package->node, "extras"), &extras));
    ce_strs texts = ce_data_texts(file->arena, ce_data_get(extras, step.extra));
    for (size_t i = 0; i < texts.len; i++) {
        ce_requirement listed;
        if (!ce_ok(ce_requirement_parse(
                file->arena, ce_strndup(file->arena, texts.at[i], strcspn(texts.at[i], " (;@")),
                &listed)))
            continue;
        ce_map_put(names, listed.name, 0);
        if (ce_streq(listed.name, step.package->name))
            ce_lock_walk_reach(&r->walk, step.package, listed.extras);
    }
    return NULL;
}

static ce_error *follow(reader *r, ce_lock_step step)
{
    const ce_table_file *file = &r->walk.file;
    const ce_data *dependencies = ce_data_get(step.package->node, "dependencies");
    ce_marker_facts facts = r->walk.facts;
    ce_map optional = {.arena = file->arena};
    facts.extras = CE_STRS(file->arena, step.extra);
    if (step.extra)
        CE_TRY(names_of_extra(r, step, &optional));
    if (step.extra && !optional.len)
        return NULL;
    CE_TRY(ce_table_expect(file, dependencies, CE_DATA_TABLE));
    CE_EACH_CHILD (dependency, dependencies) {
        bool listed = step.extra &&
                      ce_map_get(&optional, ce_package_name(file->arena, dependency->key), NULL);
        CE_EACH_CHILD (entry, ce_table_as_array(file, dependency)) {
            bool holds = step.extra ? listed : !ce_table_is_true(entry, "optional");
            ce_required wanted;
            if (holds)
                CE_TRY(ce_poetry_holds(file, entry, &facts, &holds));
            if (!holds)
                continue;
            /* Old packages have constraints that only Poetry reads, and the lock has settled them.
             */
            if (!ce_ok(ce_poetry_requirement(file, dependency->key, entry, &wanted)))
                CE_TRY(ce_table_named(file, entry, dependency->key, ce_data_get(entry, "extras"),
                                      "", &wanted));
            CE_TRY(require(r, &wanted, entry->text ? entry->text : ce_data_text(entry, "version")));
        }
    }
    return NULL;
}

/* With no pyproject.toml, the lock stands for the packages that nothing in it depends on. */
static ce_error *require_all_tops(reader *r)
{
    ce_lock_walk *walk = &r->walk;
    for (size_t i = 0; i < walk->packages.len; i++)
        CE_EACH_CHILD (dependency, ce_data_get(walk->packages.at[i].node, "dependencies")) {
            ce_locked *needed = ce_lock_walk_find(walk, dependency->key);
            if (needed)
                needed->is_needed = true;
        }
    for (size_t i = 0; i < walk->packages.len; i++) {
        const ce_locked *package = &walk->packages.at[i];
        bool holds = false;
        CE_TRY(suits_machine(walk, package, &holds));
        if (holds && !ce_lock_walk_find(walk, package->name)->is_needed &&
            !ce_table_is_true(package->node, "optional"))
            CE_TRY(require(r, &(ce_required){.requirement.name = package->name}, NULL));
    }
    walk->incomplete = true;
    return NULL;
}

static ce_error *walk_once(reader *r)
{
    ce_lock_walk *walk = &r->walk;
    ce_lock_walk_restart(walk);
    r->again = false;
    if (!walk->project.file.root)
        CE_TRY(require_all_tops(r));
    for (size_t i = 0; i < walk->asked.len; i++) {
        const ce_required *wanted = &walk->asked.at[i];
        CE_TRY(require(r, wanted, ce_join(walk->file.arena, wanted->requirement.specifiers, ",")));
    }
    for (size_t i = 0; i < walk->steps.len; i++)
        CE_TRY(follow(r, walk->steps.at[i]));
    return NULL;
}

static ce_error *take_source(const ce_table_file *file, ce_locked *package)
{
    const ce_data *source = ce_data_get(package->node, "source");
    const char *type = ce_data_text(source, "type"), *url = ce_data_text(source, "url");
    const char *folder = ce_data_text(source, "subdirectory"),
               *reference = ce_data_text(source, "reference");
    const char *commit = ce_data_text(source, "resolved_reference");
    ce_required *required = &package->required;
    if (!url || (package->registry && ce_streq_case(reference, "pypi")))
        return NULL;
    if (package->registry)
        return ce_table_place(file, source, url, &required->index);
    if (ce_streq(type, "git"))
        url = ce_git_location(file->arena, url, commit ? commit : reference, folder);
    else if (folder)
        url = ce_format(file->arena, "%s#subdirectory=%s", url, folder);
    required->editable = ce_streq(type, "directory") && ce_table_is_true(package->node, "develop");
    return ce_table_place(file, source, url, &required->location);
}

/* Before format 2, the files of all packages stand in [metadata.files]. */
static ce_error *add_reached(ce_lock_walk *walk)
{
    const ce_table_file *file = &walk->file;
    const ce_data *all_files = NULL;
    CE_TRY(ce_table_by_name(file, ce_table_at(file, "metadata.files"), &all_files));
    for (size_t i = 0; i < walk->packages.len; i++) {
        ce_locked *package = &walk->packages.at[i];
        const ce_data *own = ce_data_get(package->node, "files");
        ce_locked_files files = {0};
        if (!package->reached)
            continue;
        CE_EACH_CHILD (item, own ? own : ce_data_get(all_files, package->name))
            CE_PUSH(file->arena, files,
                    (ce_locked_file){.name = ce_data_text(item, "file"),
                                     .hash = ce_data_text(item, "hash")});
        CE_TRY(take_source(file, package));
        CE_TRY(ce_lock_walk_add(walk, package, files));
    }
    return NULL;
}

ce_error *ce_read_poetry_lock(ce_arena *arena, const char *path, const ce_declared_options *options,
                              ce_declared *out)
{
    reader r = {0};
    ce_lock_walk *walk = &r.walk;
    CE_TRY(ce_table_open(arena, path, CE_FILE_TOML_LOCK, options, out, &walk->file));
    const ce_data *python = ce_table_at(&walk->file, "metadata.python-versions");
    if (python)
        CE_TRY(ce_table_add_python(&walk->file, python,
                                   ce_poetry_specifiers(arena, python->text, true)));
    CE_TRY(ce_lock_walk_start(walk));
    walk->facts.extras = walk->project.optionals.extras;
    for (size_t i = 0; i < walk->packages.len; i++) {
        const ce_data *source = ce_data_get(walk->packages.at[i].node, "source");
        if (!ce_data_text(source, "type") || ce_streq(ce_data_text(source, "type"), "legacy"))
            walk->packages.at[i].registry = ce_data_text(source, "url");
    }
    int walks = 0;
    do
        CE_TRY(walk_once(&r));
    while (r.again && ++walks < MOST_WALKS);
    CE_TRY(add_reached(walk));
    return ce_lock_walk_finish(walk, "poetry lock");
}
