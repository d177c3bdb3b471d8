/* Frees a copy of an ELF file from the folders that it was built in. */
#pragma once

#include "binfmt/binary.h"

/* Bytes to write over the file's own. The file keeps its size. */
typedef struct {
    size_t offset;
    ce_span bytes; /* empty when nothing has to change */
} ce_patch;

/* After the patch, LD_LIBRARY_PATH decides where the file's libraries are found. A dependency that
 * has a path keeps only its name. A run path other than $ORIGIN is dropped, or with
 * `keep_run_path` becomes a RUNPATH, which is searched after the variable. */
ce_patch ce_elf_drop_paths(ce_arena *arena, const ce_binary *binary, bool keep_run_path);
