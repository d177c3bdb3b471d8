/* The part of the CUDA Driver API that cudaenv calls. It is loaded at run time, so that cudaenv
 * starts where there is no driver, and only in a child: see machine/child.h. */
#pragma once

#include "platform/process.h"

enum {
    CE_CUDA_OUT_OF_MEMORY = 2,
    CE_CUDA_STUB_LIBRARY = 34,
    CE_CUDA_INSUFFICIENT_DRIVER = 35,
    CE_CUDA_NO_DEVICE = 100,
    CE_CUDA_NO_KERNEL_IMAGE = 209,
    CE_CUDA_INVALID_PTX = 218,
    CE_CUDA_PTX_TOO_NEW = 222,
    CE_CUDA_DRIVER_MISMATCH = 803,
    CE_CUDA_COMPAT_REFUSED = 804,
};

/* A function that a library may lack. `pointer` is the address of a function pointer. */
typedef struct {
    const char *name;
    void *pointer;
    bool optional;
} ce_library_function;

/* Sets the pointers. The error names the first required function that is missing. */
ce_error *ce_bind(ce_library *library, const ce_library_function *bindings, size_t count);

typedef struct {
    ce_library *library;
    int (*init)(unsigned flags);
    int (*version)(int *level);
    int (*count)(int *count);
    int (*device)(int *device, int ordinal);
    int (*name)(char *name, int size, int device);
    int (*capability)(int *major, int *minor, int device);
    int (*attribute)(int *value, int attribute, int device);
    /* Old drivers lack these. */
    int (*memory)(size_t *bytes, int device);
    int (*uuid)(unsigned char uuid[16], int device);
    int (*error_name)(int status, const char **name);
} ce_driver_api;

ce_error *ce_driver_api_load(ce_driver_api *api);

const char *ce_driver_status_name(const ce_driver_api *api, int status); /* NULL when unknown */
const char *ce_driver_device_name(ce_arena *arena, const ce_driver_api *api, int device);
const char *ce_driver_device_cc(ce_arena *arena, const ce_driver_api *api, int device);

/* 12040 gives "12.4", and 0 gives NULL. */
const char *ce_cuda_number_text(ce_arena *arena, int number);
