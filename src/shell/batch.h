/* Writing for cmd, which reads a batch file in the console's code page. Paths that are not ASCII
 * are therefore spelled through variables wherever one leads to them. */
#pragma once

#include "base/str.h"

bool ce_is_ascii(const char *text);

/* For the inside of set "NAME=...", where each quote in the value ends or resumes the quoting. */
const char *ce_batch_quote(ce_arena *arena, const char *text);

/* A path for use between quotes, starting with a variable of this process where that helps. */
const char *ce_batch_path(ce_arena *arena, const char *path);

typedef struct {
    const char *path;
    const char *expression; /* what cmd expands to that path */
} ce_batch_folder;

/* Rewrites `set` lines so that they get the folder from its expression. */
const char *ce_batch_relative(ce_arena *arena, const char *code, ce_batch_folder folder);

/* Has cmd read whole lines as UTF-8, unless they are ASCII. */
const char *ce_batch_lines(ce_arena *arena, const char *lines);

char *ce_batch_file(ce_arena *arena, const char *text); /* with CRLF, which labels need */
