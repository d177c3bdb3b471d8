#include "features/trial.h"

#include "base/path.h"
#include "shell/activation.h"

ce_error *ce_trial_folder(ce_trial *trial, const char *folder, const char **path)
{
    ce_tree part = {.index.arena = trial->ctx->arena};
    for (size_t i = 0; i < trial->tree->nodes.len; i++)
        if (ce_path_below(trial->tree->nodes.at[i].path, folder))
            ce_tree_put(&part, trial->tree->nodes.at[i]);
    const char *staged = NULL;
    CE_TRY(ce_transaction_stage(trial->transaction, &staged));
    *path = ce_path(trial->ctx->arena, staged, folder);
    return ce_tree_build(trial->ctx, &part, staged);
}

ce_error *ce_trial_env(ce_trial *trial, ce_env *out)
{
    const char *staged = NULL;
    CE_TRY(ce_transaction_stage(trial->transaction, &staged));
    /* Python's start-up hook reads the table of variables that comes with the scripts. */
    ce_env_add_scripts(trial->ctx, trial->env, trial->tree);
    *out = *trial->env;
    out->folder = out->prefix = staged;
    return ce_tree_build(trial->ctx, trial->tree, staged);
}
