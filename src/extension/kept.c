/* The wheels that are kept in the home, so that a second virtual environment needs no build. */
#include "extension/work.h"

#include "base/hash.h"
#include "base/path.h"
#include "features/python/wheels.h"
#include "ops/kept_wheels.h"
#include "platform/os.h"
#include "platform/work_name.h"
#include "source/python.h"
#include "store/copy.h"

static const char *folder_for(const ce_work *w, const char *toolkit)
{
    const char *text = ce_format(w->arena, "%s\n%s", w->source, w->target);
    const char *hash = ce_hash_bytes(w->arena, CE_SHA256, text, strlen(text));
    return ce_format(w->arena, "%s/%.*s",
                     ce_built_wheels_below(w->arena, toolkit, ce_os_platform()),
                     CE_WHEEL_KEY_DIGITS, hash);
}

/* PyTorch brings the libraries, so a build by any toolkit that it accepts will do. */
static ce_strs toolkits_of(const ce_work *w)
{
    if (w->torch && !w->torch->cpu_only)
        return w->torch->build.toolkits;
    return CE_STRS(w->arena, w->has_env ? w->env.plan.toolkit : NULL);
}

const char *ce_kept_find(const ce_work *w)
{
    if (!w->source || w->package.editable || w->job->force)
        return NULL;
    ce_strs toolkits = toolkits_of(w), folders = {0};
    for (size_t i = 0; i < toolkits.len; i++)
        CE_PUSH(w->arena, folders, folder_for(w, toolkits.at[i]));
    ce_requirement any = {0};
    return ce_kept_wheel(w->ctx, folders, w->kind == CE_FROM_INDEX ? &w->package.requirement : &any,
                         w->job->python.tag);
}

ce_error *ce_kept_put(ce_work *w, const char *wheel)
{
    ce_strs toolkits = toolkits_of(w);
    if (!w->source || !toolkits.len)
        return NULL;
    const char *toolkit = w->torch && w->torch->build.built ? w->torch->build.built : NULL;
    toolkit = w->has_env ? w->env.plan.toolkit : toolkit;
    const char *folder = ce_home_path(w->ctx, folder_for(w, toolkit ? toolkit : toolkits.at[0]));
    const char *path = ce_path(w->arena, folder, ce_path_name(wheel));
    const char *staged = ce_path(w->arena, folder, ce_work_name(w->arena, "wheel"));
    CE_TRY(ce_make_folders(folder));
    CE_TRY(ce_copy_whole(wheel, staged));
    CE_TRY(ce_os_sync_paths(CE_STRS(w->arena, staged)));
    CE_TRY(ce_os_rename(staged, path));
    w->out->wheel = path;
    return NULL;
}
