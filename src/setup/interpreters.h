/* The Pythons that this machine has, known from their files alone. */
#pragma once

#include "features/python/interpreter.h"

typedef struct {
    const char *program;
    const char *series; /* "3.11" */
    bool has_headers;   /* extensions can be built for it */
    bool has_ensurepip; /* it can put pip into a virtual environment */
} ce_interpreter;

typedef CE_VEC(ce_interpreter) ce_interpreters;

/* Those on the PATH, the usual one first, and then those of pyenv, uv, Windows' installer and
 * cudaenv. One may turn out not to start. */
ce_interpreters ce_interpreters_find(ce_ctx *ctx);

ce_interpreter ce_interpreter_of(ce_arena *arena, const ce_python *python);

/* Where a conda client puts a Python for cudaenv, and the program there. */
const char *ce_own_python_folder(ce_ctx *ctx, const char *series);
/* A client that is cut short leaves a part of one, so a finished one is marked. */
bool ce_own_python_is_whole(ce_arena *arena, const char *folder);
ce_error *ce_own_python_mark_whole(ce_arena *arena, const char *folder);
const char *ce_python_program_in(ce_arena *arena, const char *root);
