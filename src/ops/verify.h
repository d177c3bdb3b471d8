/* Checking an environment's files, and repairing them. */
#pragma once

#include "prefix/check.h"
#include "prefix/health.h"

typedef struct {
    const char *path; /* below the environment's folder */
    ce_damage damage;
    const char *origin; /* its store entry, or NULL */
} ce_damaged_file;

typedef struct {
    size_t files;
    int64_t bytes;
    CE_VEC(ce_damaged_file) damaged;
    ce_env_faults faults; /* those that no damaged file stands for */
    ce_env_faults tolerated;
} ce_verification;

/* Changes nothing. Files that the environment did not make are ignored, and so are an adopted
 * toolkit's own. */
ce_error *ce_verify(ce_ctx *ctx, const ce_env *env, ce_verification *out);

/* Unpacks again the store entries of the environment that are damaged, and links it anew, along
 * with every other that has damage from the same entries. `repaired` names them all. */
ce_error *ce_repair(ce_ctx *ctx, const ce_env *env, const ce_verification *found,
                    ce_strs *repaired);
