/* What the files of the self-test share. */
#pragma once

#include "doctor/selftest/selftest.h"
#include "manifest/toolkit.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_env *env;
    ce_toolkits toolkits;
    const ce_toolkit *toolkit; /* NULL when the manifest does not know it */
    ce_machine machine;        /* as programs in the environment see it */
    ce_strs changes;           /* put a child in the environment */
    ce_test_report *report;    /* its GPUs are those that CUDA can use */
} ce_test_run;

/* Where a check stopped. */
typedef struct {
    const char *title;     /* "cuBLAS" */
    const char *component; /* "cublas" */
    const char *step;      /* see doctor/selftest/exercise.h */
    int status;
    const char *text;
    bool crashed, timed_out;
    ce_strs built_for; /* the targets of our own kernel, if it has any */
} ce_failure;

/* A library older than the GPU has the driver compile hundreds of megabytes of PTX. */
enum { CE_CHECK_LIMIT_MS = 300 * 1000 };

void ce_test_run_note(const ce_test_run *t, const char *name, int gpu, ce_check_result result,
                      const char *detail);
/* Notes the failed check, and adds a finding with its cause and fix. `gpu` may be -1. */
ce_error *ce_test_run_fail(const ce_test_run *t, const char *name, int gpu,
                           const ce_failure *failure);
/* For a check whose file is absent: skipped, or failed when the receipt lists the part. */
void ce_test_run_absent(const ce_test_run *t, const char *name, const char *title,
                        const char *part);

/* The toolkit's target for a GPU: "8.6", or "8.0+PTX" when it is newer than the toolkit. A GPU
 * that is too old gets the oldest target, so that the driver itself gives the verdict. */
const char *ce_test_run_target(const ce_test_run *t, const char *cc);

/* A target as the compilers' options spell it. */
typedef struct {
    const char *sass, *ptx; /* the numbers after sm_ and compute_ */
    bool keeps_ptx;         /* the target ended in +PTX */
} ce_target_numbers;

ce_error *ce_target_numbers_of(ce_ctx *ctx, const char *target, ce_target_numbers *out);

/* Builds a program with nvcc, and runs it on each GPU. */
ce_error *ce_try_nvcc(const ce_test_run *t);
