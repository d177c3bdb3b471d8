/* Whether the files that one program or build uses are all of one toolkit. */
#pragma once

#include "doctor/mixing/cuda_file.h"

typedef struct {
    const char *name;
    bool is_build; /* a build folder; otherwise a program or a library */
    ce_cuda_files files;
    const ce_env *env; /* the environment that it was meant to use, or NULL */
} ce_cuda_user;

/* Whether two of the files cannot be of one major version of CUDA. */
bool ce_cuda_files_clash(ce_cuda_files files);

/* Adds the findings, and says whether there was any. */
bool ce_judge_mixing(ce_diagnosis *d, const ce_cuda_user *user);
