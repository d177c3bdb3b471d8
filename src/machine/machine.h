/* A machine as the resolver sees it: detected, or described in a file. NULL means unknown. */
#pragma once

#include "base/json.h"
#include "config/context.h"

typedef struct {
    const char *name;
    const char *cc;          /* compute capability, such as "8.6" */
    const char *id;          /* the PCI device id, such as "2204", or a Jetson's "tegra234" */
    const char *uuid;        /* as nvidia-smi prints it */
    const char *last_branch; /* the last driver branch that supports it, once one has dropped it */
    int64_t memory;          /* bytes; 0 when unknown */
    bool hidden;             /* it is there, but CUDA programs in this shell cannot use it */
    json_t *properties;      /* numbers by name, when the CUDA driver listed it */
} ce_gpu;

typedef CE_VEC(ce_gpu) ce_gpus;

typedef struct {
    const char *kind; /* "gcc" or "clang" */
    const char *version;
    const char *path; /* of the C++ driver */
} ce_compiler;

typedef CE_VEC(ce_compiler) ce_compilers;

typedef enum { CE_DRIVER_UNKNOWN, CE_DRIVER_NONE, CE_DRIVER_PRESENT } ce_driver_presence;

typedef struct {
    const char *file; /* the description's path; NULL for the machine that we run on */
    const char *platform;
    ce_driver_presence driver;
    const char *driver_version; /* under WSL, the Windows driver's */
    const char *driver_cuda;    /* the CUDA level that the driver supports in full */
    ce_gpus gpus;
    const char *glibc;
    bool wsl;
    const char *l4t; /* Jetson Linux's release */
    /* As a description lists them. Detection leaves them out: see machine/compilers.h. */
    bool compilers_known;
    ce_compilers compilers;
    const struct ce_readings *readings; /* machine/readings.h; NULL for a description */
} ce_machine;

typedef CE_VEC(ce_machine) ce_machines;

static inline bool ce_platform_is_windows(const char *platform)
{
    return ce_starts_with(platform, "windows");
}
