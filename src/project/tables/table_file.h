/* What the readers of TOML and YAML files share. Their errors name the file and the line. */
#pragma once

#include "project/files/reading.h"
#include "project/syntax/data.h"

enum { CE_LARGEST_LOCK_FILE = 32 * 1024 * 1024, CE_MOST_ENTRIES = 10000 };

typedef struct {
    ce_arena *arena;
    const char *path, *folder;
    const ce_data *root;
    ce_declared_options options; /* with a platform, even where the caller knows none */
    ce_declared *out;
    /* It lies outside the project's root, so it describes a dependency. Only the extras that were
     * asked for are taken then: no GPU extra, no default group, and no error for an unknown one. */
    bool as_dependency;
} ce_table_file;

typedef enum { CE_FILE_TOML, CE_FILE_TOML_LOCK, CE_FILE_YAML } ce_table_syntax;

ce_error *ce_table_open(ce_arena *arena, const char *path, ce_table_syntax syntax,
                        const ce_declared_options *options, ce_declared *out, ce_table_file *file);
/* What the dotted keys lead to from the root, or NULL. */
const ce_data *ce_table_at(const ce_table_file *file, const char *keys);
bool ce_table_has_beside(const ce_table_file *file, const char *name);
ce_origin ce_table_origin(const ce_table_file *file, const ce_data *node);
ce_error *ce_table_error(const ce_table_file *file, const ce_data *node, ce_error *error);

/* Refuses a node of another kind, or with more than CE_MOST_ENTRIES children. NULL passes. */
ce_error *ce_table_expect(const ce_table_file *file, const ce_data *node, ce_data_kind kind);
/* A table whose keys are packages or groups, with the keys normalised. NULL stays NULL. */
ce_error *ce_table_by_name(const ce_table_file *file, const ce_data *table, const ce_data **out);
/* Many keys take a table or an array of them. This gives an array. */
const ce_data *ce_table_as_array(const ce_table_file *file, const ce_data *node);
bool ce_table_is_true(const ce_data *table, const char *key);

/* Tests the marker that has this key in `table`. One that is missing holds. */
ce_error *ce_table_holds(const ce_table_file *file, const ce_data *table, const char *key,
                         const ce_marker_facts *facts, bool *holds);
/* The facts with one whole Python version, so that only one of several forks holds. A series
 * becomes its last release, and an unknown Python the newest that `python` allows. */
ce_marker_facts ce_table_one_python(const ce_table_file *file, ce_stated_list python);
/* Adds to `out->python`. */
ce_error *ce_table_add_python(const ce_table_file *file, const ce_data *node,
                              const char *specifiers);

/* A checked URL or absolute path. A relative path starts at the file's folder. */
ce_error *ce_table_place(const ce_table_file *file, const ce_data *node, const char *text,
                         const char **out);
/* Adds each URL or path of a string or an array to the list. */
ce_error *ce_table_add_places(const ce_table_file *file, const ce_data *node, ce_stated_list *list);
/* pip's URL for a commit of a repository. `revision` and `subdirectory` may be NULL. */
const char *ce_git_location(ce_arena *arena, const char *url, const char *revision,
                            const char *subdirectory);
/* Reads the keys git, url or path and those that go with them, as uv, Poetry and pixi have them. */
ce_error *ce_table_location(const ce_table_file *file, const ce_data *table, ce_required *required);

/* Reads a string that is a requirement, and does not test its marker. */
ce_error *ce_table_requirement(const ce_table_file *file, const ce_data *node, ce_required *out);
/* A requirement from its pieces. `extras` is an array or NULL. */
ce_error *ce_table_named(const ce_table_file *file, const ce_data *node, const char *name,
                         const ce_data *extras, const char *specifiers, ce_required *out);
/* Adds the requirement to the list if its marker holds. */
ce_error *ce_table_add(const ce_table_file *file, const ce_required *required,
                       ce_required_list *list);
/* The same for each string of an array, which may be NULL. */
ce_error *ce_table_add_all(const ce_table_file *file, const ce_data *array, ce_required_list *list);
