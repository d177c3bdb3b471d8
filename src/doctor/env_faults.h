/* An environment's faults as findings, for `doctor` and `verify`. */
#pragma once

#include "doctor/finding.h"
#include "prefix/health.h"

void ce_add_fault_finding(ce_arena *arena, const ce_env *env, const ce_env_fault *fault,
                          ce_severity severity, ce_findings *findings);
