/* .cuda-version: one line that holds a version or an environment's name. */
#pragma once

#include "config/context.h"

#define CE_PIN_FILE ".cuda-version"

typedef struct {
    const char *file;   /* NULL when no folder has one */
    const char *wanted; /* never a path, so a folder can only choose among what is installed */
} ce_pin;

/* Reads the nearest one, going upward from the current folder. */
ce_error *ce_pin_find(ce_ctx *ctx, ce_pin *out);
ce_error *ce_pin_read(ce_ctx *ctx, const char *file, ce_pin *out);

/* The nearest file of this name, going upward from the current folder, or NULL. A folder in which
 * it cannot look is an error. Project files and locks need ce_project_find() instead. */
ce_error *ce_find_upward(ce_arena *arena, const char *name, const char **found);
