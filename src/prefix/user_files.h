/* What is in an environment's folder and is not as cudaenv made it. None of it is ever deleted. */
#pragma once

#include "config/context.h"
#include "platform/file.h"

typedef struct {
    ce_strs added;    /* files and whole folders that the list does not name */
    ce_strs replaced; /* what stands in place of a listed file, or was written into one */
} ce_user_files;

/* The paths are below `folder`. Without `compare`, listed files are taken to be unchanged. With a
 * damaged list nothing is known to be cudaenv's, so everything counts as added. */
ce_error *ce_user_files_find(ce_ctx *ctx, const char *folder, bool compare, ce_user_files *out);

/* Links or copies the added files into a new tree, wherever it has nothing of that name. */
ce_error *ce_user_files_carry(ce_ctx *ctx, const char *from, const char *to);

/* Before an old tree is deleted: sets aside, with a warning, each of its user's files that the
 * environment does not hold now. */
ce_error *ce_user_files_rescue(ce_ctx *ctx, const char *old, const char *name);

/* Refuses a folder on which something else is mounted, whose files would go with the tree. */
ce_error *ce_check_same_volume(const char *path, ce_file_info folder, uint64_t device);

/* "a, b and 7 more", for messages. */
const char *ce_some_paths(ce_arena *arena, ce_strs paths);

/* Moves a file of the home into HOME/set-aside, with a warning. */
ce_error *ce_set_aside(ce_ctx *ctx, const char *path);
