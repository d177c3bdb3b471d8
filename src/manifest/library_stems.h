/* Questions about the manifest's libraries that do not start from a file's name. */
#pragma once

#include "manifest/library_names.h"

/* The longest stem that the text starts with, in any letter case, or NULL. */
const char *ce_library_stem_starting(const ce_library_names *names, const char *text);

typedef struct {
    const char *stem; /* may be a pattern */
    const char *component;
} ce_component_stem;

typedef CE_VEC(ce_component_stem) ce_component_stems;

/* The stems of the libraries that belong to a component. */
ce_error *ce_component_stems_load(ce_ctx *ctx, ce_component_stems *out);

/* The components without which a framework that opens them by name cannot use the GPU. */
ce_error *ce_required_components(ce_ctx *ctx, ce_strs *out);
/* The components that a framework tries unasked, and whose absence is only a warning. */
ce_error *ce_optional_components(ce_ctx *ctx, ce_strs *out);
