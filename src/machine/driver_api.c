#include "machine/driver_api.h"

#include "platform/os.h"

enum { ATTRIBUTE_CC_MAJOR = 75, ATTRIBUTE_CC_MINOR = 76, LONGEST_NAME = 256 };

ce_error *ce_bind(ce_library *library, const ce_library_function *bindings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ce_function function = ce_os_symbol(library, bindings[i].name);
        if (function)
            memcpy(bindings[i].pointer, &function, sizeof function);
        else if (!bindings[i].optional)
            return ce_fail(CE_NOT_FOUND, "the library has no function %s", bindings[i].name);
    }
    return NULL;
}

ce_error *ce_driver_api_load(ce_driver_api *api)
{
    *api = (ce_driver_api){0};
    const char *name = ce_os_is_windows() ? "nvcuda.dll" : "libcuda.so.1";
    CE_TRY(ce_os_load_library(&api->library, name, true));
    const ce_library_function bindings[] = {
        {.name = "cuInit", .pointer = &api->init},
        {.name = "cuDriverGetVersion", .pointer = &api->version},
        {.name = "cuDeviceGetCount", .pointer = &api->count},
        {.name = "cuDeviceGet", .pointer = &api->device},
        {.name = "cuDeviceGetName", .pointer = &api->name},
        {.name = "cuDeviceGetAttribute", .pointer = &api->attribute},
        {.name = "cuDeviceComputeCapability", .pointer = &api->capability, .optional = true},
        {.name = "cuDeviceTotalMem_v2", .pointer = &api->memory, .optional = true},
        {.name = "cuDeviceGetUuid", .pointer = &api->uuid, .optional = true},
        {.name = "cuGetErrorName", .pointer = &api->error_name, .optional = true},
    };
    return ce_context(ce_bind(api->library, bindings, CE_COUNT(bindings)), "%s", name);
}

const char *ce_driver_status_name(const ce_driver_api *api, int status)
{
    const char *name = NULL;
    return api->error_name && api->error_name(status, &name) == 0 ? name : NULL;
}

const char *ce_driver_device_name(ce_arena *arena, const ce_driver_api *api, int device)
{
    char name[LONGEST_NAME + 1] = "";
    return api->name(name, LONGEST_NAME, device) == 0 ? ce_trim(arena, name) : NULL;
}

const char *ce_driver_device_cc(ce_arena *arena, const ce_driver_api *api, int device)
{
    int major = 0, minor = 0;
    bool known = api->attribute(&major, ATTRIBUTE_CC_MAJOR, device) == 0 &&
                 api->attribute(&minor, ATTRIBUTE_CC_MINOR, device) == 0;
    /* Drivers before CUDA 5.0 have only the older call. */
    if (!known && api->capability)
        known = api->capability(&major, &minor, device) == 0;
    return known && major > 0 && minor >= 0 ? ce_format(arena, "%d.%d", major, minor) : NULL;
}

const char *ce_cuda_number_text(ce_arena *arena, int number)
{
    return number > 0 ? ce_format(arena, "%d.%d", number / 1000, number % 1000 / 10) : NULL;
}
