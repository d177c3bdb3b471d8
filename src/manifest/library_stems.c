#include "manifest/library_stems.h"

#include "manifest/query.h"

const char *ce_library_stem_starting(const ce_library_names *names, const char *text)
{
    const char *longest = NULL;
    for (size_t i = 0; i < names->stems.len; i++) {
        const char *stem = ce_cell(&names->stems.at[i], "stem");
        if (ce_starts_with_case(text, stem) && (!longest || strlen(stem) > strlen(longest)))
            longest = stem;
    }
    return longest;
}

ce_error *ce_component_stems_load(ce_ctx *ctx, ce_component_stems *out)
{
    *out = (ce_component_stems){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/library_stems.sql"));
    for (size_t i = 0; i < rows.len; i++) {
        ce_component_stem stem = {.stem = ce_cell(&rows.at[i], "stem"),
                                  .component = ce_cell(&rows.at[i], "component")};
        if (stem.component)
            CE_PUSH(ctx->arena, *out, stem);
    }
    return NULL;
}

static ce_error *components_by_need(ce_ctx *ctx, const char *need, ce_strs *out)
{
    ce_rows rows;
    *out = (ce_strs){0};
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/components_by_need.sql", need));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(ctx->arena, *out, ce_cell(&rows.at[i], "component"));
    return NULL;
}

ce_error *ce_required_components(ce_ctx *ctx, ce_strs *out)
{
    return components_by_need(ctx, "required", out);
}

ce_error *ce_optional_components(ce_ctx *ctx, ce_strs *out)
{
    return components_by_need(ctx, "optional", out);
}
