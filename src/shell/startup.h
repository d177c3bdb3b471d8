/* The block in a shell's start-up file that loads the hook. The rest of the file stays byte for
 * byte as it is. With the context's `dry_run`, nothing is written. */
#pragma once

#include "shell/shell.h"

typedef struct {
    const char *file; /* native */
    bool changed;
    ce_strs block;     /* the lines that load cudaenv, as they are after the change */
    ce_strs old_block; /* and before it */
    size_t own_line;   /* the number of a line of the user's that loads the hook, or 0 */
    /* The file that bash reads at a login, if that does not lead to this one; else NULL. */
    const char *login_file;
} ce_startup_change;

/* `program` is the shell as it was typed or found, which tells one PowerShell from the other.
 * `options` are those of `init`, such as "--auto", and join those that the block has. A line of
 * the user's that has them all is enough. */
ce_error *ce_startup_install(ce_ctx *ctx, const ce_shell *shell, const char *program,
                             ce_strs options, ce_startup_change *out);
ce_error *ce_startup_uninstall(ce_ctx *ctx, const ce_shell *shell, const char *program,
                               ce_startup_change *out);

/* The command with which an open shell reads the file again. */
const char *ce_startup_source_line(ce_arena *arena, const ce_shell *shell, const char *file);
