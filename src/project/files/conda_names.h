/* What a conda package means for a project that pip will install. The names are in
 * data/conda-names.tsv. */
#pragma once

#include "project/declared.h"

/* Adds one match spec, such as "pytorch::pytorch=1.11.0=py3.8_cuda11.3_cudnn8.2.0_0" or
 * "numpy >=1.2", or a package's URL. A Python package becomes a dependency under pip's name. Others
 * give `python`, `cuda`, `cudnn` or `compiler`, or are left out; one warning names those that the
 * user may miss. The caller adds the file and line to an error. */
ce_error *ce_add_conda_spec(ce_arena *arena, const char *text, ce_origin origin, ce_declared *out);
