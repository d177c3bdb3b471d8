/* Finding, reading and replacing a shell's start-up file, in whatever encoding it has. */
#pragma once

#include "platform/encoding.h"
#include "shell/shell.h"

typedef struct {
    const char *path; /* as the shell names it */
    bool exists;
    ce_encoding encoding;
    const char *bytes;
    size_t size, mark_size; /* the second is that of its byte-order mark */
    /* One byte for each code unit after that mark, so that a place here is a place in the file.
     * What is not ASCII in UTF-16 is a question mark. */
    const char *text;
} ce_startup_file;

ce_error *ce_startup_file_read(ce_arena *arena, const ce_shell *shell, const char *program,
                               ce_startup_file *out);

/* At a login, as over SSH, bash reads another file instead of .bashrc. This is that file, or where
 * it would be, unless it mentions .bashrc; otherwise NULL. */
const char *ce_login_file_without(ce_arena *arena, const char *bashrc);

/* Replaces `text` from `start` up to `end`, in memory. For UTF-16 the new text must be ASCII. */
void ce_startup_file_splice(ce_arena *arena, ce_startup_file *file, size_t start, size_t end,
                            const char *text);

/* Refuses a file that could not be replaced without changing more than its text. */
ce_error *ce_startup_file_check(ce_arena *arena, const ce_startup_file *file);

/* The old content or the new is there whatever happens. A symbolic link stays one. */
ce_error *ce_startup_file_write(ce_arena *arena, const ce_startup_file *file);
