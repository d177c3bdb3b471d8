#include "doctor/env_faults.h"

#include "platform/os.h"

void ce_add_fault_finding(ce_arena *arena, const ce_env *env, const ce_env_fault *fault,
                          ce_severity severity, ce_findings *findings)
{
    ce_finding finding = {.cause = fault->kind == CE_FAULT_NOEXEC ? CE_CAUSE_MISSING_TOOLKIT
                                                                  : CE_CAUSE_DAMAGED_FILE,
                          .severity = fault->tolerated ? CE_SEVERITY_WARNING : severity,
                          .summary = fault->summary,
                          .evidence = ce_os_native_path(arena, env->prefix)};
    if (fault->repairable)
        finding.fix = ce_fix_repair(arena, env->name);
    else
        finding.advice = CE_STRS(arena, fault->cure);
    ce_findings_add(arena, findings, finding);
}
