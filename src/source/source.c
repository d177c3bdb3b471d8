#include "source/source.h"

#include "base/path.h"

#define ROW(name) &ce_source_##name,
static const ce_source *const table[] = {CE_SOURCES(ROW)};

ce_sources ce_all_sources(ce_arena *arena)
{
    ce_sources all = {0};
    for (size_t i = 0; i < CE_COUNT(table); i++)
        CE_PUSH(arena, all, table[i]);
    return all;
}

bool ce_is_toolkit_source(const ce_source *source)
{
    static const ce_source *const rows[] = {CE_TOOLKIT_SOURCES(ROW)};
    for (size_t i = 0; i < CE_COUNT(rows); i++)
        if (rows[i] == source)
            return true;
    return false;
}

bool ce_sources_have(ce_sources sources, const ce_source *source)
{
    for (size_t i = 0; i < sources.len; i++)
        if (sources.at[i] == source)
            return true;
    return false;
}

const ce_source *ce_source_named(const char *name)
{
    for (size_t i = 0; i < CE_COUNT(table); i++)
        if (ce_streq(table[i]->name, name))
            return table[i];
    return &ce_source_file;
}

const ce_source *ce_source_of(const ce_artifact *artifact)
{
    return ce_source_named(artifact->source);
}

const char *ce_artifact_mirror_path(ce_arena *arena, const ce_artifact *artifact)
{
    const char *folder = ce_source_of(artifact)->mirror_folder;
    return ce_path(arena, folder ? folder : artifact->source, artifact->path);
}
