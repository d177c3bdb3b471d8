/* NVIDIA's wheels, as PROJECT/FILE.whl at its own index or a copy of it, else through pip. */
#include "source/client.h"

static bool allows_client(const ce_routes *routes)
{
    return !routes->mirror || ce_routes_name(routes, &ce_source_wheels);
}

/* Unless the bytes are wrong, a wheel that pip cannot get leaves the next source its turn. */
static ce_error *download(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files)
{
    ce_error *err = ce_pip_download(ctx, routes, files);
    if (err &&
        (err->code == CE_UNAVAILABLE || err->code == CE_NOT_FOUND || err->code == CE_DOWNLOAD))
        err->code = CE_UNREACHABLE;
    return err;
}

const ce_source ce_source_wheels = {
    .name = "wheels",
    .title = "NVIDIA's wheels",
    .host_title = "NVIDIA's wheel index",
    .mirror_folder = "wheels",
    .url_setting = "wheels-url",
    .optional_in_mirror = true,
    .partial = true,
    .bare_libraries = true,
    .unpacked_percent = 160,
    .other_layout = true,
    .receipt_format = 2,
    .allows_client = allows_client,
    .download = download,
};
