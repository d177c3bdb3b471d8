/* What the readers of project files share. */
#pragma once

#include "project/declared.h"

enum { CE_LARGEST_PROJECT_FILE = 4 * 1024 * 1024 };

/* Reads a file that people edit, up to that size, and lists it in `out->files`. */
ce_error *ce_declared_text(ce_arena *arena, const char *path, ce_declared *out, char **text);

/* Puts "FILE, line N" before the message. NULL stays NULL. */
ce_error *ce_error_at(ce_arena *arena, ce_error *error, ce_origin origin);

/* Adds a warning that starts with the origin. Those past the fiftieth are dropped. */
void ce_declared_warn(ce_arena *arena, ce_declared *out, ce_origin origin, const char *format, ...)
    CE_PRINTF(4, 5);

/* Refuses text that is empty, starts with "-" or holds a control character, so that what passes is
 * one plain argument of a command and one line of a file. */
ce_error *ce_check_argument(ce_arena *arena, const char *text);

/* Sets a fact unless it is set already. */
void ce_state(ce_stated *fact, const char *value, ce_origin origin);
/* Adds a value unless the list has it, or has a hundred values already. */
void ce_stated_add(ce_arena *arena, ce_stated_list *list, const char *value, ce_origin origin);

/* The path of what is in `folder` under this name in any letter case, or NULL. */
const char *ce_find_any_case(ce_arena *arena, const char *folder, const char *name);

/* Reads a requirement or a location, with its extras and marker, and does not test the marker. A
 * relative path starts at the folder of the origin's file, or else at `root`. */
ce_error *ce_required_parse(ce_arena *arena, const char *text, ce_origin origin, const char *root,
                            ce_required *out);
/* Whether it has a setup.py or a pyproject.toml. */
bool ce_is_package_folder(ce_arena *arena, const char *path);
/* Whether it is an empty folder, as git leaves for a submodule that was not fetched. */
bool ce_is_submodule_missing(ce_arena *arena, const char *path);
/* A URL as it is, and a path or a file: URL as an absolute path. */
const char *ce_location_resolve(ce_arena *arena, const char *text, ce_origin origin,
                                const char *root);

/* The place of the package among the options' frameworks, or their count when it is none. */
size_t ce_framework_rank(const ce_declared_options *options, const char *name);
/* Whether the options count the package as a framework. NULL is none. */
bool ce_is_framework_package(const ce_declared_options *options, const char *name);

/* Says that the folder of the origin's file is a package, unless that is known already. */
void ce_set_itself(ce_arena *arena, ce_declared *out, ce_origin origin);
/* Names it, unless it has a name or the text is none. */
void ce_name_itself(ce_arena *arena, ce_declared *out, const char *name);
void ce_add_build_requires(ce_arena *arena, ce_required *package, ce_required_list more);
/* Adds specifiers such as ">=3.8, <3.12". Any other text gives a warning. */
void ce_add_python_limits(ce_arena *arena, ce_declared *out, const char *text, ce_origin origin);
