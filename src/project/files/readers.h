/* One reader for each kind of project file. Each adds to `out` what its file declares, and leaves
 * `winner` and the choice among files to the caller. The path is absolute. */
#pragma once

#include "project/declared.h"

typedef ce_error *ce_file_reader(ce_arena *arena, const char *path,
                                 const ce_declared_options *options, ce_declared *out);

ce_file_reader ce_read_requirements;
ce_file_reader ce_read_pyproject; /* standard, uv's, Poetry's and pixi's tables */
ce_file_reader ce_read_uv_lock;
ce_file_reader ce_read_poetry_lock;
ce_file_reader ce_read_pixi;
ce_file_reader ce_read_conda_environment;
ce_file_reader ce_read_setup_py;
ce_file_reader ce_read_setup_cfg;
ce_file_reader ce_read_dockerfile;
ce_file_reader ce_read_cmake_lists;

/* Adds one line of a requirements file, as in conda's `pip:` list: a requirement, a location, or an
 * option such as -r, -e or --index-url. Paths start at the folder of the origin's file. */
ce_error *ce_read_requirement_line(ce_arena *arena, const char *line, ce_origin origin,
                                   const ce_declared_options *options, ce_declared *out);
