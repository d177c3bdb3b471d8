/* Installed environments and their receipts. */
#pragma once

#include "config/context.h"
#include "plan/plan.h"

/* The variables that name the active environment. */
#define CE_ACTIVE_VARIABLE "CUDAENV_ACTIVE"
#define CE_PREFIX_VARIABLE "CUDAENV_PREFIX"

typedef struct {
    const char *name;
    const char *folder; /* HOME/envs/NAME, which holds the receipt and the scripts */
    const char *prefix; /* the toolkit's root: `folder`, or the folder that was adopted */
    bool adopted;
    bool site; /* it lies in the site's home, and is read-only */
    ce_plan plan;
} ce_env;

typedef CE_VEC(ce_env) ce_envs;

/* An environment in the user's home that holds this plan. Nothing is read or written. */
ce_env ce_env_for_plan(ce_ctx *ctx, const ce_plan *plan);

/* Reads the receipt in a folder. CE_NOT_FOUND when it has none. */
ce_error *ce_env_read(ce_ctx *ctx, const char *folder, ce_env *out);
char *ce_env_receipt(ce_arena *arena, const ce_env *env); /* the text of CE_RECEIPT_PATH */
#define CE_RECEIPT_PATH ".cudaenv/receipt.json"
