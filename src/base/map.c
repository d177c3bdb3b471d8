#include "base/map.h"

#include "base/hash.h"

#include <string.h>

struct ce_map_slot {
    const char *key;
    size_t value;
};

static struct ce_map_slot *find_slot(const ce_map *map, const char *key)
{
    size_t at = (size_t)ce_checksum(key, strlen(key)) & (map->cap - 1);
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) & (map->cap - 1);
    return &map->slots[at];
}

static void grow(ce_map *map)
{
    ce_map old = *map;
    map->cap = old.cap ? old.cap * 4 : 64;
    map->slots = ce_alloc(map->arena, map->cap * sizeof *map->slots);
    for (size_t i = 0; i < old.cap; i++)
        if (old.slots[i].key)
            *find_slot(map, old.slots[i].key) = old.slots[i];
}

void ce_map_put(ce_map *map, const char *key, size_t value)
{
    if (map->len * 2 >= map->cap)
        grow(map);
    struct ce_map_slot *slot = find_slot(map, key);
    map->len += slot->key == NULL;
    *slot = (struct ce_map_slot){.key = key, .value = value};
}

bool ce_map_get(const ce_map *map, const char *key, size_t *value)
{
    const struct ce_map_slot *slot = map->cap ? find_slot(map, key) : NULL;
    if (!slot || !slot->key)
        return false;
    if (value)
        *value = slot->value;
    return true;
}
