#include "resolve/defects.h"

#include "base/path.h"
#include "base/version.h"
#include "config/command_word.h"
#include "manifest/inventory.h"
#include "resolve/parts.h"

static const ce_gpu *affected_gpu(const ce_advisory *advisory, ce_machines machines)
{
    for (size_t i = 0; i < machines.len; i++) {
        const ce_gpus *gpus = &machines.at[i].gpus;
        for (size_t g = 0; g < gpus->len; g++)
            if (gpus->at[g].cc && ce_advisory_affects(advisory, gpus->at[g].cc))
                return &gpus->at[g];
    }
    return NULL;
}

static bool is_listed(ce_defects defects, const ce_advisory *advisory, const char *version)
{
    for (size_t i = 0; i < defects.len; i++)
        if (ce_streq(defects.at[i].advisory.defect, advisory->defect) &&
            ce_streq(defects.at[i].version, version))
            return true;
    return false;
}

static void add_defects(ce_arena *arena, ce_advisories advisories, const ce_artifact *artifact,
                        ce_machines machines, ce_defects *out)
{
    for (size_t i = 0; i < advisories.len; i++) {
        const ce_advisory *advisory = &advisories.at[i];
        const char *mended = ce_advisory_mended_in(advisory, artifact->version);
        if (mended && ce_streq(advisory->component, artifact->component) &&
            !is_listed(*out, advisory, artifact->version))
            CE_PUSH(arena, *out,
                    (ce_defect){.advisory = *advisory,
                                .version = artifact->version,
                                .mended = mended,
                                .gpu = affected_gpu(advisory, machines),
                                .installed = artifact->installed});
    }
}

ce_error *ce_artifact_defects(ce_ctx *ctx, const ce_artifact *artifact, ce_machines machines,
                              ce_defects *out)
{
    ce_advisories advisories;
    CE_TRY(ce_advisories_load(ctx, &advisories));
    add_defects(ctx->arena, advisories, artifact, machines, out);
    return NULL;
}

/* A component's archive in each release of the plan's major.minor that comes in components. */
static ce_error *archives_in_series(ce_ctx *ctx, const ce_plan *plan, const char *component,
                                    ce_archives *out)
{
    *out = (ce_archives){0};
    const char *series = ce_version_head(ctx->arena, plan->toolkit, 2);
    const ce_inventory *inventory = NULL;
    ce_releases releases;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    CE_TRY(ce_releases_load(ctx, plan->platform, &releases));
    for (size_t i = 0; i < releases.len; i++) {
        ce_archives archives = {0};
        if (!releases.at[i].whole && ce_version_in(releases.at[i].release, series))
            CE_TRY(ce_release_archives(ctx, &releases.at[i], plan->platform, &archives));
        for (size_t a = 0; a < archives.len; a++) {
            const ce_packaging *package = ce_packaging_find(inventory, &archives.at[a]);
            if (package && ce_streq(package->component, component))
                CE_PUSH(ctx->arena, *out, archives.at[a]);
        }
    }
    return NULL;
}

/* A whole toolkit holds the build that its release has as an archive. The components of a toolkit
 * that never came as archives are taken to have its own version. NULL means unknown. */
static ce_error *version_in_toolkit(ce_ctx *ctx, const ce_plan *plan, const char *component,
                                    const char **version)
{
    ce_archives archives;
    CE_TRY(archives_in_series(ctx, plan, component, &archives));
    *version = archives.len ? NULL : plan->toolkit;
    for (size_t i = 0; i < archives.len; i++)
        if (ce_streq(archives.at[i].release, plan->toolkit))
            *version = archives.at[i].version;
    return NULL;
}

static bool has_artifact_of(const ce_plan *plan, const char *component)
{
    for (size_t i = 0; i < plan->artifacts.len; i++)
        if (ce_streq(plan->artifacts.at[i].component, component))
            return true;
    return false;
}

