/* Finds which of NVIDIA's libraries defines a symbol, from the symbol's name. */
#pragma once

#include "doctor/diagnosis.h"

/* Whether one of NVIDIA's libraries defines it. A symbol that carries a release, as nvJitLink's
 * do, sets `since` to that; otherwise it becomes NULL. */
bool ce_symbol_owner(const ce_diagnosis *d, const char *symbol, ce_library_name *out,
                     const char **since);
