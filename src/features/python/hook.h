/* The start-up hook (templates/hook.py), in a prefix and in a linked virtual environment. */
#pragma once

#include "features/python/installed.h"
#include "prefix/env.h"
#include "prefix/tree.h"

/* The prefix's folder that activation puts on PYTHONPATH. */
#define CE_BOOT_FOLDER "python/boot"

/* Adds that folder's files. */
ce_error *ce_hook_add(ce_ctx *ctx, ce_tree *tree);

typedef struct {
    const char *folder; /* of the CUDA environment, which may be gone; NULL when not linked */
    bool own_libraries; /* its packages bring CUDA libraries, so the loader's path is left alone */
} ce_link;

ce_link ce_link_read(ce_arena *arena, const ce_python *python);

/* Fails unless it is a virtual or conda environment that can take a link. */
ce_error *ce_link_check(ce_arena *arena, const ce_python *python);
/* Replaces any earlier link. `found` is what the interpreter holds. */
ce_error *ce_link_write(ce_ctx *ctx, const ce_catalog *catalog, ce_found_frameworks found,
                        const ce_python *python, const ce_env *env, ce_link *out);
/* Removes all that ce_link_write() made. Fine when there is nothing. */
ce_error *ce_link_remove(ce_arena *arena, const ce_python *python);
