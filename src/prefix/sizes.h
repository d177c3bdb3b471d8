/* How large environments are, by the lists of their files. Nothing is walked. */
#pragma once

#include "prefix/env.h"

typedef struct {
    const char *entry; /* in a store */
    int64_t bytes;     /* of the files that the environment takes from it */
} ce_entry_use;

typedef struct {
    bool known;    /* false for an adopted toolkit, or when the list cannot be read */
    int64_t bytes; /* a file counts once, however many names it has there */
    /* What neither another of the environments nor the site's store holds, so that removing this
     * one would free it. */
    int64_t unshared;
    CE_VEC(ce_entry_use) entries;
} ce_env_size;

/* One size for each environment. `together`, which may be NULL, counts shared files once. */
ce_env_size *ce_env_sizes(ce_ctx *ctx, ce_envs envs, int64_t *together);
