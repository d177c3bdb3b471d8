/* Windows settings that keep an activation from working. Each gives a sentence with the ways out,
 * or NULL when all is well, as it is on other systems. */
#pragma once

#include "prefix/env.h"

/* The execution policy stops PowerShell's profile, and so the hook. `program` is the shell's name
 * or path: "pwsh" is PowerShell 7, "powershell" is Windows' own, and others have no policy. */
const char *ce_policy_notice(ce_arena *arena, const char *program);

/* A folder of the machine's PATH, which comes before the user's, has one of the environment's
 * programs or DLLs. */
const char *ce_system_path_notice(ce_arena *arena, const ce_env *env);
