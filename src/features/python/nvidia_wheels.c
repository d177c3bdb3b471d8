#include "features/python/nvidia_wheels.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "resolve/parts.h"
#include "source/installed_wheel.h"

static const char *cuda_of(ce_arena *arena, const ce_archive *row)
{
    return ce_version_head(arena, row->built ? row->built : row->release, 2);
}

/* A version that the manifest lacks is taken to be arranged like the newest that it has. */
static ce_installed_wheel identify(ce_arena *arena, const ce_package *package, ce_archives rows)
{
    ce_installed_wheel wheel = {.info = package->info};
    const char *file = ce_format(arena, "*-%s-*.whl", package->version);
    for (size_t i = 0; i < rows.len; i++) {
        const ce_archive *row = &rows.at[i];
        if (!ce_streq(row->name, package->name))
            continue;
        if (ce_glob(file, ce_path_name(row->path))) {
            wheel.archive = *row;
            ce_strs_add(arena, &wheel.toolkits, cuda_of(arena, row));
        } else if (!wheel.archive.name) {
            wheel.archive = *row;
            wheel.archive.version = package->version;
            wheel.archive.path = ce_path(arena, row->name, ce_path_name(package->info));
            wheel.archive.sha256 = NULL;
        }
    }
    if (wheel.archive.name)
        wheel.major = ce_version_head(arena, cuda_of(arena, &wheel.archive), 1);
    return wheel;
}

ce_error *ce_nvidia_wheels(ce_ctx *ctx, const ce_python *python, const char *platform,
                           ce_installed_wheels *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_installed_wheels){0};
    ce_packages packages = ce_python_packages(arena, python);
    ce_strs names = {0};
    for (size_t i = 0; i < packages.len; i++)
        CE_PUSH(arena, names, packages.at[i].name);
    const ce_inventory *inventory = NULL;
    ce_archives rows;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    CE_TRY(ce_wheels_named(ctx, names, platform, &rows));
    for (size_t i = 0; i < packages.len; i++) {
        ce_installed_wheel wheel = identify(arena, &packages.at[i], rows);
        const ce_packaging *package =
            wheel.archive.name ? ce_packaging_find(inventory, &wheel.archive) : NULL;
        if (!package || ce_package_find(packages, wheel.archive.name) != &packages.at[i])
            continue;
        wheel.component = package->component;
        CE_PUSH(arena, *out, wheel);
    }
    return NULL;
}

/* Nothing is downloaded for them here, so their source need not be listed or in reach. Other
 * machines do have to download what a lock names. */
static bool wheels_count(const ce_routes *routes)
{
    if (routes->only)
        return routes->only == &ce_source_wheels;
    return (!routes->for_others || ce_sources_have(routes->listed, &ce_source_wheels)) &&
           (!routes->kept.len || ce_routes_kept(routes, &ce_source_wheels, CE_TOOLKIT_PRODUCT));
}

static bool suits(const ce_installed_wheel *wheel, const ce_need *need)
{
    for (size_t i = 0; i < need->toolkits.len; i++)
        if (ce_version_in(need->toolkits.at[i], wheel->major))
            return true;
    return false;
}

/* Why the wheel cannot be taken, or NULL. */
static const char *obstacle(ce_arena *arena, const ce_plan_input *input,
                            const ce_installed_wheel *wheel)
{
    if (input->routes.for_others)
        return wheel->archive.sha256 ? NULL : "no hash is known for it";
    return ce_installed_wheel_fault(arena, wheel->info);
}

/* With these, all that the framework's own headers include is there. The image libraries would be
 * most of the download, and few extensions use them. */
static ce_strs extension_parts(ce_arena *arena, ce_strs supplied)
{
    ce_strs parts = CE_STRS(arena, "minimal", "cublas:dev", "cufft:dev", "curand:dev",
                            "cusolver:dev", "cusparse:dev");
    for (size_t i = 0; i < supplied.len; i++)
        CE_PUSH(arena, parts, supplied.at[i]);
    return parts;
}

ce_error *ce_offer_installed_wheels(ce_ctx *ctx, const ce_python *python, ce_need *need,
                                    ce_plan_input *input, ce_strs *warnings)
{
    ce_arena *arena = ctx->arena;
    const char *platform = input->machines.at[0].platform;
    bool files_fit = input->routes.for_others || ce_streq(platform, ce_os_platform());
    if (!files_fit || !wheels_count(&input->routes))
        return NULL;
    const ce_inventory *inventory = NULL;
    ce_installed_wheels wheels;
    ce_strs supplied = {0};
    CE_TRY(ce_inventory_load(ctx, &inventory));
    CE_TRY(ce_nvidia_wheels(ctx, python, platform, &wheels));
    for (size_t i = 0; i < wheels.len; i++) {
        ce_installed_wheel wheel = wheels.at[i];
        if (!suits(&wheel, need))
            continue;
        const char *why = obstacle(arena, input, &wheel);
        if (why) {
            ce_strs_add(arena, warnings,
                        ce_format(arena, "the installed %s %s is passed over, because %s",
                                  wheel.archive.name, wheel.archive.version, why));
            continue;
        }
        wheel.loaded = need->own_libraries;
        CE_PUSH(arena, input->installed, wheel);
        ce_strs offers = ce_packaging_find(inventory, &wheel.archive)->offers;
        ce_strs parts = ce_parts_expand(arena, inventory, offers);
        for (size_t p = 0; p < parts.len && !ce_goes_with_nvcc(inventory, wheel.component); p++)
            CE_PUSH(arena, supplied, parts.at[p]);
    }
    if (need->own_libraries && ce_strs_has(supplied, "cublas:dev"))
        need->parts = extension_parts(arena, supplied);
    return NULL;
}
