/* Which virtual environments are linked to an environment. A link itself lies in the virtual
 * environment, so the home only remembers where to look, and each place is checked when read. */
#pragma once

#include "features/python/hook.h"

typedef struct {
    const char *root;   /* of the virtual environment */
    const char *folder; /* of the environment that it is linked to */
} ce_live_link;

typedef CE_VEC(ce_live_link) ce_live_links;

/* A link works without its record, so these two only warn when they fail. */
void ce_links_remember(ce_ctx *ctx, const ce_python *python);
void ce_links_forget(ce_ctx *ctx, const ce_python *python);

/* The links of the remembered virtual environments, and of the active one. */
ce_live_links ce_links_load(ce_ctx *ctx);

/* The virtual environments, as native paths, that are linked to this one: among those links, and
 * among the ones that its request names. */
ce_strs ce_env_links(ce_ctx *ctx, ce_live_links links, const ce_env *env);
