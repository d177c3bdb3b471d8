#include "prefix/item.h"

#include "base/path.h"
#include "platform/os.h"
#include "prefix/omissions.h"
#include "prefix/place.h"
#include "source/source.h"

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

static bool is_outside(const void *folder, const char *member)
{
    return !ce_path_below(member, folder);
}

ce_error *ce_artifact_item(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact,
                           ce_item *out)
{
    const ce_source *source = ce_source_of(artifact);
    bool whole = ce_streq(artifact->component, "toolkit");
    *out = (ce_item){
        .label = ce_format(ctx->arena, "%s %s", whole ? "CUDA" : artifact->name, artifact->version),
        .path = artifact->path,
        .for_system_root = source->for_system_root,
        .sha256 = artifact->sha256,
        .md5 = artifact->md5,
        .size = artifact->size,
        .alias = artifact->sha256 || artifact->local
                     ? NULL
                     : ce_artifact_mirror_path(ctx->arena, artifact),
        .hold = whole,
    };
    if (artifact->folder && source->metadata_folder) {
        out->keep = is_outside;
        out->rules = source->metadata_folder;
    } else if (!artifact->folder) {
        ce_place_rules *rules = CE_NEW(ctx->arena, ce_place_rules);
        CE_TRY(ce_place_rules_for(ctx, plan, artifact, rules));
        if (rules->parts.len)
            out->parts = rules->parts = stored_parts(ctx->arena, artifact);
        out->keep = ce_place_keeps;
        out->rules = rules;
        ce_mark_omissions(ctx, rules->inventory, plan, artifact, out);
    }
    return NULL;
}

bool ce_artifact_is_stored(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact)
{
    ce_item item;
    return ce_ok(ce_artifact_item(ctx, plan, artifact, &item)) &&
           ce_store_seems_to_have(ctx, &item);
}
