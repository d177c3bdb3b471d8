#include "project/entries.h"

#include "project/syntax/toml.h"

enum { LONGEST_KEY = 200 };

typedef struct {
    ce_arena *arena;
    ce_map defined; /* the line of each key and header */
    ce_project_entries *entries;
} flattening;

static ce_error *add_entry(flattening *f, const char *key, const ce_data *node)
{
    if (node->maker == CE_BY_HEADER)
        return ce_fail(CE_BAD_INPUT, "line %zu: a project file has no [[arrays of tables]]",
                       node->line);
    CE_EACH_CHILD (item, node)
        if (!item->text)
            return ce_fail(CE_BAD_INPUT, "line %zu: an array may hold only strings and numbers",
                           item->line);
    CE_PUSH(f->arena, *f->entries,
            (ce_project_entry){.key = key,
                               .line = node->line,
                               .values = ce_data_texts(f->arena, node),
                               .is_array = node->kind == CE_DATA_ARRAY});
    return NULL;
}

static ce_error *flatten(flattening *f, const char *table, const ce_data *parent)
{
    CE_EACH_CHILD (node, parent) {
        const char *key = table ? ce_format(f->arena, "%s.%s", table, node->key) : node->key;
        size_t line = 0;
        if (!*node->key || strlen(key) > LONGEST_KEY)
            return ce_fail(CE_BAD_INPUT, "line %zu: the key is %s", node->line,
                           *node->key ? "too long" : "empty");
        if (node->maker == CE_BY_VALUE || node->maker == CE_BY_HEADER) {
            if (ce_map_get(&f->defined, key, &line))
                return ce_fail(CE_BAD_INPUT, "line %zu: %s is already set on line %zu", node->line,
                               key, line);
            ce_map_put(&f->defined, key, node->line);
        }
        CE_TRY(node->kind == CE_DATA_TABLE ? flatten(f, key, node) : add_entry(f, key, node));
    }
    return NULL;
}

ce_error *ce_project_entries_parse(ce_arena *arena, const char *text, ce_project_entries *out)
{
    const ce_data *root = NULL;
    CE_TRY(ce_toml_parse(arena, text, strlen(text), CE_TOML_LENIENT, &root));
    flattening f = {.arena = arena, .defined.arena = arena, .entries = out};
    return flatten(&f, NULL, root);
}
