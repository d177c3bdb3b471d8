/* Which releases of often pinned packages have wheels for which Python. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *package, *python;
    const char *first, *last; /* `last` is NULL for no limit */
} ce_python_wheel;

typedef CE_VEC(ce_python_wheel) ce_python_wheels;

/* The newest Python first. */
ce_error *ce_python_wheels_load(ce_ctx *ctx, ce_python_wheels *out);
