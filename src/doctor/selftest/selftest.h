/* Checks that an environment works on the GPU. */
#pragma once

#include "doctor/finding.h"
#include "machine/machine.h"
#include "prefix/env.h"

typedef enum { CE_CHECK_PASSED, CE_CHECK_FAILED, CE_CHECK_SKIPPED } ce_check_result;

typedef struct {
    const char *name; /* "nvcc", "kernel", "nvrtc", "cublas" or "cudnn" */
    int gpu;          /* as CUDA numbers them; -1 when it is about none */
    ce_check_result result;
    const char *detail;
} ce_check;

typedef struct {
    CE_VEC(ce_check) checks;
    ce_findings findings;
    ce_gpus gpus;
} ce_test_report;

/* Always on this machine, whatever the context's machine files say. */
ce_error *ce_self_test(ce_ctx *ctx, const ce_env *env, ce_test_report *out);

/* The end of `install`: runs one kernel on each GPU, and notes or warns of the outcome. It does
 * nothing for described machines, or where CUDA has no GPU. */
void ce_quick_test(ce_ctx *ctx, const ce_env *env, ce_machines machines);
