/* TOML 1.0. */
#pragma once

#include "project/syntax/data.h"

typedef enum {
    CE_TOML_STRICT,
    /* Also inline tables that span lines or end with a comma, which uv and pixi take. */
    CE_TOML_OPEN_INLINE,
    /* Also what cudaenv.toml has always allowed: a bare 12.6.3, no-break spaces, control
     * characters, and comments in any encoding. Tables are not merged and no key counts as
     * repeated, so the tree is in the file's order and the caller checks for repeats. */
    CE_TOML_LENIENT,
} ce_toml_dialect;

/* A NUL follows the `length` bytes. An error starts with the line's number. */
ce_error *ce_toml_parse(ce_arena *arena, const char *text, size_t length, ce_toml_dialect dialect,
                        const ce_data **root);
