/* What the manifest knows of GPUs and Jetson boards. NULL means unknown. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *name, *cc, *last_branch;
} ce_gpu_facts;

/* Looks for the id, or without one for the name. Nothing is known of a name that boards of
 * different capabilities share. */
ce_error *ce_gpu_facts_load(ce_ctx *ctx, const char *id, const char *name, ce_gpu_facts *out);

typedef struct {
    const char *cuda, *platform;
} ce_jetson_facts;

/* What a release of Jetson Linux comes with. */
ce_error *ce_jetson_facts_load(ce_ctx *ctx, const char *l4t, ce_jetson_facts *out);

typedef enum { CE_COMPAT_UNKNOWN, CE_COMPAT_SUPPORTED, CE_COMPAT_UNSUPPORTED } ce_compat_support;

/* Whether the GPU of this name has forward compatibility. */
ce_error *ce_gpu_compat_support(ce_ctx *ctx, const char *name, ce_compat_support *out);
