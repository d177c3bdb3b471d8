/* Folders that are Python packages: the project itself, and those that it depends on. */
#pragma once

#include "project/declared.h"

/* Reads a folder's pyproject.toml, setup.py and setup.cfg as one. `winner` is the one that gave the
 * dependencies. The file `first`, if there is one, goes before the others. */
ce_error *ce_read_package(ce_arena *arena, const char *folder, const char *first,
                          const ce_declared_options *options, ce_declared *out);

/* Makes the package the project itself, and adds the dependencies that the project lacks. */
void ce_adopt_package(ce_arena *arena, ce_declared *out, const ce_declared *package);

/* An extension needs the PyTorch that builds it, and seldom says so. */
void ce_require_torch(ce_arena *arena, ce_declared *out, ce_origin origin);

/* Adds the CUDA extensions in subfolders that no file names, with what they need. */
void ce_add_unnamed_extensions(ce_arena *arena, const ce_declared_options *options,
                               ce_declared *out);

/* Fills in `itself` and each dependency that is a folder from their own files, and adds what they
 * need. `adopted` says that the project's own package was read already. */
ce_error *ce_read_local_packages(ce_arena *arena, const ce_declared_options *options, bool adopted,
                                 ce_declared *out);
