/* The MSVC toolsets that Visual Studio's installer offers. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *toolset, *studio;
    const char *component; /* its id in the installer, or NULL */
} ce_msvc_release;

/* The newest whose _MSC_VER lies in the range. Its `studio` is NULL when there is none. */
ce_error *ce_msvc_release_within(ce_ctx *ctx, const char *first, const char *last,
                                 ce_msvc_release *out);
