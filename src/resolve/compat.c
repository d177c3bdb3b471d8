#include "resolve/compat.h"

#include "base/version.h"
#include "manifest/hardware.h"

enum { UNPACKED_TIMES = 5 };

bool ce_compat_needed(const ce_machine *machine, const ce_toolkit *toolkit)
{
    return machine->driver_cuda && ce_version_compare(machine->driver_cuda, toolkit->cuda) < 0;
}

static ce_error *judge_machine(ce_ctx *ctx, const ce_machine *machine, ce_compat_outlook *out)
{
    if (machine->wsl || ce_platform_is_windows(machine->platform))
        out->obstacle = "it does not exist for Windows' driver";
    out->likely &= machine->gpus.len > 0;
    for (size_t i = 0; i < machine->gpus.len; i++) {
        ce_compat_support support;
        CE_TRY(ce_gpu_compat_support(ctx, machine->gpus.at[i].name, &support));
        out->likely &= support != CE_COMPAT_UNKNOWN;
        if (support == CE_COMPAT_UNSUPPORTED)
            out->obstacle = ce_format(ctx->arena, "it is for data-centre GPUs, and %s is not one",
                                      machine->gpus.at[i].name);
    }
    return NULL;
}

ce_error *ce_compat_judge(ce_ctx *ctx, ce_machines machines, const ce_toolkit *toolkit,
                          ce_compat_outlook *out)
{
    *out = (ce_compat_outlook){.likely = true};
    for (size_t i = 0; i < machines.len; i++)
        if (ce_compat_needed(&machines.at[i], toolkit))
            CE_TRY(judge_machine(ctx, &machines.at[i], out));
    out->likely &= !out->obstacle;
    return NULL;
}

/* A driver library has dropped the GPUs that the toolkit of its level has. */
static bool serves_gpus(ce_arena *arena, const ce_toolkit *level, ce_machines machines)
{
    ce_fit fit = level ? ce_toolkit_fit(arena, level, machines) : (ce_fit){0};
    return fit.level != CE_FIT_NO || fit.refusal != CE_GPU_OLD;
}

ce_error *ce_compat_archive(ce_ctx *ctx, ce_machines machines, const ce_toolkit *toolkit,
                            ce_sources sources, ce_artifact *out)
{
    *out = (ce_artifact){0};
    ce_archives archives;
    ce_toolkits toolkits;
    const ce_machine *first = &machines.at[0];
    CE_TRY(ce_toolkits_load(ctx, &toolkits));
    CE_TRY(ce_compat_archives(ctx, toolkit->cuda, first->platform, &archives));
    /* Where Jetson shares its platform with servers, its archive has a name of its own. */
    bool orin = first->l4t && ce_streq(first->platform, "linux-sbsa");
    for (size_t i = 0; i < archives.len && !out->path; i++) {
        const ce_archive *archive = &archives.at[i];
        if (!ce_sources_have(sources, ce_source_named(archive->source)) ||
            ce_ends_with(archive->name, "_orin") != orin ||
            !serves_gpus(ctx->arena, ce_toolkit_find(toolkits, archive->built), machines))
            continue;
        *out = ce_artifact_of(archive, "compat");
        out->unpacked = archive->size * UNPACKED_TIMES;
        out->folder = "compat";
    }
    return NULL;
}

ce_error *ce_compat_offered(ce_ctx *ctx, ce_machines machines, const ce_toolkit *toolkit, bool *out)
{
    ce_compat_outlook outlook;
    ce_artifact archive;
    CE_TRY(ce_compat_judge(ctx, machines, toolkit, &outlook));
    CE_TRY(ce_compat_archive(ctx, machines, toolkit, ce_all_sources(ctx->arena), &archive));
    bool needed = false;
    for (size_t i = 0; i < machines.len; i++)
        needed |= ce_compat_needed(&machines.at[i], toolkit);
    *out = needed && outlook.likely && archive.path;
    return NULL;
}
