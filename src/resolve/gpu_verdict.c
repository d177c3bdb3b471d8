#include "resolve/gpu_verdict.h"

#include "base/version.h"

/* Marks a target as PTX where its ISA version is not known. */
static const char *const unknown_isa = "";

bool ce_sass_serves(const char *target, const char *cc)
{
    if (ce_ends_with(target, "a"))
        return ce_version_compare(target, cc) == 0;
    return ce_version_part(target, 0) == ce_version_part(cc, 0) &&
           ce_version_compare(target, cc) <= 0;
}

bool ce_ptx_serves(const char *target, const char *cc)
{
    if (ce_ends_with(target, "a") || ce_ends_with(target, "f"))
        return ce_sass_serves(target, cc);
    return ce_version_compare(target, cc) <= 0;
}

bool ce_gpu_runs(ce_gpu_outcome outcome)
{
    return outcome == CE_GPU_RUNS_SASS || outcome == CE_GPU_RUNS_PTX;
}

static ce_gpu_verdict judge_target(ce_device_target code, const char *cc, const char *newest_isa)
{
    if (!code.isa && ce_sass_serves(code.target, cc))
        return (ce_gpu_verdict){.outcome = CE_GPU_RUNS_SASS, .code = code};
    if (code.isa && ce_ptx_serves(code.target, cc)) {
        bool readable = !newest_isa || ce_version_compare(code.isa, newest_isa) <= 0;
        return (ce_gpu_verdict){.outcome = readable ? CE_GPU_RUNS_PTX : CE_GPU_PTX_TOO_NEW,
                                .code = code};
    }
    bool for_newer_gpus = ce_version_compare(code.target, cc) > 0;
    return (ce_gpu_verdict){.outcome = for_newer_gpus ? CE_GPU_TOO_OLD : CE_GPU_TOO_NEW};
}

/* Targets come in ascending order, so of two that are equally good the later is nearer the GPU. */
static ce_gpu_verdict better(ce_gpu_verdict earlier, ce_gpu_verdict later)
{
    return later.outcome <= earlier.outcome ? later : earlier;
}

static ce_gpu_verdict judge_build(const char *target, bool with_ptx, const char *cc)
{
    ce_gpu_verdict sass = judge_target((ce_device_target){.target = target}, cc, NULL);
    if (!with_ptx)
        return sass;
    ce_device_target ptx = {.target = target, .isa = unknown_isa};
    return better(sass, judge_target(ptx, cc, NULL));
}

ce_gpu_verdict ce_gpu_judge_code(ce_device_targets targets, const char *cc, const char *newest_isa)
{
    ce_gpu_verdict best = {.outcome = CE_GPU_TOO_OLD};
    for (size_t i = 0; i < targets.len; i++)
        best = better(best, judge_target(targets.at[i], cc, newest_isa));
    return best;
}

ce_gpu_verdict ce_gpu_judge_toolkit(const ce_toolkit *toolkit, const char *cc)
{
    ce_gpu_verdict best = {.outcome = CE_GPU_TOO_OLD};
    for (size_t i = 0; i < toolkit->targets.len; i++)
        best = better(best, judge_build(toolkit->targets.at[i], true, cc));
    return best;
}

ce_gpu_outcome ce_gpu_judge_arch(ce_arena *arena, ce_strs arch, const char *cc)
{
    ce_gpu_verdict best = {.outcome = CE_GPU_TOO_OLD};
    for (size_t i = 0; i < arch.len; i++) {
        const char *target = ce_replace(arena, arch.at[i], "+PTX", "");
        best = better(best, judge_build(target, ce_ends_with(arch.at[i], "+PTX"), cc));
    }
    return best.outcome;
}

ce_gpu_outcome ce_gpu_judge_range(const char *first, const char *last, const char *cc)
{
    if (first && judge_build(first, false, cc).outcome == CE_GPU_TOO_OLD)
        return CE_GPU_TOO_OLD;
    if (last && judge_build(last, false, cc).outcome == CE_GPU_TOO_NEW)
        return CE_GPU_TOO_NEW;
    return CE_GPU_RUNS_SASS;
}

const char *ce_native_target(const ce_toolkit *toolkit, const char *cc)
{
    ce_gpu_verdict verdict = ce_gpu_judge_toolkit(toolkit, cc);
    return verdict.outcome == CE_GPU_RUNS_SASS ? verdict.code.target : NULL;
}
