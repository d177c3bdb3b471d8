/* NVML, the library behind nvidia-smi. It knows the driver's version, and sees the GPUs that
 * CUDA_VISIBLE_DEVICES hides. */
#include "machine/ask.h"

#include "base/path.h"
#include "machine/driver_api.h"
#include "platform/os.h"

enum { TEXT_SIZE = 256, DEVICE_ID_SHIFT = 16 };

typedef struct {
    unsigned long long total, free, used;
} nvml_memory;

/* The first version of nvmlPciInfo_t, with room for what later ones append. */
typedef struct {
    char bus_id[16];
    unsigned domain, bus, device, device_and_vendor;
    char later[128];
} nvml_pci;

typedef struct {
    ce_library *library;
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_text)(int status);
    int (*driver_version)(char *text, unsigned size);
    int (*level)(int *level);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, void **device);
    int (*name)(void *device, char *text, unsigned size);
    int (*uuid)(void *device, char *text, unsigned size);
    int (*capability)(void *device, int *major, int *minor);
    int (*memory)(void *device, nvml_memory *memory);
    int (*pci)(void *device, nvml_pci *pci);
} nvml_api;

static ce_error *open_library(ce_arena *arena, ce_library **out)
{
    if (!ce_os_is_windows())
        return ce_os_load_library(out, "libnvidia-ml.so.1", true);
    ce_error *err = ce_os_load_library(out, "nvml.dll", true);
    /* Older drivers keep it beside nvidia-smi, in a folder that only administrators can write. */
    const char *programs = ce_os_getenv(arena, "ProgramW6432");
    if (!err || !programs || !ce_os_is_absolute(programs))
        return err;
    const char *older = ce_path(arena, programs, "NVIDIA Corporation/NVSMI/nvml.dll");
    if (!ce_ok(ce_os_load_library(out, older, true)))
        return err;
    ce_error_free(err);
    return NULL;
}

static ce_error *load(ce_arena *arena, nvml_api *api)
{
    CE_TRY(open_library(arena, &api->library));
    const ce_library_function bindings[] = {
        {.name = "nvmlInit_v2", .pointer = &api->init},
        {.name = "nvmlShutdown", .pointer = &api->shutdown},
        {.name = "nvmlErrorString", .pointer = &api->error_text},
        {.name = "nvmlSystemGetDriverVersion", .pointer = &api->driver_version},
        {.name = "nvmlSystemGetCudaDriverVersion", .pointer = &api->level, .optional = true},
        {.name = "nvmlDeviceGetCount_v2", .pointer = &api->count},
        {.name = "nvmlDeviceGetHandleByIndex_v2", .pointer = &api->device},
        {.name = "nvmlDeviceGetName", .pointer = &api->name},
        {.name = "nvmlDeviceGetUUID", .pointer = &api->uuid},
        {.name = "nvmlDeviceGetCudaComputeCapability",
         .pointer = &api->capability,
         .optional = true},
        {.name = "nvmlDeviceGetMemoryInfo", .pointer = &api->memory},
        {.name = "nvmlDeviceGetPciInfo_v2", .pointer = &api->pci, .optional = true},
    };
    return ce_bind(api->library, bindings, CE_COUNT(bindings));
}

static void report_device(const ce_reporter *reporter, const nvml_api *api, void *device)
{
    json_t *report = json_object(), *gpu = ce_json_set_object(report, "gpu");
    char text[TEXT_SIZE + 1] = "";
    int major = 0, minor = 0;
    nvml_memory memory = {0};
    nvml_pci pci = {0};
    if (api->name(device, text, TEXT_SIZE) == 0)
        ce_json_set(gpu, "name", text);
    if (api->uuid(device, text, TEXT_SIZE) == 0)
        ce_json_set(gpu, "uuid", text);
    if (api->capability && api->capability(device, &major, &minor) == 0 && major > 0)
        ce_json_set(gpu, "cc", ce_format(reporter->arena, "%d.%d", major, minor));
    if (api->memory(device, &memory) == 0)
        ce_json_set_int(gpu, "memory", (int64_t)memory.total);
    if (api->pci && api->pci(device, &pci) == 0 && pci.device_and_vendor)
        ce_json_set(gpu, "id",
                    ce_format(reporter->arena, "%04x", pci.device_and_vendor >> DEVICE_ID_SHIFT));
    ce_report(reporter, report);
}

static void report_system(const ce_reporter *reporter, const nvml_api *api)
{
    char version[TEXT_SIZE + 1] = "";
    int level = 0;
    unsigned count = 0;
    if (api->driver_version(version, TEXT_SIZE) == 0)
        ce_report_text(reporter, "version", version);
    if (api->level && api->level(&level) == 0)
        ce_report_text(reporter, "level", ce_cuda_number_text(reporter->arena, level));
    if (api->count(&count) != 0)
        return;
    for (unsigned i = 0; i < count; i++) {
        void *device = NULL;
        if (api->device(i, &device) == 0)
            report_device(reporter, api, device);
    }
}

void ce_ask_nvml(const ce_reporter *reporter)
{
    nvml_api api = {0};
    ce_error *err = load(reporter->arena, &api);
    if (err) {
        ce_report_text(reporter, "problem", err->message);
        ce_error_free(err);
        return;
    }
    ce_report_text(reporter, "path", ce_os_library_path(reporter->arena, api.library));
    int status = api.init();
    ce_report(reporter, json_pack("{si}", "status", status));
    if (status != 0) {
        ce_report_text(reporter, "status_name", api.error_text(status));
        return;
    }
    report_system(reporter, &api);
    api.shutdown();
}
