#include "project/files/kinds.h"

#include "base/path.h"

static const ce_project_kind kinds[] = {
    {"requirements*.txt", "*requirements*.txt *requirements*.in", ce_read_requirements},
};

ce_project_kinds ce_project_kinds_all(ce_arena *arena)
{
    ce_project_kinds all = {0};
    for (size_t i = 0; i < CE_COUNT(kinds); i++)
        CE_PUSH(arena, all, &kinds[i]);
    return all;
}

const ce_project_kind *ce_project_kind_of(ce_arena *arena, const char *path)
{
    for (size_t i = 0; i < CE_COUNT(kinds); i++) {
        ce_strs patterns = ce_split(arena, kinds[i].patterns, " ");
        for (size_t j = 0; j < patterns.len; j++)
            if (ce_glob(patterns.at[j], ce_path_name(path)))
                return &kinds[i];
    }
    return NULL;
}
