/* From a need to the fix that meets it. The planner of `install` has accepted every install that is
 * offered here, and the plan holds what the need asks for. Nothing is downloaded or changed.
 *
 * Among a need's parts, CE_COMPILER_COMPONENT stands for nvcc with a managed host compiler. A
 * need's `who` may be NULL. */
#pragma once

#include "doctor/diagnosis.h"

/* Fills in a finding's toolkits, library and fix: activating an environment that meets the need,
 * else installing one. With neither, the advice says why. Toolkits are listed only when the need
 * has parts of one. */
void ce_suggest_fix(ce_diagnosis *d, const ce_need *need, ce_finding *finding);

/* The same when the request is settled but for its source and what the need adds to it. */
void ce_suggest_install(ce_diagnosis *d, const ce_request *request, const ce_need *need,
                        ce_finding *finding);

/* The name for a toolkit's new environment, when the present one is not the user's to change. */
const char *ce_name_beside(ce_arena *arena, const char *cuda);
