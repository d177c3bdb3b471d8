#include "manifest/advisories.h"

#include "base/version.h"
#include "manifest/query.h"

ce_error *ce_advisories_load(ce_ctx *ctx, ce_advisories *out)
{
    *out = (ce_advisories){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/advisories.sql"));
    for (size_t i = 0; i < rows.len; i++) {
        const ce_row *row = &rows.at[i];
        CE_PUSH(ctx->arena, *out,
                (ce_advisory){.component = ce_cell(row, "component"),
                              .title = ce_cell(row, "title"),
                              .versions = ce_cell_words(ctx->arena, row, "versions"),
                              .gpus = ce_cell_words(ctx->arena, row, "gpus"),
                              .defect = ce_cell(row, "defect"),
                              .source = ce_cell(row, "source")});
    }
    return NULL;
}

const char *ce_advisory_mended_in(const ce_advisory *advisory, const char *version)
{
    for (size_t i = 0; i < advisory->versions.len; i++) {
        const char *first = advisory->versions.at[i], *dash = strchr(first, '-');
        if (dash && ce_version_compare(version, first) >= 0 &&
            ce_version_compare(version, dash + 1) < 0)
            return dash + 1;
    }
    return NULL;
}

bool ce_advisory_affects(const ce_advisory *advisory, const char *cc)
{
    for (size_t i = 0; i < advisory->gpus.len; i++)
        if (ce_version_in(cc, advisory->gpus.at[i]))
            return true;
    return false;
}
