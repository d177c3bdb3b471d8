#include "doctor/driver_state.h"

#include "base/path.h"
#include "base/version.h"
#include "machine/driver_api.h"
#include "machine/readings.h"
#include "platform/os.h"

enum { SYSTEM_NOT_READY = 802, UNKNOWN_ERROR = 999 };

typedef struct {
    ce_arena *arena;
    const ce_machine *machine;
    const ce_readings *readings;
    const ce_probe *cuda;
    const char *library; /* its path, for people */
} state;

static ce_finding fault(const state *s, ce_cause cause, const char *summary, const char *advice)
{
    return (ce_finding){.cause = cause,
                        .summary = summary,
                        .evidence = s->library,
                        .advice = CE_STRS(s->arena, advice)};
}

static const char *status_text(const state *s)
{
    const char *name = s->cuda->status_name;
    return ce_format(s->arena, "error %d%s", s->cuda->status,
                     name ? ce_format(s->arena, " (%s)", name) : "");
}

static const char *driver_advice(const state *s)
{
    if (s->readings->wsl)
        return "install NVIDIA's driver in Windows, never inside WSL, and run `wsl --update` there";
    if (s->readings->reboot_pending)
        return "reboot: a driver update is waiting for it";
    const ce_gpu *gpu = s->machine->gpus.len ? &s->machine->gpus.at[0] : NULL;
    if (!gpu)
        return "in a container, start it with `--gpus all`; on a cluster, use a GPU node";
    const char *branch = "";
    if (gpu->last_branch)
        branch = ce_format(s->arena, " from branch %s, the last that supports this GPU",
                           gpu->last_branch);
    return ce_format(s->arena, "have an administrator install NVIDIA's driver%s%s", branch,
                     s->readings->nouveau ? ", in place of nouveau, which has no CUDA" : "");
}

static ce_finding no_library(const state *s)
{
    if (s->machine->driver != CE_DRIVER_PRESENT)
        return fault(s, CE_CAUSE_NO_DRIVER, "no NVIDIA driver is installed", driver_advice(s));
    ce_finding finding =
        fault(s, CE_CAUSE_NO_DRIVER, "the NVIDIA driver is there, but its CUDA library is not",
              "install the driver's compute package; in a container, pass `--gpus all` and put "
              "`compute` in NVIDIA_DRIVER_CAPABILITIES");
    if (s->readings->wsl || ce_os_is_windows())
        finding.advice = CE_STRS(s->arena, "reinstall NVIDIA's driver for Windows");
    finding.evidence = s->cuda->problem;
    return finding;
}

static bool is_compat(const state *s)
{
    return s->cuda->path && strstr(s->cuda->path, "/compat/");
}

static ce_finding mismatch(const state *s)
{
    const char *library = s->cuda->version, *module = s->readings->kernel_module;
    const char *summary = ce_format(
        s->arena, "the driver's library and its kernel module differ: %s", status_text(s));
    if (library && module)
        summary = ce_format(s->arena, "the driver's library is %s, but its kernel module is %s: %s",
                            library, module, status_text(s));
    const char *advice = "reboot, so that the kernel loads the updated driver";
    if (is_compat(s) && s->cuda->status == CE_CUDA_COMPAT_REFUSED)
        advice = "this GPU has no forward compatibility: take that folder off the library path";
    else if (is_compat(s) || (library && module && ce_version_compare(library, module) < 0))
        advice = "that library is left from another driver: take it off the library path";
    return fault(s, CE_CAUSE_DRIVER_MISMATCH, summary, advice);
}

static ce_finding no_device(const state *s)
{
    const ce_readings *readings = s->readings;
    const ce_gpu *gpu = s->machine->gpus.len ? &s->machine->gpus.at[0] : NULL;
    const char *driver = s->machine->driver_version;
    if (readings->visible_devices)
        return fault(s, CE_CAUSE_NOT_CUDA,
                     ce_format(s->arena, "CUDA_VISIBLE_DEVICES is \"%s\", which hides every GPU",
                               readings->visible_devices),
                     "unset it, or ask the job scheduler for a GPU");
    if (gpu && gpu->last_branch && driver && ce_version_compare_bound(driver, gpu->last_branch) > 0)
        return fault(s, CE_CAUSE_GPU_TOO_OLD,
                     ce_format(s->arena, "driver %s no longer supports the %s", driver, gpu->name),
                     driver_advice(s));
    if (gpu && !readings->kernel_module && !readings->wsl && !readings->nvml.gpus.len &&
        !ce_os_is_windows())
        return fault(s, CE_CAUSE_NO_DRIVER, "the driver's kernel module is not loaded",
                     readings->nouveau
                         ? "nouveau holds the GPU: disable it and reboot"
                         : "reboot; if that does not help, check that the module "
                           "was built for this kernel and that Secure Boot trusts it");
    return fault(s, CE_CAUSE_NO_DRIVER, "the driver finds no GPU", driver_advice(s));
}

