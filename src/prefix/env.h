/* Installed environments and their receipts. */
#pragma once

#include "config/context.h"
#include "plan/plan.h"
#include "prefix/variable.h"

/* The variables that name the active environment. */
#define CE_ACTIVE_VARIABLE "CUDAENV_ACTIVE"
#define CE_PREFIX_VARIABLE "CUDAENV_PREFIX"

typedef struct {
    const char *name;
    const char *folder; /* HOME/envs/NAME, which holds the receipt and the scripts */
    const char *prefix; /* the toolkit's root: `folder`, or the folder that was adopted */
    bool adopted;
    bool site; /* it lies in the site's home, and is read-only */

    /* The plan as applied: its artifacts have their hashes and store entries, and include the
     * wheels that the bindings turned out to need. */
    ce_plan plan;
    const char *fingerprint; /* of the plan as it was made; NULL when that is not known */
    ce_variables variables;  /* beyond the standard ones */
    bool wheels_supplied;    /* those wheels have been added */

    /* One link into each entry of a site's store that it uses. The receipt does not hold them. */
    ce_strs site_files;
    bool knows_site_files;

    /* Only for an adopted toolkit. */
    ce_strs library_folders;
    const char *system_cudnn; /* the system's folder, when the toolkit gets its cuDNN from there */
} ce_env;

typedef CE_VEC(ce_env) ce_envs;

/* Where the user's environment of that name lies, if there is one. */
const char *ce_env_folder(ce_ctx *ctx, const char *name);

/* A folder is an environment if it has this one inside, whatever the state of its receipt. */
#define CE_OWN_FOLDER ".cudaenv"

/* An empty folder counts as free. */
typedef enum { CE_PLACE_FREE, CE_PLACE_ENVIRONMENT, CE_PLACE_OTHER } ce_env_place;
ce_error *ce_env_place_of(const char *folder, ce_env_place *out);
/* Refuses a place that holds something other than an environment. */
ce_error *ce_env_check_place(const char *folder);

/* An environment in the user's home that holds a copy of this plan. Nothing is read or written. */
ce_env ce_env_for_plan(ce_ctx *ctx, const ce_plan *plan);

/* Reads the receipt in a folder. CE_NOT_FOUND when it has none. */
ce_error *ce_env_read(ce_ctx *ctx, const char *folder, ce_env *out);
json_t *ce_env_receipt(ce_arena *arena, const ce_env *env); /* the arena owns it */
#define CE_RECEIPT_PATH ".cudaenv/receipt.json"

/* A quicker ce_env_read() for activating and for nothing else. It may fill in only the paths, the
 * variables, `site_files`, and the plan's name, toolkit, platform, `own_libraries` and nvcc. */
ce_error *ce_env_read_to_activate(ce_ctx *ctx, const char *folder, ce_env *out);
json_t *ce_env_activation(ce_arena *arena, const ce_env *env); /* the arena owns it */
#define CE_ACTIVATION_PATH ".cudaenv/activation.json"
#define CE_VARIABLES_PATH ".cudaenv/variables" /* written with the scripts */
