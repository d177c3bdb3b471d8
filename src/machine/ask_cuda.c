#include "machine/ask.h"

#include "machine/driver_api.h"

/* CUdevice_attribute numbers, which never change. */
static const struct {
    int attribute;
    const char *name;
} properties[] = {
    {.attribute = 16, .name = "multiprocessors"},
    {.attribute = 13, .name = "clock_khz"},
    {.attribute = 36, .name = "memory_clock_khz"},
    {.attribute = 37, .name = "memory_bus_bits"},
    {.attribute = 38, .name = "l2_cache_bytes"},
    {.attribute = 9, .name = "constant_memory_bytes"},
    {.attribute = 8, .name = "shared_memory_per_block_bytes"},
    {.attribute = 97, .name = "shared_memory_per_block_opt_in_bytes"},
    {.attribute = 81, .name = "shared_memory_per_multiprocessor_bytes"},
    {.attribute = 12, .name = "registers_per_block"},
    {.attribute = 10, .name = "warp_size"},
    {.attribute = 1, .name = "max_threads_per_block"},
    {.attribute = 39, .name = "max_threads_per_multiprocessor"},
    {.attribute = 2, .name = "max_block_x"},
    {.attribute = 3, .name = "max_block_y"},
    {.attribute = 4, .name = "max_block_z"},
    {.attribute = 5, .name = "max_grid_x"},
    {.attribute = 6, .name = "max_grid_y"},
    {.attribute = 7, .name = "max_grid_z"},
    {.attribute = 40, .name = "copy_engines"},
    {.attribute = 31, .name = "concurrent_kernels"},
    {.attribute = 17, .name = "kernel_time_limit"},
    {.attribute = 18, .name = "integrated"},
    {.attribute = 19, .name = "can_map_host_memory"},
    {.attribute = 41, .name = "unified_addressing"},
    {.attribute = 83, .name = "managed_memory"},
    {.attribute = 32, .name = "ecc"},
    {.attribute = 35, .name = "tcc_driver"},
    {.attribute = 20, .name = "compute_mode"},
    {.attribute = 50, .name = "pci_domain"},
    {.attribute = 33, .name = "pci_bus"},
    {.attribute = 34, .name = "pci_device"},
};

void ce_report_text(const ce_reporter *reporter, const char *key, const char *text)
{
    json_t *report = json_object();
    ce_json_set_opt(report, key, text);
    ce_report(reporter, report);
}

static const char *device_uuid(ce_arena *arena, const ce_driver_api *api, int device)
{
    unsigned char bytes[16];
    if (!api->uuid || api->uuid(bytes, device) != 0)
        return NULL;
    ce_buf text = {.arena = arena};
    ce_buf_add(&text, "GPU");
    for (size_t i = 0; i < sizeof bytes; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        ce_buf_format(&text, "%s%02x", starts_group ? "-" : "", bytes[i]);
    }
    return ce_buf_text(&text);
}

static void report_device(const ce_reporter *reporter, const ce_driver_api *api, int device)
{
    json_t *report = json_object(), *gpu = ce_json_set_object(report, "gpu");
    ce_json_set_opt(gpu, "name", ce_driver_device_name(reporter->arena, api, device));
    ce_json_set_opt(gpu, "cc", ce_driver_device_cc(reporter->arena, api, device));
    ce_json_set_opt(gpu, "uuid", device_uuid(reporter->arena, api, device));
    size_t memory = 0;
    if (api->memory && api->memory(&memory, device) == 0)
        ce_json_set_int(gpu, "memory", (int64_t)memory);
    json_t *values = ce_json_set_object(gpu, "properties");
    for (size_t i = 0; i < CE_COUNT(properties); i++) {
        int value = 0;
        if (api->attribute(&value, properties[i].attribute, device) == 0)
            ce_json_set_int(values, properties[i].name, value);
    }
    ce_report(reporter, report);
}

void ce_ask_cuda(const ce_reporter *reporter)
{
    ce_driver_api api;
    ce_error *err = ce_driver_api_load(&api);
    if (err) {
        ce_report_text(reporter, "problem", err->message);
        ce_error_free(err);
        return;
    }
    ce_report_text(reporter, "path", ce_os_library_path(reporter->arena, api.library));
    /* The level is known before cuInit, which is the call that hangs or fails. */
    int level = 0;
    if (api.version(&level) == 0)
        ce_report_text(reporter, "level", ce_cuda_number_text(reporter->arena, level));
    int status = api.init(0), count = 0;
    json_t *report = json_pack("{si}", "status", status);
    /* The stubs of old toolkits answer every call with -1. */
    ce_json_set_bool(report, "stub", status == CE_CUDA_STUB_LIBRARY || status == -1);
    ce_json_set_opt(report, "status_name", ce_driver_status_name(&api, status));
    ce_report(reporter, report);
    if (status != 0 || api.count(&count) != 0)
        return;
    for (int i = 0, device = 0; i < count; i++)
        if (api.device(&device, i) == 0)
            report_device(reporter, &api, device);
}
