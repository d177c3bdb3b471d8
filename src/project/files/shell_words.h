/* Shell text as a Dockerfile has it: words, variables and lists of commands. */
#pragma once

#include "base/map.h"
#include "base/str.h"

typedef struct {
    ce_arena *arena;
    ce_map names; /* to indexes of `values` */
    ce_strs values;
    size_t expanded; /* bytes so far; past a limit, variables are no longer expanded */
} ce_shell_variables;

void ce_shell_variable_set(ce_shell_variables *variables, const char *name, const char *value);
const char *ce_shell_variable(const ce_shell_variables *variables, const char *name); /* or NULL */

typedef struct {
    const char *text; /* without quotes; what cannot be expanded stays, with its "$" */
    size_t line;
    bool separates; /* it is "&&", "||", "|" or, for any other end of a command, ";" */
} ce_shell_word;

typedef CE_VEC(ce_shell_word) ce_shell_words;

/* Reads the words of one command, and the separator after it. Moves `text` and `line` on. */
ce_shell_words ce_shell_next_command(ce_shell_variables *variables, const char **text,
                                     size_t *line);
/* The same for an instruction such as FROM or ENV, where no character separates commands. */
ce_shell_words ce_shell_split(ce_shell_variables *variables, const char *text, size_t line);

/* A continued line ends with this instead of "\n", so that lines can still be counted. */
#define CE_CONTINUED '\r'
