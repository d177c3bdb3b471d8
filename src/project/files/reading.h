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
/* A URL as it is, and a path or a file: URL as an absolute path. */
const char *ce_location_resolve(ce_arena *arena, const char *text, ce_origin origin,
                                const char *root);
