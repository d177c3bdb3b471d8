/* Defects that give wrong results. manifests/schema/advisories.sql describes the fields. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *component, *title;
    ce_strs versions, gpus;
    const char *defect, *source;
} ce_advisory;

typedef CE_VEC(ce_advisory) ce_advisories;

ce_error *ce_advisories_load(ce_ctx *ctx, ce_advisories *out);

/* The next version of the component that is mended; NULL when this one does not have the defect. */
const char *ce_advisory_mended_in(const ce_advisory *advisory, const char *version);
bool ce_advisory_affects(const ce_advisory *advisory, const char *cc);
