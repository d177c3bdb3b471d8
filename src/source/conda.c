/* conda-forge's packages. cudaenv has no address for them: it comes from a setting, or the user's
 * own client knows it. */
#include "source/client.h"

static bool usable(ce_ctx *ctx, const ce_routes *routes)
{
    return ce_routes_own_place(routes, &ce_source_conda) || ce_conda_client(ctx->arena);
}

static bool allows_client(const ce_routes *routes)
{
    return !ce_routes_own_place(routes, &ce_source_conda) &&
           (!routes->mirror || ce_routes_name(routes, &ce_source_conda));
}

const ce_source ce_source_conda = {
    .name = "conda",
    .title = "conda-forge",
    .mirror_folder = "conda",
    .url_setting = "conda-url",
    .unpacked_percent = 230,
    .other_layout = true,
    .for_system_root = true,
    .metadata_folder = "info",
    .usable = usable,
    .allows_client = allows_client,
    .download = ce_conda_download,
};
