#include "project/syntax/data.h"

enum { LARGEST_UNINDEXED = 16 };

void ce_data_add(ce_arena *arena, ce_data *parent, ce_data *child)
{
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    if (++parent->count <= LARGEST_UNINDEXED || parent->kind != CE_DATA_TABLE)
        return;
    if (!parent->index) {
        parent->index = CE_NEW(arena, ce_map);
        parent->index->arena = arena;
        child = parent->first;
    }
    for (; child; child = child->next)
        ce_map_put(parent->index, child->key, (uintptr_t)child);
}

ce_data *ce_data_get(const ce_data *table, const char *key)
{
    if (!key || !ce_data_is(table, CE_DATA_TABLE))
        return NULL;
    if (table->index) {
        size_t address = 0;
        ce_map_get(table->index, key, &address);
        return (ce_data *)address; /* NOLINT(performance-no-int-to-ptr) */
    }
    ce_data *found = NULL;
    for (ce_data *child = table->first; child; child = child->next)
        if (strcmp(child->key, key) == 0)
            found = child;
    return found;
}

const ce_data *ce_data_at(ce_arena *arena, const ce_data *table, const char *keys)
{
    ce_strs path = ce_split(arena, keys, ".");
    for (size_t i = 0; i < path.len; i++)
        table = ce_data_get(table, path.at[i]);
    return table;
}

const ce_data *ce_data_first(const ce_data *node)
{
    return node ? node->first : NULL;
}

const char *ce_data_text(const ce_data *table, const char *key)
{
    const ce_data *node = ce_data_get(table, key);
    return node ? node->text : NULL;
}

ce_strs ce_data_texts(ce_arena *arena, const ce_data *node)
{
    ce_strs texts = {0};
    if (node && node->text)
        CE_PUSH(arena, texts, node->text);
    CE_EACH_CHILD (child, node)
        if (child->text && !child->key)
            CE_PUSH(arena, texts, child->text);
    return texts;
}

bool ce_data_is(const ce_data *node, ce_data_kind kind)
{
    return node && node->kind == kind;
}
