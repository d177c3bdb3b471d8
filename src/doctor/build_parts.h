/* The parts that hold what a build asks for by name. A part is COMPONENT:KIND. */
#pragma once

#include "doctor/diagnosis.h"

/* The part with a library as linkers and CMake name it: cublas, cufft_static, libcudadevrt.a,
 * nccl.lib, nvml. For the driver's it is the part with the stub. NULL when it is none of CUDA's. */
const char *ce_part_of_library(const ce_diagnosis *d, const char *name);

const ce_component *ce_component_of_part(const ce_diagnosis *d, const char *part); /* or NULL */
/* Whether it belongs to a library that is released apart from the toolkit, such as cuDNN. */
bool ce_part_is_addon(const ce_diagnosis *d, const char *part);
/* "cuBLAS" or "static cuFFT". */
const char *ce_part_title(const ce_diagnosis *d, const char *part);

void ce_need_add_part(const ce_diagnosis *d, ce_need *need, const char *part);
/* Adds the other's parts and libraries, and not its toolkits. */
void ce_need_join(ce_arena *arena, ce_need *need, const ce_need *other);

/* An adopted toolkit's receipt lists only its libraries. This adds its headers and static ones. */
void ce_look_for_build_parts(const ce_diagnosis *d, ce_env *adopted);
