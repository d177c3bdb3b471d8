/* A compiled program with the libraries of its own project. Nothing is run. */
#pragma once

#include "binfmt/binary.h"
#include "manifest/library_names.h"

/* Whether the file starts as an ELF or a PE file does. */
bool ce_is_compiled(const char *path);

typedef CE_VEC(ce_binary) ce_binaries;

/* The program comes first. Its libraries are those, other than NVIDIA's, that lie beside it or on
 * a run path. `named` gets the names of the other libraries that they may open. */
ce_error *ce_program_files(ce_arena *arena, const ce_library_names *names, const char *path,
                           ce_binaries *out, ce_strs *named);
