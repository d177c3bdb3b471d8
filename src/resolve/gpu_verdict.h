/* Whether some GPU code runs on a GPU, and if not, whether the GPU is too old or too new for it.
 * The rule lives only here. A GPU is given by its compute capability, such as "8.6". */
#pragma once

#include "binfmt/device_code.h"
#include "manifest/toolkit.h"

/* In the order in which the driver prefers them, and then from the nearest miss to the farthest. */
typedef enum {
    CE_GPU_RUNS_SASS,   /* there is machine code for it */
    CE_GPU_RUNS_PTX,    /* the driver compiles PTX for it */
    CE_GPU_PTX_TOO_NEW, /* PTX would serve it, but the driver cannot read that PTX */
    CE_GPU_TOO_NEW,     /* there is code for older GPUs, and none of it carries forward */
    CE_GPU_TOO_OLD,     /* all of the code is for newer GPUs */
} ce_gpu_outcome;

typedef struct {
    ce_gpu_outcome outcome;
    ce_device_target code; /* what the driver takes; all zero for a GPU that is too new or old */
} ce_gpu_verdict;

bool ce_gpu_runs(ce_gpu_outcome outcome);

/* For the code in a binary. `newest_isa` is the newest PTX that the driver reads, or NULL when it
 * is not known. */
ce_gpu_verdict ce_gpu_judge_code(ce_device_targets targets, const char *cc, const char *newest_isa);

/* For the best code that a toolkit can build. */
ce_gpu_verdict ce_gpu_judge_toolkit(const ce_toolkit *toolkit, const char *cc);

/* For a build's list of targets, such as "7.5" and "8.6+PTX". */
ce_gpu_outcome ce_gpu_judge_arch(ce_arena *arena, ce_strs arch, const char *cc);

/* For a build of which only the lowest target and the highest machine code are known. NULL is no
 * limit. A range does not say which GPUs need PTX, so all that it serves get CE_GPU_RUNS_SASS. */
ce_gpu_outcome ce_gpu_judge_range(const char *first, const char *last, const char *cc);

/* Whether machine code or PTX built for `target` ("8.6", "9.0a", "10.0f") serves a GPU. PTX also
 * needs a driver that knows its ISA version. */
bool ce_sass_serves(const char *target, const char *cc);
bool ce_ptx_serves(const char *target, const char *cc);

/* The toolkit's best machine-code target for a GPU, or NULL. */
const char *ce_native_target(const ce_toolkit *toolkit, const char *cc);
