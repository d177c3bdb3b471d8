/* The files of CUDA that a program or a build uses, and which toolkit each comes from. */
#pragma once

#include "base/map.h"
#include "doctor/diagnosis.h"

typedef struct {
    const char *path;    /* as it was found; NULL for code that is linked into the program */
    const char *title;   /* "cuBLAS", "nvcc", "cublas_v2.h" */
    const char *part;    /* COMPONENT:KIND; NULL for a toolkit's headers as a whole */
    ce_strs toolkits;    /* those that its name allows, the newest first; empty allows any */
    const char *release; /* the major.minor of the toolkit that it lies in, or NULL */
    const ce_env *env;   /* the environment that it lies in, or NULL */
    bool bundled;        /* it came with the program, and lies in no toolkit */
    bool at_run_time;    /* it is what this shell would load, and no record of a build */
} ce_cuda_file;

typedef CE_VEC(ce_cuda_file) ce_cuda_files;

/* Remembers the folders that it has examined. Start it with ce_origins_start(). */
typedef struct {
    ce_diagnosis *d;
    ce_map folders; /* to indexes of `releases` */
    ce_strs releases;
    ce_strs prefixes; /* the real one of each environment */
} ce_origins;

ce_origins ce_origins_start(ce_diagnosis *d);

/* The environment that holds a file or folder, through any links, or NULL. */
const ce_env *ce_origin_env(ce_origins *origins, const char *path);
bool ce_is_in_wheel(const char *path);

/* Each is false for a file that is absent, is not CUDA's, is the driver's, or lies in a wheel. */
bool ce_cuda_library(ce_origins *origins, const char *path, ce_cuda_file *out);
bool ce_cuda_header(ce_origins *origins, const char *path, ce_cuda_file *out);
bool ce_cuda_compiler(ce_origins *origins, const char *path, ce_cuda_file *out);
/* For a folder that holds nothing but a toolkit's headers. */
bool ce_cuda_header_folder(ce_origins *origins, const char *path, ce_cuda_file *out);

/* Keeps one file for each part and origin. */
void ce_cuda_files_add(ce_arena *arena, ce_cuda_files *files, ce_cuda_file file);
