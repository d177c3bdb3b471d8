/* Finding environments: the user's, then the site's. */
#pragma once

#include "prefix/env.h"

/* All of them, in version order. One whose receipt cannot be read gets a warning instead. */
ce_error *ce_envs_list(ce_ctx *ctx, ce_envs *out);

/* Only the names in both homes, which is quicker. What cannot be listed is left out. */
ce_strs ce_env_names(ce_ctx *ctx);

/* The environment with this name, else the newest that a typed version matches; with NULL, the
 * active one, then .cuda-version, the default, the only one. CE_NO_ENVIRONMENT says what to do. */
ce_error *ce_env_select(ce_ctx *ctx, const char *name, ce_env *out);

/* These two give only what ce_env_read_to_activate() does. The first chooses as above. The second
 * is what a bare `activate` means: as with no name, but skipping the active one. */
ce_error *ce_env_select_to_activate(ce_ctx *ctx, const char *name, ce_env *out);
ce_error *ce_env_select_for_folder(ce_ctx *ctx, ce_env *out);

/* Why ce_env_select() with no name gives the one that it does. */
typedef enum { CE_MEANT_ACTIVE, CE_MEANT_PINNED, CE_MEANT_DEFAULT, CE_MEANT_ONLY } ce_meant_by;
typedef struct {
    ce_meant_by by;
    const char *pin_file; /* with CE_MEANT_PINNED */
} ce_meant;
ce_error *ce_env_select_meant(ce_ctx *ctx, ce_env *out, ce_meant *why);

const char *ce_env_active_name(ce_ctx *ctx);                 /* NULL when none is active */
const char *ce_env_default_name(ce_ctx *ctx);                /* NULL when none is set */
ce_error *ce_env_set_default(ce_ctx *ctx, const char *name); /* NULL clears it */

/* The site's home, or NULL when there is none or it is this user's own home. */
const char *ce_site_home(ce_ctx *ctx);
