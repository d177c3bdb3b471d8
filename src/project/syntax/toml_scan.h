/* TOML's spaces, comments and scalars, for toml.c. */
#pragma once

#include "project/syntax/toml.h"

typedef struct {
    ce_arena *arena;
    const char *at;
    size_t line, nodes;
    ce_toml_dialect dialect;
    ce_buf scratch;
} ce_toml_scanner;

static inline ce_error *ce_toml_fail(size_t line, const char *cause)
{
    return ce_fail(CE_BAD_INPUT, "line %zu: %s", line, cause);
}

static inline bool ce_toml_take(ce_toml_scanner *s, char c)
{
    bool there = *s->at == c;
    s->at += there;
    return there;
}

/* Refuses the bytes that may stand nowhere in a file, so that nothing else needs to. */
ce_error *ce_toml_check_bytes(const char *text, size_t length, ce_toml_dialect dialect);

bool ce_toml_take_line_end(ce_toml_scanner *s);
void ce_toml_skip_spaces(ce_toml_scanner *s);
void ce_toml_skip_comment(ce_toml_scanner *s); /* with the spaces before it */
void ce_toml_skip_lines(ce_toml_scanner *s);   /* spaces, comments and line ends */

ce_error *ce_toml_read_key(ce_toml_scanner *s, const char **key); /* one piece of a dotted key */
ce_error *ce_toml_read_scalar(ce_toml_scanner *s, ce_data *node);

/* The kind of a value that has no quotes, or CE_DATA_NULL when it is not one. */
ce_data_kind ce_toml_bare_kind(const char *text);
