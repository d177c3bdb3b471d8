/* Which file or folder the text after --for means. */
#pragma once

#include "plan/request.h"

/* For a request that was just typed: makes the paths after --for and --python absolute. From then
 * on, and so in a lock or a receipt, any other value is a name and never a path. */
void ce_request_anchor(ce_arena *arena, ce_request *request);

/* The target that means the files of a project's folder, and never its .venv: FOLDER/. */
const char *ce_project_target(ce_arena *arena, const char *folder);
bool ce_target_is_project_files(const char *target);

/* Whether it is any other folder that is no Python environment. */
bool ce_target_is_folder(ce_arena *arena, const char *target);
/* The folder's .venv or venv, or NULL. */
const char *ce_folder_environment(ce_arena *arena, const char *folder);

/* The interpreter that a request names by --python or --for, or NULL. */
const char *ce_request_python(ce_arena *arena, const ce_request *request);

/* The file or folder that a target of an anchored request means, or NULL. */
const char *ce_target_path(ce_arena *arena, const char *target);
bool ce_is_interpreter(const char *path); /* by its name */
/* Whether it is a compiled program or library, other than a Python. */
bool ce_target_is_program(const char *target);
