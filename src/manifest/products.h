/* The products that NVIDIA publishes index files for. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *name;
    const char *folder;   /* it lists the product's redistrib_LABEL.json files */
    ce_strs known_labels; /* those that need no importing */
} ce_product;

typedef CE_VEC(ce_product) ce_products;

ce_error *ce_indexed_products(ce_ctx *ctx, ce_products *out);
