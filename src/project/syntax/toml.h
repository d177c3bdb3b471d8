/* The part of TOML 1.0 that a project file needs: tables, inline tables, dotted keys, every kind
 * of string, booleans, numbers, and arrays of those. Anything else is refused by name. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct {
    const char *key; /* with its tables, joined by dots */
    size_t line;
    /* One, unless it is an array. Numbers and booleans stay as written: 12.10 is not 12.1. */
    ce_strs values;
    bool is_array;
} ce_toml_entry;

typedef CE_VEC(ce_toml_entry) ce_toml;

/* Takes text with "\n" line ends. An error starts with the line's number. */
ce_error *ce_toml_parse(ce_arena *arena, const char *text, ce_toml *out);
