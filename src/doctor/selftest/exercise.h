/* The child's side of `cudaenv test`: one computation through one library on one GPU. It reports
 * {"step"} before each step, and at the end {"passed"}, or the failed step's "status" and "text".
 */
#pragma once

#include "machine/child.h"
#include "machine/driver_api.h"

/* The arguments are "nvrtc", "cublas" or "cudnn", the library's path and the GPU's number; for
 * NVRTC also a PTX target such as "80", and a machine-code target or "-". False when they are not
 * these. */
bool ce_exercise(const ce_reporter *reporter, ce_strs args);

#define CE_STEP_LOAD "load"       /* the library */
#define CE_STEP_DRIVER "driver"   /* a Driver API call: its status is a CUresult */
#define CE_STEP_COMPILE "compile" /* NVRTC */
#define CE_STEP_COMPUTE "compute" /* a call into cuBLAS or cuDNN */
#define CE_STEP_COMPARE "compare" /* the result */

/* The rest is for the exercises themselves. Each function that returns false has reported why. */

typedef struct {
    const ce_reporter *reporter;
    ce_arena *arena;
    ce_driver_api driver;
    ce_library *library;
    int (*allocate)(void **memory, size_t size);
    int (*upload)(void *to, const void *from, size_t size);
    int (*download)(void *to, const void *from, size_t size);
    int (*synchronize)(void);
} ce_gpu_test;

void ce_gpu_test_step(const ce_gpu_test *test, const char *step);
bool ce_gpu_test_fail(const ce_gpu_test *test, const char *step, int status, const char *text);
bool ce_gpu_test_driver(const ce_gpu_test *test, int status);
bool ce_gpu_test_bind(const ce_gpu_test *test, ce_library *library,
                      const ce_library_function *bindings, size_t count);
/* A copy on the GPU, which lasts until the child ends. */
bool ce_gpu_test_upload(const ce_gpu_test *test, const void *bytes, size_t size, void **memory);
/* Waits for the GPU, and compares its memory with what it should hold. */
bool ce_gpu_test_expect(const ce_gpu_test *test, const void *memory, const void *expected,
                        size_t size);

bool ce_exercise_nvrtc(const ce_gpu_test *test, const char *ptx_target, const char *sass_target);
bool ce_exercise_cublas(const ce_gpu_test *test);
bool ce_exercise_cudnn(const ce_gpu_test *test);
