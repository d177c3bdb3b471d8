/* Which component a header belongs to. manifests/schema/headers.sql describes the fields. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *pattern, *component, *last;
} ce_header;

typedef CE_VEC(ce_header) ce_headers;

ce_error *ce_headers_load(ce_ctx *ctx, ce_headers *out);

/* Each gives NULL when there is none. The name is as #include has it, in any letter case. */
const ce_header *ce_header_find(ce_headers headers, const char *name);
const char *ce_main_header(ce_headers headers, const char *component);
