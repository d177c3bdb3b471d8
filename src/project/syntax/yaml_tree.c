#include "project/syntax/yaml_tree.h"

#include <yaml.h>

typedef struct {
    const ce_data *node;
    size_t nodes;
    int height;
} anchor;

typedef struct {
    ce_arena *arena;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t nodes;
    int deepest; /* within the node that is being read */
    CE_VEC(anchor) anchors;
    ce_map anchor_names;
} reader;

static ce_error *fail(const reader *r, const char *cause)
{
    return ce_fail(CE_BAD_INPUT, "line %zu: %s", r->event.start_mark.line + 1, cause);
}

static ce_error *advance(reader *r)
{
    yaml_event_delete(&r->event);
    const yaml_parser_t *parser = &r->parser;
    if (yaml_parser_parse(&r->parser, &r->event))
        return NULL;
    size_t line = parser->problem_mark.line + 1;
    /* A fault in the encoding has only an offset. */
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < parser->problem_offset && r->text[i]; i++)
            line += r->text[i] == '\n';
    const char *problem = parser->problem ? parser->problem : "it is not YAML";
    if (!parser->context)
        return ce_fail(CE_BAD_INPUT, "line %zu: %s", line, problem);
    return ce_fail(CE_BAD_INPUT, "line %zu: %s, %s that starts on line %zu", line, problem,
                   parser->context, parser->context_mark.line + 1);
}

static ce_error *count(reader *r, size_t nodes, int depth)
{
    r->nodes += nodes;
    r->deepest = CE_MAX(r->deepest, depth);
    if (depth > CE_DEEPEST_VALUE)
        return fail(r,
                    ce_format(r->arena, "lists and mappings are nested too deeply; the limit is %d",
                              CE_DEEPEST_VALUE));
    if (r->nodes > CE_MOST_VALUES)
        return fail(r, ce_format(r->arena, "there are more than %d values", CE_MOST_VALUES));
    return NULL;
}

static ce_error *read_alias(reader *r, int depth, ce_data *node)
{
    size_t index = 0;
    if (!ce_map_get(&r->anchor_names, (const char *)r->event.data.alias.anchor, &index))
        return fail(r, "an alias names no earlier anchor");
    anchor found = r->anchors.at[index];
    *node = *found.node;
    node->key = NULL;
    node->next = NULL;
    return count(r, found.nodes, depth + found.height);
}

static void read_scalar(reader *r, ce_data *node)
{
    const char *value = (const char *)r->event.data.scalar.value;
    if (r->event.data.scalar.plain_implicit &&
        (!*value || ce_streq(value, "~") || ce_streq_case(value, "null"))) {
        node->kind = CE_DATA_NULL;
        return;
    }
    ce_buf text = {.arena = r->arena};
    const char *end = value + r->event.data.scalar.length;
    for (; value + strlen(value) < end; value += strlen(value) + 1)
        ce_buf_format(&text, "%s\xC0\x80", value);
    node->kind = CE_DATA_STRING;
    node->text = ce_format(r->arena, "%s%s", text.len ? ce_buf_text(&text) : "", value);
}

static ce_error *read_node(reader *r, int depth, ce_data **out);

/* "<<" brings the keys of a mapping, or of several, that this one does not set itself. */
static void merge(reader *r, ce_data *table, const ce_data *from)
{
    CE_EACH_CHILD (child, from) {
        if (!child->key) {
            merge(r, table, child);
        } else if (!ce_data_get(table, child->key)) {
            ce_data *copy = CE_NEW(r->arena, ce_data);
            *copy = *child;
            copy->next = NULL;
            ce_data_add(r->arena, table, copy);
        }
    }
}

static ce_error *read_children(reader *r, int depth, ce_data *node)
{
    for (;;) {
        CE_TRY(advance(r));
        if (r->event.type == YAML_SEQUENCE_END_EVENT || r->event.type == YAML_MAPPING_END_EVENT)
            return NULL;
        ce_data *key = NULL, *child = NULL;
        if (node->kind == CE_DATA_TABLE) {
            CE_TRY(read_node(r, depth, &key));
            CE_TRY(advance(r));
        }
        CE_TRY(read_node(r, depth, &child));
        if (key) {
            child->key = key->text ? key->text : "";
            child->line = key->line;
        }
        if (ce_streq(child->key, "<<"))
            merge(r, node, child);
        else
            ce_data_add(r->arena, node, child);
    }
}

static ce_error *read_node(reader *r, int depth, ce_data **out)
{
    ce_data *node = *out = CE_NEW(r->arena, ce_data);
    node->line = r->event.start_mark.line + 1;
    if (r->event.type == YAML_ALIAS_EVENT)
        return read_alias(r, depth, node);
    /* Each kind of event that is left starts with its anchor. */
    const char *name = ce_strdup(r->arena, (const char *)r->event.data.scalar.anchor);
    size_t nodes_before = r->nodes;
    int deepest_before = r->deepest;
    r->deepest = depth;
    CE_TRY(count(r, 1, depth));
    if (r->event.type == YAML_SCALAR_EVENT) {
        read_scalar(r, node);
    } else {
        node->kind = r->event.type == YAML_MAPPING_START_EVENT ? CE_DATA_TABLE : CE_DATA_ARRAY;
        CE_TRY(read_children(r, depth + 1, node));
    }
    if (name) {
        ce_map_put(&r->anchor_names, name, r->anchors.len);
        CE_PUSH(
            r->arena, r->anchors,
            (anchor){.node = node, .nodes = r->nodes - nodes_before, .height = r->deepest - depth});
    }
    r->deepest = CE_MAX(r->deepest, deepest_before);
    return NULL;
}

static ce_error *read_document(reader *r, ce_data **root)
{
    do
        CE_TRY(advance(r));
    while (r->event.type == YAML_STREAM_START_EVENT || r->event.type == YAML_DOCUMENT_START_EVENT);
    if (r->event.type == YAML_STREAM_END_EVENT) {
        *root = CE_NEW(r->arena, ce_data);
        **root = (ce_data){.kind = CE_DATA_NULL, .line = 1};
        return NULL;
    }
    CE_TRY(read_node(r, 0, root));
    /* Text that is indented less than the first line shows as a fault only after the document. */
    CE_TRY(advance(r));
    return advance(r);
}

ce_error *ce_yaml_parse(ce_arena *arena, const char *text, const ce_data **root)
{
    reader r = {.arena = arena, .text = text, .anchor_names.arena = arena};
    if (!yaml_parser_initialize(&r.parser))
        return ce_fail(CE_FAILED, "there is no memory for reading YAML");
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, strlen(text));
    ce_data *node = NULL;
    ce_error *err = read_document(&r, &node);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    *root = node;
    return err;
}
