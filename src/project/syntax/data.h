/* The tree that TOML and YAML are read into. Functions that look things up accept NULL. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/str.h"

enum { CE_DEEPEST_VALUE = 128, CE_MOST_VALUES = 2 * 1000 * 1000 };

typedef enum {
    CE_DATA_TABLE,
    CE_DATA_ARRAY,
    CE_DATA_STRING, /* also every YAML scalar but null */
    CE_DATA_INTEGER,
    CE_DATA_FLOAT,
    CE_DATA_BOOLEAN,
    CE_DATA_DATETIME,
    CE_DATA_LOCAL_DATETIME,
    CE_DATA_DATE,
    CE_DATA_TIME,
    CE_DATA_NULL,
} ce_data_kind;

/* What made a TOML table or array, which decides what may add to it. */
typedef enum { CE_BY_VALUE, CE_BY_HEADER, CE_BY_LONGER_HEADER, CE_BY_DOTTED_KEY } ce_data_maker;

/* In keys and strings, the character U+0000 is the bytes C0 80, which are not UTF-8. */
typedef struct ce_data {
    ce_data_kind kind;
    ce_data_maker maker;
    const char *key;  /* NULL in an array */
    const char *text; /* a scalar's; all but strings stay as written, so 12.10 is not 12.1 */
    size_t line;
    size_t count; /* of its children, which are in the file's order */
    struct ce_data *first, *last, *next;
    ce_map *index; /* of a large table */
} ce_data;

#define CE_EACH_CHILD(child, node)                                                                 \
    for (const ce_data *(child) = ce_data_first(node); (child); (child) = (child)->next)

void ce_data_add(ce_arena *arena, ce_data *parent, ce_data *child);
/* The child with this key; the latest one, where a key is repeated. */
ce_data *ce_data_get(const ce_data *table, const char *key);
/* Follows keys that are separated by dots: "tool.uv.sources". */
const ce_data *ce_data_at(ce_arena *arena, const ce_data *table, const char *keys);
const ce_data *ce_data_first(const ce_data *node);

/* The text of the scalar with this key, or NULL. */
const char *ce_data_text(const ce_data *table, const char *key);
/* The texts of an array's scalars, or that of one scalar. */
ce_strs ce_data_texts(ce_arena *arena, const ce_data *node);
bool ce_data_is(const ce_data *node, ce_data_kind kind);
