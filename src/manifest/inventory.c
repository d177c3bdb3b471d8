#include "manifest/inventory.h"

#include "base/version.h"
#include "manifest/database.h"
#include "manifest/query.h"

static ce_component read_component(ce_arena *arena, const ce_row *row)
{
    return (ce_component){
        .name = ce_cell(row, "name"),
        .title = ce_cell(row, "title"),
        .group = ce_cell(row, "group"),
        .kinds = ce_cell_words(arena, row, "kinds"),
        .needs = ce_cell_words(arena, row, "needs"),
        .first = ce_cell(row, "first"),
        .last = ce_cell(row, "last"),
        .files = ce_cell_words(arena, row, "files"),
        .folders = ce_cell_words(arena, row, "folders"),
        .home = ce_cell(row, "home"),
        .share = (int)ce_cell_int(row, "share"),
        .version_parts = (int)ce_cell_int(row, "version_parts"),
        .stubs = ce_cell_words(arena, row, "stubs"),
    };
}

static ce_packaging read_packaging(ce_arena *arena, const ce_row *row)
{
    return (ce_packaging){
        .source = ce_cell(row, "source"),
        .pattern = ce_cell(row, "name"),
        .platform = ce_cell(row, "platform"),
        .first = ce_cell(row, "first"),
        .component = ce_cell(row, "component"),
        .offers = ce_cell_words(arena, row, "offers"),
        .partly = ce_cell_words(arena, row, "partly"),
        .lacks = ce_cell(row, "lacks"),
    };
}

static ce_omission read_omission(ce_arena *arena, const ce_row *row)
{
    return (ce_omission){
        .name = ce_cell(row, "name"),
        .component = ce_cell(row, "component"),
        .parts = ce_cell_words(arena, row, "parts"),
        .platform = ce_cell(row, "platform"),
        .first = ce_cell(row, "first"),
        .last = ce_cell(row, "last"),
        .files = ce_cell(row, "files"),
        .beside = ce_cell(row, "beside"),
    };
}

static ce_error *read_inventory(ce_ctx *ctx, ce_inventory *inventory)
{
    ce_arena *arena = ctx->arena;
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/components.sql"));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, inventory->components, read_component(arena, &rows.at[i]));
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/packages.sql"));
    for (const ce_row *row = rows.at; row < rows.at + rows.len; row++)
        CE_PUSH(arena, inventory->packages, read_packaging(arena, row));
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/profiles.sql"));
    for (const ce_row *row = rows.at; row < rows.at + rows.len; row++)
        CE_PUSH(arena, inventory->profiles,
                (ce_profile){.name = ce_cell(row, "name"),
                             .selectors = ce_cell_words(arena, row, "selectors")});
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/platforms.sql"));
    for (const ce_row *row = rows.at; row < rows.at + rows.len; row++)
        CE_PUSH(arena, inventory->platforms,
                (ce_platform){.name = ce_cell(row, "name"), .target = ce_cell(row, "target")});
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/omissions.sql"));
    for (const ce_row *row = rows.at; row < rows.at + rows.len; row++)
        CE_PUSH(arena, inventory->omissions, read_omission(arena, row));
    return NULL;
}

ce_error *ce_inventory_load(ce_ctx *ctx, const ce_inventory **out)
{
    if (ctx->manifest && ctx->manifest->inventory) {
        *out = ctx->manifest->inventory;
        return NULL;
    }
    ce_inventory *inventory = CE_NEW(ctx->arena, ce_inventory);
    *out = inventory;
    CE_TRY(read_inventory(ctx, inventory));
    if (ctx->manifest)
        ctx->manifest->inventory = inventory;
    return NULL;
}

#define FIND_BY_NAME(vec)                                                                          \
    for (size_t i = 0; i < (vec).len; i++)                                                         \
        if (ce_streq((vec).at[i].name, name))                                                      \
            return &(vec).at[i];                                                                   \
    return NULL

const ce_component *ce_component_find(const ce_inventory *inventory, const char *name)
{
    FIND_BY_NAME(inventory->components);
}

const ce_profile *ce_profile_find(const ce_inventory *inventory, const char *name)
{
    FIND_BY_NAME(inventory->profiles);
}

const ce_platform *ce_platform_find(const ce_inventory *inventory, const char *name)
{
    FIND_BY_NAME(inventory->platforms);
}

static bool describes(const ce_packaging *package, const ce_archive *archive)
{
    if (!ce_streq(package->source, archive->source) || !ce_glob(package->pattern, archive->name))
        return false;
    if (package->platform && !ce_glob(package->platform, archive->platform))
        return false;
    return !package->first || ce_version_compare(archive->version, package->first) >= 0;
}

const ce_packaging *ce_packaging_find(const ce_inventory *inventory, const ce_archive *archive)
{
    for (size_t i = 0; i < inventory->packages.len; i++) {
        const ce_packaging *package = &inventory->packages.at[i];
        if (describes(package, archive))
            return package->component ? package : NULL;
    }
    return NULL;
}

ce_error *ce_likely_size(ce_ctx *ctx, const ce_archive *archive, int64_t *out)
{
    *out = archive->size;
    if (*out)
        return NULL;
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/size_guess.sql", archive->product, archive->version,
                    archive->built));
    *out = rows.len ? ce_cell_int(&rows.at[0], "mib") * 1024 * 1024 : 0;
    return NULL;
}
