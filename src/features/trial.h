/* An unfinished environment on disk, for a feature that has to run something from it. It lies in
 * the staging folder, which is emptied afterwards, so what ran there leaves no trace. */
#pragma once

#include "prefix/env.h"
#include "prefix/transaction.h"
#include "prefix/tree.h"

typedef struct {
    ce_ctx *ctx;
    ce_transaction *transaction;
    const ce_env *env;
    ce_tree *tree;
} ce_trial;

/* Makes one folder of the prefix and nothing else, and gives its path. */
ce_error *ce_trial_folder(ce_trial *trial, const char *folder, const char **path);

/* Makes all that is laid out so far, and gives it as an environment. */
ce_error *ce_trial_env(ce_trial *trial, ce_env *out);
