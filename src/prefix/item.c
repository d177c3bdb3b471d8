#include "prefix/item.h"

#include "base/path.h"
#include "platform/os.h"
#include "prefix/place.h"

const char *ce_artifact_mirror_path(ce_arena *arena, const ce_artifact *artifact)
{
    if (ce_streq(artifact->source, "nvidia"))
        return artifact->path;
    return ce_path(arena, artifact->source, artifact->path);
}

static ce_error *locate(ce_ctx *ctx, const ce_artifact *artifact, ce_item *item)
{
    const char *mirror = ce_setting_value(ctx, CE_SETTING_MIRROR);
    const char *conda_url = ce_setting_value(ctx, CE_SETTING_CONDA_URL);
    bool conda = ce_streq(artifact->source, "conda");
    item->conda_path = conda ? artifact->path : NULL;
    if (artifact->local)
        item->location = artifact->local;
    else if (ce_streq(artifact->source, "nvidia"))
        return ce_nvidia_location(ctx, artifact->path, &item->location);
    else if (conda && conda_url)
        item->location = ce_path(ctx->arena, conda_url, artifact->path);
    else if (mirror)
        item->location = ce_path(ctx->arena, mirror, ce_artifact_mirror_path(ctx->arena, artifact));
    return NULL;
}

/* A library's headers are tiny beside it. Storing them with it saves a second download when the
 * profile grows. */
static ce_strs stored_parts(ce_arena *arena, const ce_artifact *artifact)
{
    ce_strs parts = {0};
    for (size_t i = 0; i < artifact->parts.len; i++)
        CE_PUSH(arena, parts, artifact->parts.at[i]);
    if (ce_strs_has(parts, ce_format(arena, "%s:lib", artifact->component)))
        ce_strs_add(arena, &parts, ce_format(arena, "%s:dev", artifact->component));
    ce_strs_sort(parts);
    return parts;
}

static bool is_not_conda_metadata(const void *rules, const char *member)
{
    (void)rules;
    return !ce_starts_with(member, "info/");
}

ce_error *ce_artifact_item(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact,
                           ce_item *out)
{
    bool whole = ce_streq(artifact->component, "toolkit");
    *out = (ce_item){
        .label = ce_format(ctx->arena, "%s %s", whole ? "CUDA" : artifact->name, artifact->version),
        .sha256 = artifact->sha256,
        .md5 = artifact->md5,
        .size = artifact->size,
        .alias = artifact->sha256 || artifact->local
                     ? NULL
                     : ce_artifact_mirror_path(ctx->arena, artifact),
        .hold = whole,
    };
    if (artifact->folder && ce_streq(artifact->source, "conda")) {
        out->keep = is_not_conda_metadata;
    } else if (!artifact->folder) {
        ce_place_rules *rules = CE_NEW(ctx->arena, ce_place_rules);
        CE_TRY(ce_place_rules_for(ctx, plan, artifact, rules));
        if (rules->parts.len)
            out->parts = rules->parts = stored_parts(ctx->arena, artifact);
        out->keep = ce_place_keeps;
        out->rules = rules;
    }
    return locate(ctx, artifact, out);
}
