/* cudaenv.toml as a flat list of keys, in the file's order. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct {
    const char *key; /* with its tables, joined by dots */
    size_t line;
    /* One, unless it is an array. Numbers and booleans stay as written: 12.10 is not 12.1. */
    ce_strs values;
    bool is_array;
} ce_project_entry;

typedef CE_VEC(ce_project_entry) ce_project_entries;

/* An error starts with the line's number. */
ce_error *ce_project_entries_parse(ce_arena *arena, const char *text, ce_project_entries *out);
