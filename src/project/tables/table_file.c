#include "project/tables/table_file.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"
#include "project/syntax/toml.h"
#include "project/syntax/yaml_tree.h"
#include "requirement/specifier.h"

enum { BEYOND_ANY_RELEASE = 99 };

ce_error *ce_table_open(ce_arena *arena, const char *path, ce_table_syntax syntax,
                        const ce_declared_options *options, ce_declared *out, ce_table_file *file)
{
    *file = (ce_table_file){.arena = arena,
                            .path = path,
                            .folder = ce_path_parent(arena, path),
                            .options = *options,
                            .out = out};
    file->as_dependency = out->folder && !ce_streq(out->folder, file->folder);
    /* These files list alternatives for each platform, of which only one may be taken. */
    if (!options->markers.platform)
        file->options.markers.platform = "linux-x86_64";
    char *text = NULL;
    CE_TRY(ce_read_text(
        arena, path, syntax == CE_FILE_TOML_LOCK ? CE_LARGEST_LOCK_FILE : CE_LARGEST_PROJECT_FILE,
        &text));
    ce_strs_add(arena, &out->files, path);
    ce_error *err = syntax == CE_FILE_YAML ? ce_yaml_parse(arena, text, &file->root)
                                           : ce_toml_parse(arena, text, strlen(text),
                                                           CE_TOML_OPEN_INLINE, &file->root);
    if (!err)
        return NULL;
    err->message = ce_format(err->arena, "%s, %s", ce_os_native_path(arena, path), err->message);
    return ce_hint(err, "fix that line; the file must be %s",
                   syntax == CE_FILE_YAML ? "YAML" : "TOML");
}

const ce_data *ce_table_at(const ce_table_file *file, const char *keys)
{
    return ce_data_at(file->arena, file->root, keys);
}

bool ce_table_has_beside(const ce_table_file *file, const char *name)
{
    return ce_is_file(ce_path(file->arena, file->folder, name));
}

ce_origin ce_table_origin(const ce_table_file *file, const ce_data *node)
{
    return (ce_origin){.file = file->path, .line = node ? node->line : 0};
}

ce_error *ce_table_error(const ce_table_file *file, const ce_data *node, ce_error *error)
{
    return ce_error_at(file->arena, error, ce_table_origin(file, node));
}

ce_error *ce_table_expect(const ce_table_file *file, const ce_data *node, ce_data_kind kind)
{
    static const char *const titles[] = {
        [CE_DATA_TABLE] = "a table", [CE_DATA_ARRAY] = "a list", [CE_DATA_STRING] = "a string"};
    if (!node || node->kind == CE_DATA_NULL ||
        (node->kind == kind && node->count <= CE_MOST_ENTRIES))
        return NULL;
    const char *name = node->key ? node->key : "this entry";
    ce_error *err =
        node->kind == kind
            ? ce_fail(CE_BAD_INPUT, "%.100s has more than %d entries", name, CE_MOST_ENTRIES)
            : ce_fail(CE_BAD_INPUT, "%.100s must be %s", name, titles[kind]);
    return ce_table_error(file, node, ce_hint(err, "fix that line, or name another file"));
}

static ce_data *add_copy(ce_arena *arena, ce_data *parent, const ce_data *node, const char *key)
{
    ce_data *copy = CE_NEW(arena, ce_data);
    *copy = *node;
    copy->key = key;
    copy->next = NULL;
    ce_data_add(arena, parent, copy);
    return parent;
}

ce_error *ce_table_by_name(const ce_table_file *file, const ce_data *table, const ce_data **out)
{
    *out = NULL;
    CE_TRY(ce_table_expect(file, table, CE_DATA_TABLE));
    if (!table)
        return NULL;
    ce_data *copy = CE_NEW(file->arena, ce_data);
    *copy = (ce_data){.kind = CE_DATA_TABLE, .key = table->key, .line = table->line};
    CE_EACH_CHILD (child, table)
        add_copy(file->arena, copy, child, ce_package_name(file->arena, child->key));
    *out = copy;
    return NULL;
}

const ce_data *ce_table_as_array(const ce_table_file *file, const ce_data *node)
{
    if (!node || node->kind == CE_DATA_ARRAY)
        return node;
    ce_data *array = CE_NEW(file->arena, ce_data);
    *array = (ce_data){.kind = CE_DATA_ARRAY, .key = node->key, .line = node->line};
    return add_copy(file->arena, array, node, NULL);
}

bool ce_table_is_true(const ce_data *table, const char *key)
{
    return ce_streq(ce_data_text(table, key), "true");
}

ce_error *ce_table_holds(const ce_table_file *file, const ce_data *table, const char *key,
                         const ce_marker_facts *facts, bool *holds)
{
    /* A lock's markers are long and many, so what testing them takes is not kept. */
    const ce_data *marker = ce_data_get(table, key);
    *holds = true;
    if (!marker)
        return NULL;
    ce_arena *scratch = ce_arena_new();
    ce_error *err = ce_marker_holds(scratch, marker->text, facts, holds);
    ce_arena_free(scratch);
    return ce_table_error(file, marker, err);
}

ce_marker_facts ce_table_one_python(const ce_table_file *file, ce_stated_list python)
{
    ce_arena *arena = file->arena;
    ce_marker_facts facts = file->options.markers;
    ce_strs specifiers = {0};
    for (size_t i = 0; i < python.len; i++)
        ce_strs_append(arena, &specifiers, ce_split(arena, python.at[i].value, ","));
    for (int minor = BEYOND_ANY_RELEASE; !facts.python; minor--) {
        const char *series = ce_format(arena, "3.%d", minor);
        if (!minor || ce_specifiers_meet(arena, specifiers, series, series))
            facts.python = series;
    }
    if (ce_version_parts(facts.python) < 3)
        facts.python = ce_format(arena, "%s.%d", facts.python, BEYOND_ANY_RELEASE);
    return facts;
}

ce_error *ce_table_add_python(const ce_table_file *file, const ce_data *node,
                              const char *specifiers)
{
    enum { LONGEST = 200 };
    ce_required python;
    if (ce_is_empty(specifiers))
        return NULL;
    if (strlen(specifiers) > LONGEST ||
        !ce_ok(ce_table_named(file, node, "python", NULL, specifiers, &python)))
        return ce_table_error(
            file, node,
            ce_hint(
                ce_fail(CE_BAD_INPUT, "\"%.100s\" is not a range of Python versions", specifiers),
                "write it as pip takes it, such as >=3.9,<3.13"));
    if (python.requirement.specifiers.len)
        ce_stated_add(file->arena, &file->out->python,
                      ce_join(file->arena, python.requirement.specifiers, ","), python.origin);
    return NULL;
}