static ce_finding failed_start(const state *s)
{
    int status = s->cuda->status;
    if (status == CE_CUDA_DRIVER_MISMATCH || status == CE_CUDA_COMPAT_REFUSED)
        return mismatch(s);
    if (s->readings->denied_devices.len)
        return fault(s, CE_CAUSE_NOT_CUDA,
                     ce_format(s->arena, "you may not open %s",
                               ce_join_prose(s->arena, s->readings->denied_devices, "or")),
                     "ask to join the group that owns it, usually `video`, and log in again");
    if (s->readings->wsl && s->cuda->version)
        return fault(s, CE_CAUSE_DRIVER_MISMATCH,
                     "a Linux driver inside WSL hides the one that Windows provides",
                     "uninstall the Linux driver's packages");
    if (status == 0 || status == CE_CUDA_NO_DEVICE)
        return no_device(s);
    const char *advice = "run nvidia-smi and read the system's log for the driver's reason";
    if (s->readings->reboot_pending)
        advice = driver_advice(s);
    else if (status == SYSTEM_NOT_READY)
        advice = "start the driver's services; on NVSwitch machines that is Fabric Manager";
    else if (status == UNKNOWN_ERROR && !ce_os_is_windows())
        advice = "reload the nvidia_uvm module, which often sticks after a suspend, or reboot";
    return fault(s, CE_CAUSE_NO_DRIVER,
                 ce_format(s->arena, "the driver does not start: %s", status_text(s)), advice);
}

static ce_finding why_cuda_fails(const state *s)
{
    if (s->cuda->stub)
        return fault(s, CE_CAUSE_STUB_DRIVER,
                     "the CUDA driver library that loads is a stub, which is only for linking",
                     "take its folder off the library path");
    if (s->cuda->outcome == CE_PROBE_ABSENT)
        return no_library(s);
    if (s->cuda->outcome == CE_PROBE_HUNG)
        return fault(s, CE_CAUSE_NO_DRIVER, "the driver did not answer in time",
                     "if nvidia-smi hangs too, reboot; if it is only slow, set "
                     "CUDAENV_PROBE_TIMEOUT to more seconds");
    if (s->cuda->outcome == CE_PROBE_CRASHED)
        return fault(s, CE_CAUSE_NO_DRIVER, "the driver's library crashed when it was started",
                     "reboot, and if it still does, reinstall the driver");
    return failed_start(s);
}

static void add_warnings(const state *s, ce_findings *findings)
{
    size_t hidden = 0;
    for (size_t i = 0; i < s->machine->gpus.len; i++)
        hidden += s->machine->gpus.at[i].hidden;
    if (hidden && s->readings->visible_devices)
        ce_findings_add(s->arena, findings,
                        (ce_finding){.cause = CE_CAUSE_NOT_CUDA,
                                     .severity = CE_SEVERITY_NOTE,
                                     .summary = ce_format(
                                         s->arena, "CUDA_VISIBLE_DEVICES hides %zu of %zu GPUs",
                                         hidden, s->machine->gpus.len)});
    if (s->readings->reboot_pending)
        ce_findings_add(s->arena, findings,
                        (ce_finding){.cause = CE_CAUSE_DRIVER_MISMATCH,
                                     .severity = CE_SEVERITY_WARNING,
                                     .summary = "a driver update is waiting for a reboot"});
}

void ce_driver_findings(ce_arena *arena, const ce_machine *machine, ce_findings *findings)
{
    if (!machine->readings)
        return;
    const ce_probe *cuda = &machine->readings->cuda;
    state s = {.arena = arena,
               .machine = machine,
               .readings = machine->readings,
               .cuda = cuda,
               .library = cuda->path ? ce_os_native_path(arena, cuda->path) : NULL};
    if (ce_probe_works(cuda))
        add_warnings(&s, findings);
    else
        ce_findings_add(arena, findings, why_cuda_fails(&s));
}
