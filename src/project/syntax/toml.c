/* TOML's tables, arrays and keys. */
#include "project/syntax/toml_scan.h"

typedef ce_toml_scanner scanner;

typedef struct {
    ce_data *node;
    int depth;
} place;

/* Makes a table below `at`, and moves there. */
static ce_error *add(scanner *s, place *at, const char *key, ce_data_maker maker)
{
    if (++at->depth > CE_DEEPEST_VALUE)
        return ce_fail(CE_BAD_INPUT, "line %zu: tables are nested too deeply; the limit is %d",
                       s->line, CE_DEEPEST_VALUE);
    if (++s->nodes > CE_MOST_VALUES)
        return ce_fail(CE_BAD_INPUT, "line %zu: there are more than %d values", s->line,
                       CE_MOST_VALUES);
    ce_data *node = CE_NEW(s->arena, ce_data);
    *node = (ce_data){.kind = CE_DATA_TABLE, .maker = maker, .key = key, .line = s->line};
    ce_data_add(s->arena, at->node, node);
    at->node = node;
    return NULL;
}

static ce_data *existing(const scanner *s, place at, const char *key)
{
    return s->dialect == CE_TOML_LENIENT ? NULL : ce_data_get(at.node, key);
}

static ce_error *already_set(const scanner *s, const ce_data *node)
{
    return ce_fail(CE_BAD_INPUT, "line %zu: %.100s is already set on line %zu", s->line, node->key,
                   node->line);
}

/* A value is complete as written. A header may pass through any other table, and means the latest
 * of an array of tables. A dotted key may not add to a table that has its own header. */
static ce_error *enter(scanner *s, place *at, const char *key, ce_data_maker maker)
{
    ce_data *node = existing(s, *at, key);
    if (!node)
        return add(s, at, key, maker);
    if (node->maker == CE_BY_VALUE || (maker == CE_BY_DOTTED_KEY && node->maker == CE_BY_HEADER))
        return already_set(s, node);
    if (maker == CE_BY_DOTTED_KEY)
        node->maker = maker;
    bool array = node->kind == CE_DATA_ARRAY;
    *at = (place){.node = array ? node->last : node, .depth = at->depth + 1 + array};
    return NULL;
}

/* Moves through the tables that a dotted key names, and gives its last piece. */
static ce_error *read_keys(scanner *s, place *at, ce_data_maker maker, const char **last)
{
    for (;;) {
        ce_toml_skip_spaces(s);
        CE_TRY(ce_toml_read_key(s, last));
        ce_toml_skip_spaces(s);
        if (!ce_toml_take(s, '.'))
            return NULL;
        CE_TRY(enter(s, at, *last, maker));
    }
}

static ce_error *read_value(scanner *s, place at);

static ce_error *read_pair(scanner *s, place at)
{
    const char *key = NULL;
    CE_TRY(read_keys(s, &at, CE_BY_DOTTED_KEY, &key));
    if (!ce_toml_take(s, '='))
        return ce_toml_fail(s->line, "expected = after the key");
    const ce_data *earlier = existing(s, at, key);
    if (earlier)
        return already_set(s, earlier);
    CE_TRY(add(s, &at, key, CE_BY_VALUE));
    ce_toml_skip_spaces(s);
    return read_value(s, at);
}

static ce_error *read_array(scanner *s, place at)
{
    at.node->kind = CE_DATA_ARRAY;
    for (bool more = true;; more = ce_toml_take(s, ',')) {
        ce_toml_skip_lines(s);
        if (ce_toml_take(s, ']'))
            return NULL;
        if (!*s->at)
            return ce_toml_fail(at.node->line, "an array is left open");
        if (!more)
            return ce_toml_fail(s->line, "expected a comma or ]");
        place item = at;
        CE_TRY(add(s, &item, NULL, CE_BY_VALUE));
        CE_TRY(read_value(s, item));
        ce_toml_skip_lines(s);
    }
}

static ce_error *read_inline_table(scanner *s, place at)
{
    bool strict = s->dialect == CE_TOML_STRICT;
    void (*skip)(scanner *) = strict ? ce_toml_skip_spaces : ce_toml_skip_lines;
    for (bool more = true;; more = ce_toml_take(s, ',')) {
        skip(s);
        if (!(strict && more && at.node->count) && ce_toml_take(s, '}'))
            return NULL;
        if (!more)
            return ce_toml_fail(s->line, "expected a comma or }");
        CE_TRY(read_pair(s, at));
        skip(s);
    }
}

static ce_error *read_value(scanner *s, place at)
{
    if (ce_toml_take(s, '['))
        return read_array(s, at);
    if (ce_toml_take(s, '{'))
        return read_inline_table(s, at);
    return ce_toml_read_scalar(s, at.node);
}

static ce_error *open_table(scanner *s, place *at, const char *key)
{
    ce_data *node = existing(s, *at, key);
    if (!node)
        return add(s, at, key, CE_BY_HEADER);
    if (node->maker != CE_BY_LONGER_HEADER)
        return already_set(s, node);
    node->maker = CE_BY_HEADER;
    node->line = s->line;
    *at = (place){.node = node, .depth = at->depth + 1};
    return NULL;
}

static ce_error *open_array_item(scanner *s, place *at, const char *key)
{
    ce_data *node = existing(s, *at, key);
    if (!node) {
        CE_TRY(add(s, at, key, CE_BY_HEADER));
        at->node->kind = CE_DATA_ARRAY;
    } else if (node->kind == CE_DATA_ARRAY && node->maker == CE_BY_HEADER) {
        *at = (place){.node = node, .depth = at->depth + 1};
    } else {
        return already_set(s, node);
    }
    return add(s, at, NULL, CE_BY_HEADER);
}

static ce_error *read_header(scanner *s, place *at)
{
    const char *key = NULL;
    bool array = ce_toml_take(s, '[');
    CE_TRY(read_keys(s, at, CE_BY_LONGER_HEADER, &key));
    if (!ce_starts_with(s->at, array ? "]]" : "]"))
        return ce_toml_fail(s->line, "expected ] after the table's name");
    s->at += 1 + array;
    return array ? open_array_item(s, at, key) : open_table(s, at, key);
}

ce_error *ce_toml_parse(ce_arena *arena, const char *text, size_t length, ce_toml_dialect dialect,
                        const ce_data **root)
{
    static const char mark[] = "\xEF\xBB\xBF";
    CE_TRY(ce_toml_check_bytes(text, length, dialect));
    scanner s = {.arena = arena, .at = text, .line = 1, .dialect = dialect, .scratch.arena = arena};
    s.at += ce_starts_with(text, mark) ? strlen(mark) : 0;
    const place top = {.node = CE_NEW(arena, ce_data)};
    *top.node = (ce_data){.kind = CE_DATA_TABLE, .line = 1};
    place table = top;
    for (ce_toml_skip_lines(&s); *s.at; ce_toml_skip_lines(&s)) {
        if (ce_toml_take(&s, '[')) {
            table = top;
            CE_TRY(read_header(&s, &table));
        } else {
            CE_TRY(read_pair(&s, table));
        }
        ce_toml_skip_comment(&s);
        if (*s.at && !ce_toml_take_line_end(&s))
            return ce_toml_fail(s.line, "expected the end of the line");
    }
    *root = top.node;
    return NULL;
}
