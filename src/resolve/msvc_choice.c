#include "resolve/msvc_choice.h"

#include "base/version.h"
#include "manifest/msvc.h"

bool ce_msvc_accepted(const ce_toolkit *toolkit, const char *msc)
{
    return ce_version_between(msc, toolkit->msvc_min, toolkit->msvc_max);
}

ce_msvc_choice ce_msvc_choose(const ce_toolkit *toolkit, ce_toolsets installed)
{
    ce_msvc_choice choice = {0};
    for (size_t i = 0; i < installed.len; i++) {
        const ce_toolset *toolset = &installed.at[i];
        if (ce_msvc_accepted(toolkit, toolset->msc))
            return (ce_msvc_choice){.toolset = toolset};
        if (toolkit->msvc_forced &&
            ce_version_between(toolset->msc, toolkit->msvc_max, toolkit->msvc_forced))
            choice = (ce_msvc_choice){.toolset = toolset, .forced = true};
    }
    return choice;
}

const char *ce_msvc_advice(ce_ctx *ctx, const ce_toolkit *toolkit)
{
    ce_msvc_release release = {0};
    if (toolkit->msvc_max)
        ce_error_free(ce_msvc_release_within(ctx, toolkit->msvc_min, toolkit->msvc_max, &release));
    if (!release.studio)
        return "install the C++ tools of a Visual Studio that its release notes name";
    if (!release.component)
        return ce_format(ctx->arena, "install Visual Studio %s with its C++ tools", release.studio);
    return ce_format(ctx->arena,
                     "add MSVC %s (component %s) in the installer of Visual Studio %s or its free "
                     "Build Tools",
                     release.toolset, release.component, release.studio);
}
