/* Which of a project's GPU groups, such as cu126 and cu130, suits the machines. */
#include "base/version.h"
#include "features/python/makers.h"
#include "resolve/fit.h"

static ce_fit_level fit_of(ce_arena *arena, ce_toolkits toolkits, const char *cuda,
                           ce_machines machines)
{
    ce_fit_level best = CE_FIT_NO;
    for (size_t i = 0; cuda && i < toolkits.len; i++) {
        if (!ce_version_in(toolkits.at[i].cuda, cuda))
            continue;
        ce_fit fit = ce_toolkit_fit(arena, &toolkits.at[i], machines);
        best = CE_MIN(best, fit.needs_ptx ? CE_FIT_NO : fit.level);
    }
    return best;
}

ce_error *ce_project_read_for(ce_ctx *ctx, const char *path, ce_declared_options options,
                              ce_machines machines, ce_declared *out)
{
    ce_arena *arena = ctx->arena;
    CE_TRY(ce_declared_read(arena, path, &options, out));
    if (!out->variants.len)
        return NULL;
    ce_catalog catalog;
    CE_TRY(ce_catalog_load(ctx, &catalog));
    const ce_variant *newest = out->variants.at, *best = newest;
    for (const ce_variant *one = newest; one < newest + out->variants.len; one++)
        if (fit_of(arena, catalog.toolkits, one->cuda, machines) <
            fit_of(arena, catalog.toolkits, best->cuda, machines))
            best = one;
    if (best == newest)
        return NULL;
    ce_strs extras = CE_STRS(arena, best->extra);
    ce_strs_append(arena, &extras, options.markers.extras);
    options.markers.extras = extras;
    CE_TRY(ce_declared_read(arena, path, &options, out));
    CE_PUSH(
        arena, out->reasons,
        ce_format(arena,
                  "the optional group %s is taken for the GPU, since %s does not run in full here",
                  best->extra, newest->extra));
    return NULL;
}
