#include "machine/detect.h"

#include "base/path.h"
#include "machine/driver_api.h"
#include "machine/readings.h"
#include "platform/os.h"

/* One of NVML's GPUs that is this CUDA device and has no partner yet. A MIG slice and an old
 * driver give no matching UUID, so a second round goes by the kind of GPU. */
static ce_gpu *partner(ce_gpus gpus, const ce_gpu *device, bool by_uuid)
{
    for (size_t i = 0; i < gpus.len; i++) {
        ce_gpu *gpu = &gpus.at[i];
        bool same = by_uuid ? gpu->uuid && ce_streq(gpu->uuid, device->uuid)
                            : gpu->name && device->name && ce_starts_with(device->name, gpu->name);
        if (same && gpu->hidden)
            return gpu;
    }
    return NULL;
}

/* In NVML's order, which is nvidia-smi's. */
static ce_gpus merge_gpus(ce_arena *arena, const ce_readings *readings)
{
    ce_gpus gpus = {0};
    for (size_t i = 0; i < readings->nvml.gpus.len; i++) {
        CE_PUSH(arena, gpus, readings->nvml.gpus.at[i]);
        gpus.at[i].hidden = true;
    }
    for (size_t i = 0; i < readings->cuda.gpus.len; i++) {
        const ce_gpu *device = &readings->cuda.gpus.at[i];
        ce_gpu *gpu = partner(gpus, device, true);
        if (!gpu)
            gpu = partner(gpus, device, false);
        if (!gpu) {
            CE_PUSH(arena, gpus, *device);
            continue;
        }
        gpu->hidden = false;
        gpu->cc = device->cc ? device->cc : gpu->cc;
        gpu->memory = gpu->memory ? gpu->memory : device->memory;
        gpu->properties = device->properties;
    }
    /* A driver that fails for every GPU hides none of them. */
    const ce_probe *cuda = &readings->cuda;
    bool listed = cuda->outcome == CE_PROBE_ANSWERED &&
                  (cuda->status == 0 || cuda->status == CE_CUDA_NO_DEVICE);
    for (size_t i = 0; i < gpus.len; i++)
        gpus.at[i].hidden &= listed;
    return gpus;
}

static ce_gpus find_gpus(ce_arena *arena, const ce_readings *readings)
{
    ce_gpus gpus = merge_gpus(arena, readings);
    /* The bus also lists GPUs that the driver does not serve, so it is the last resort. */
    if (gpus.len)
        return gpus;
    bool hidden = readings->visible_devices && readings->cuda.status == CE_CUDA_NO_DEVICE;
    for (size_t i = 0; i < readings->pci_ids.len; i++)
        CE_PUSH(arena, gpus, (ce_gpu){.id = readings->pci_ids.at[i], .hidden = hidden});
    if (readings->tegra && !gpus.len)
        CE_PUSH(arena, gpus, (ce_gpu){.id = readings->tegra, .hidden = hidden});
    return gpus;
}

/* Whether the libcuda that answered is the one that other environments would get too. */
static bool speaks_for_the_driver(ce_arena *arena, const ce_probe *cuda)
{
    if (cuda->stub || cuda->status == CE_CUDA_DRIVER_MISMATCH ||
        cuda->status == CE_CUDA_COMPAT_REFUSED)
        return false;
    return !cuda->path || !ce_exists(ce_path(arena, ce_path_parent(arena, cuda->path),
                                             "../.cudaenv")); /* an environment's compat folder */
}

static void find_driver(ce_arena *arena, const ce_readings *readings, ce_machine *machine)
{
    const ce_probe *cuda = &readings->cuda, *nvml = &readings->nvml;
    bool trusted = speaks_for_the_driver(arena, cuda);
    machine->driver_version = nvml->status == 0 ? nvml->version : NULL;
    if (!machine->driver_version)
        machine->driver_version = readings->kernel_module;
    if (!machine->driver_version && trusted)
        machine->driver_version = cuda->version;
    /* NVML gets its level from the same libcuda. */
    if (trusted)
        machine->driver_cuda = cuda->level ? cuda->level : nvml->level;
    bool present = machine->driver_version || machine->driver_cuda || readings->l4t;
    bool silent = cuda->outcome == CE_PROBE_ABSENT || cuda->stub;
    if (present)
        machine->driver = CE_DRIVER_PRESENT;
    else
        machine->driver = silent ? CE_DRIVER_NONE : CE_DRIVER_UNKNOWN;
}

ce_error *ce_machine_probe(ce_ctx *ctx, ce_machine *out)
{
    ce_readings *readings = CE_NEW(ctx->arena, ce_readings);
    CE_TRY(ce_readings_take(ctx, readings));
    *out = (ce_machine){
        .platform = ce_os_platform(),
        .gpus = find_gpus(ctx->arena, readings),
        .glibc = ce_os_glibc_version(),
        .wsl = readings->wsl,
        .l4t = readings->l4t,
        .readings = readings,
    };
    find_driver(ctx->arena, readings, out);
    return NULL;
}
