#include "resolve/fit.h"

#include "base/path.h"
#include "base/version.h"

static bool has_windows_driver(const ce_machine *machine)
{
    return machine->wsl || ce_platform_is_windows(machine->platform);
}

const char *ce_full_driver(const ce_toolkit *toolkit, const ce_machine *machine)
{
    const char *version =
        has_windows_driver(machine) ? toolkit->windows_driver : toolkit->linux_driver;
    return version ? version : toolkit->branch;
}

const char *ce_driver_level(ce_toolkits toolkits, const ce_machine *machine)
{
    for (size_t i = 0; machine->driver_version && i < toolkits.len; i++) {
        const char *needed = ce_full_driver(&toolkits.at[i], machine);
        if (needed && ce_version_compare(machine->driver_version, needed) >= 0)
            return toolkits.at[i].cuda;
    }
    return NULL;
}

typedef struct {
    ce_arena *arena;
    const ce_toolkit *toolkit;
    const ce_machine *machine;
    const char *where; /* names the machine when there are several */
    ce_fit fit;
} judgement;

static void limit(judgement *j, const char *sentence)
{
    if (j->fit.level == CE_FIT_NO)
        return;
    j->fit.level = CE_FIT_LIMITED;
    ce_strs_add(j->arena, &j->fit.limits, ce_format(j->arena, "%s%s", sentence, j->where));
}

static void refuse(judgement *j, ce_code code, const char *sentence)
{
    if (j->fit.level == CE_FIT_NO)
        return;
    j->fit.level = CE_FIT_NO;
    j->fit.refusal = code;
    j->fit.limits = CE_STRS(j->arena, ce_format(j->arena, "%s%s", sentence, j->where));
}

static const char *describe_gpu(ce_arena *arena, const ce_gpu *gpu)
{
    return ce_format(arena, "%s (compute capability %s)", gpu->name ? gpu->name : "the GPU",
                     gpu->cc);
}

static void judge_gpu(judgement *j, const ce_gpu *gpu)
{
    const ce_toolkit *toolkit = j->toolkit;
    if (!gpu->cc || !toolkit->targets.len)
        return;
    ce_gpu_outcome outcome = ce_gpu_judge_toolkit(toolkit, gpu->cc).outcome;
    if (outcome == CE_GPU_RUNS_SASS)
        return;
    const char *name = describe_gpu(j->arena, gpu);
    if (outcome == CE_GPU_TOO_OLD) {
        refuse(j, CE_GPU_OLD,
               ce_format(j->arena, "CUDA %s needs compute capability %s or later and dropped %s",
                         toolkit->cuda, toolkit->targets.at[0], name));
        return;
    }
    j->fit.needs_ptx = true;
    limit(j, ce_format(j->arena,
                       "%s is newer than CUDA %s: code runs only through PTX, which the driver "
                       "compiles at first use, and the libraries may not run at all",
                       name, toolkit->cuda));
}

/* Jetson's driver has numbers of its own, so only its CUDA level can be compared. */
static bool comparable_version(const ce_machine *machine)
{
    return machine->driver_version && !ce_streq(machine->platform, "linux-aarch64");
}

static bool driver_runs_in_full(const ce_toolkit *toolkit, const ce_machine *machine)
{
    if (machine->driver_cuda)
        return ce_version_compare(machine->driver_cuda, toolkit->cuda) >= 0;
    const char *needed = ce_full_driver(toolkit, machine);
    return needed && ce_version_compare(machine->driver_version, needed) >= 0;
}

static bool driver_reaches_floor(const ce_toolkit *toolkit, const ce_machine *machine,
                                 const char *floor)
{
    if (!floor)
        return false;
    if (comparable_version(machine))
        return ce_version_compare(machine->driver_version, floor) >= 0;
    return ce_version_part(machine->driver_cuda, 0) == ce_version_part(toolkit->cuda, 0);
}

static void judge_driver(judgement *j)
{
    const ce_toolkit *toolkit = j->toolkit;
    const ce_machine *machine = j->machine;
    bool by_version = comparable_version(machine);
    if ((!by_version && !machine->driver_cuda) || driver_runs_in_full(toolkit, machine))
        return;
    const char *floor = has_windows_driver(machine) ? toolkit->windows_floor : toolkit->linux_floor;
    const char *full = ce_full_driver(toolkit, machine);
    const char *have = by_version ? ce_format(j->arena, "driver %s", machine->driver_version)
                                  : ce_format(j->arena, "a CUDA %s driver", machine->driver_cuda);
    if (toolkit->derived && !full && driver_reaches_floor(toolkit, machine, floor)) {
        limit(j, ce_format(j->arena, "it is not known whether %s runs CUDA %s in full", have,
                           toolkit->cuda));
        return;
    }
    if (driver_reaches_floor(toolkit, machine, floor)) {
        j->fit.driver_limited = true;
        limit(j, ce_format(j->arena,
                           "%s runs CUDA %s only through minor-version compatibility: machine "
                           "code works, but its PTX needs %s",
                           have, toolkit->cuda,
                           full ? ce_format(j->arena, "driver %s", full) : "a newer driver"));
        return;
    }
    const char *needed = floor ? floor : full;
    refuse(j, CE_DRIVER_OLD,
           ce_format(j->arena, "CUDA %s needs a newer driver%s than %s", toolkit->cuda,
                     needed && by_version ? ce_format(j->arena, " (%s or later)", needed) : "",
                     by_version ? machine->driver_version : have));
}

static void judge_machine(judgement *j)
{
    const ce_machine *machine = j->machine;
    ce_fit before = j->fit;
    j->fit.needs_ptx = j->fit.driver_limited = false;
    /* GPUs come first: a newer driver does not help a GPU that the toolkit dropped. */
    for (size_t i = 0; i < machine->gpus.len; i++)
        judge_gpu(j, &machine->gpus.at[i]);
    judge_driver(j);
    if (j->fit.needs_ptx && j->fit.driver_limited)
        refuse(j, CE_DRIVER_OLD,
               ce_format(j->arena,
                         "CUDA %s reaches the GPU only through PTX, which needs a newer "
                         "driver",
                         j->toolkit->cuda));
    if (machine->glibc && j->toolkit->glibc &&
        ce_version_compare(machine->glibc, j->toolkit->glibc) < 0)
        refuse(j, CE_UNAVAILABLE,
               ce_format(j->arena, "CUDA %s needs glibc %s, and the system has %s",
                         j->toolkit->cuda, j->toolkit->glibc, machine->glibc));
    j->fit.needs_ptx |= before.needs_ptx;
    j->fit.driver_limited |= before.driver_limited;
}

ce_fit ce_toolkit_fit(ce_arena *arena, const ce_toolkit *toolkit, ce_machines machines)
{
    judgement j = {.arena = arena, .toolkit = toolkit, .where = ""};
    for (size_t i = 0; i < machines.len; i++) {
        j.machine = &machines.at[i];
        if (machines.len > 1 && j.machine->file)
            j.where = ce_format(arena, " (%s)", ce_path_name(j.machine->file));
        judge_machine(&j);
    }
    return j.fit;
}
