/* Frameworks that came as some other package's dependency. The installer takes those from the
 * user's index, whatever the GPU. */
#include "requirement/specifier.h"
#include "setup/parts.h"

/* PyTorch's companions refuse a PyTorch that was built for another CUDA. */
static bool has_stray_companion(ce_arena *arena, const ce_setup *setup,
                                const ce_found_framework *found, const ce_supply_route *route,
                                ce_required_list *strays)
{
    ce_packages installed = ce_python_packages(arena, &setup->venv.python);
    for (size_t i = 0; route->option && i < route->companions.len; i++) {
        const ce_package *package = ce_package_find(installed, route->companions.at[i].name);
        if (package && strchr(found->version, '+') && !strchr(package->version, '+'))
            CE_PUSH(arena, *strays, (ce_required){.requirement = route->companions.at[i]});
    }
    return strays->len;
}

static bool is_meant_for_cpu(const ce_setup *setup, const ce_found_framework *found)
{
    bool wanted = false;
    for (size_t i = 0; i < setup->wants.wants.len; i++)
        wanted |= setup->wants.wants.at[i].framework == found->framework;
    /* Where a GPU build has another name, whoever chose this package chose the CPU. */
    return !wanted && (found->framework->incidental ||
                       (found->cpu_only && !ce_streq(found->build.windows, "local")));
}

static ce_error *settle(ce_ctx *ctx, ce_setup *setup, const ce_found_framework *found)
{
    ce_arena *arena = ctx->arena;
    ce_package_plan *plan = &setup->packages;
    const char *obstacle =
        ce_installed_obstacle(arena, &setup->wants.catalog, found, setup->machines);
    if (is_meant_for_cpu(setup, found) || (obstacle && setup->toolkit.request.force) ||
        (!obstacle && !strchr(found->version, '+')))
        return NULL;
    ce_wants wants;
    ce_supply_route route;
    ce_error *err =
        ce_wants_of_installed(ctx, &setup->venv.python, found, setup->machines, false, &wants);
    if (!err)
        err =
            ce_want_route(ctx, &wants, &wants.wants.at[0], setup->machines.at[0].platform, &route);
    if (err && !obstacle) {
        ce_error_free(err);
        return NULL;
    }
    CE_TRY(ce_context(err, "a package of the project brought %s", found->package));
    ce_required_list packages = {0};
    if (obstacle) {
        ce_note(ctx, "%s", obstacle);
        for (size_t i = 0; i <= route.companions.len; i++)
            CE_PUSH(
                arena, packages,
                (ce_required){.requirement = i ? route.companions.at[i - 1] : route.requirement});
    } else if (!has_stray_companion(arena, setup, found, &route, &packages)) {
        return NULL;
    }
    size_t first = plan->steps.len;
    ce_packages_add_route_step(ctx, &setup->venv, &route, packages, true, plan);
    if (obstacle)
        ce_packages_add_step(ctx, &setup->venv, "installing what that build needs",
                             plan->index_options, packages, plan);
    return ce_packages_run(ctx, &setup->venv, plan, first);
}

ce_error *ce_setup_settle_frameworks(ce_ctx *ctx, ce_setup *setup)
{
    ce_arena *arena = ctx->arena;
    const ce_catalog *catalog = &setup->wants.catalog;
    CE_TRY(ce_python_frameworks(ctx, catalog, &setup->venv.python, &setup->installed));
    for (size_t i = 0; i < setup->installed.len; i++)
        CE_TRY(settle(ctx, setup, &setup->installed.at[i]));
    CE_TRY(ce_python_frameworks(ctx, catalog, &setup->venv.python, &setup->installed));
    /* From here on nothing may move them, even within their range. */
    for (size_t i = 0; i < setup->installed.len; i++)
        ce_strs_add(arena, &setup->packages.constraints,
                    ce_format(arena, "%s==%s", setup->installed.at[i].package,
                              setup->installed.at[i].version));
    return ce_packages_run(ctx, &setup->venv, &setup->packages, setup->packages.steps.len);
}