/* Headers alone compute nothing. */
static bool runs_code_of(ce_arena *arena, const ce_plan *plan, const char *component)
{
    ce_strs headers = CE_STRS(arena, ce_format(arena, "%s:dev", component));
    return ce_parts_have_component(ce_parts_without(arena, plan->parts, headers), component);
}

ce_error *ce_plan_defects(ce_ctx *ctx, const ce_plan *plan, ce_machines machines, ce_defects *out)
{
    ce_advisories advisories;
    ce_strs components = {0};
    CE_TRY(ce_advisories_load(ctx, &advisories));
    for (size_t i = 0; i < advisories.len; i++)
        ce_strs_add(ctx->arena, &components, advisories.at[i].component);
    for (size_t c = 0; c < components.len; c++) {
        ce_artifact inside = {.component = components.at[c]};
        if (!runs_code_of(ctx->arena, plan, inside.component))
            continue;
        if (!has_artifact_of(plan, inside.component))
            CE_TRY(version_in_toolkit(ctx, plan, inside.component, &inside.version));
        if (inside.version)
            add_defects(ctx->arena, advisories, &inside, machines, out);
        for (size_t i = 0; i < plan->artifacts.len; i++)
            if (ce_streq(plan->artifacts.at[i].component, inside.component))
                add_defects(ctx->arena, advisories, &plan->artifacts.at[i], machines, out);
    }
    return NULL;
}

const char *ce_defect_text(ce_arena *arena, const ce_defect *defect)
{
    const ce_gpu *gpu = defect->gpu;
    return ce_format(
        arena,
        "%s %s is known to give wrong results on compute capability %s (%s): %s, according to %s",
        defect->advisory.title, defect->version, gpu->cc, gpu->name ? gpu->name : "a GPU",
        defect->advisory.defect, defect->advisory.source);
}

ce_error *ce_mended_archive(ce_ctx *ctx, const ce_plan *plan, const ce_defect *defect,
                            ce_archive *out)
{
    *out = (ce_archive){0};
    ce_archives archives;
    CE_TRY(archives_in_series(ctx, plan, defect->advisory.component, &archives));
    for (size_t i = 0; i < archives.len; i++) {
        const ce_archive *archive = &archives.at[i];
        if (ce_version_compare(archive->version, defect->mended) >= 0 &&
            !ce_advisory_mended_in(&defect->advisory, archive->version) &&
            (!defect->installed || ce_streq(archive->source, ce_source_wheels.name)) &&
            (!out->release || ce_version_compare(archive->release, out->release) > 0))
            *out = *archive;
    }
    return NULL;
}

ce_error *ce_defect_advice(ce_ctx *ctx, const ce_plan *plan, const ce_defect *defect,
                           const char **out)
{
    ce_arena *arena = ctx->arena;
    ce_archive mended;
    CE_TRY(ce_mended_archive(ctx, plan, defect, &mended));
    if (!mended.release)
        *out = ce_format(arena, "it is mended from %s %s, which no known release of CUDA %s has",
                         defect->advisory.title, defect->mended,
                         ce_version_head(arena, plan->toolkit, 2));
    else if (defect->installed)
        *out = ce_format(arena, "`%s %s==%s` mends it in that Python",
                         ce_pip_install_words_at(arena, ce_path_parent(arena, defect->installed)),
                         mended.name, mended.version);
    else
        *out = ce_format(arena, "CUDA %s from %s mends it", mended.release,
                         ce_source_named(mended.source)->title);
    return NULL;
}

ce_error *ce_warn_of_defects(ce_ctx *ctx, ce_machines machines, ce_plan *plan)
{
    ce_defects defects = {0};
    CE_TRY(ce_plan_defects(ctx, plan, machines, &defects));
    for (size_t i = 0; i < defects.len; i++) {
        const char *advice = NULL;
        if (!defects.at[i].gpu)
            continue;
        CE_TRY(ce_defect_advice(ctx, plan, &defects.at[i], &advice));
        ce_plan_warn(ctx->arena, plan, "%s; %s", ce_defect_text(ctx->arena, &defects.at[i]),
                     advice);
    }
    return NULL;
}
