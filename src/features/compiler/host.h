/* Which host compilers a toolkit's nvcc accepts on Linux, and which one an environment uses. */
#pragma once

#include "machine/machine.h"
#include "manifest/toolkit.h"
#include "prefix/env.h"

/* Below an environment's folder: `gcc` and `g++` for nvcc alone, and a managed compiler. */
#define CE_HOST_BIN "host/bin"
#define CE_HOST_ROOT "host/gcc"

typedef enum {
    CE_COMPILER_REFUSED,
    CE_COMPILER_RISKY, /* it passes nvcc's check, but standard headers are known to break */
    CE_COMPILER_ACCEPTED,
} ce_compiler_verdict;

ce_compiler_verdict ce_compiler_judge(const ce_toolkit *toolkit, const ce_compiler *compiler);

/* The best of one kind: the better verdict, then the newer version. NULL when all are refused. */
const ce_compiler *ce_compiler_best(const ce_toolkit *toolkit, ce_compilers compilers,
                                    const char *kind);

/* The compiler that nvcc runs when nothing names one: the PATH's gcc. False when there is none,
 * or when the g++ that it links with is missing or of another version. */
bool ce_compiler_default(ce_arena *arena, ce_compiler *out);

/* The compiler that the environment's nvcc runs in this shell. False when there is none. */
bool ce_compiler_of_env(ce_arena *arena, const ce_env *env, ce_compiler *out);

const char *ce_compiler_title(ce_arena *arena, const ce_compiler *compiler); /* "g++ 12.2.0" */
const char *ce_compilers_wanted(ce_arena *arena, const ce_toolkit *toolkit); /* "g++ 6 to 11" */
