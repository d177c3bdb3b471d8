/* Faults of an environment as a whole, which would let another toolkit stand in for it unseen. */
#pragma once

#include "prefix/env.h"

typedef enum {
    CE_FAULT_SITE_GONE, /* it links to a site's store that no longer has the files */
    CE_FAULT_NOEXEC,    /* its file system runs no programs */
    CE_FAULT_NVCC,      /* its nvcc is missing, empty or not executable */
    CE_FAULT_MOVED,     /* its scripts name another folder */
} ce_fault_kind;

typedef struct {
    ce_fault_kind kind;
    const char *brief;   /* a few words, for `list` */
    const char *summary; /* with no final full stop */
    const char *cure;
    bool repairable; /* by this user's `verify --repair` */
    bool tolerated;  /* it is told of, and no command fails or acts because of it */
} ce_env_fault;

typedef CE_VEC(ce_env_fault) ce_env_faults;

ce_env_faults ce_env_find_faults(ce_ctx *ctx, const ce_env *env);

/* The few system calls that activating can afford. It fails where the environment's own programs
 * would be passed over. */
ce_error *ce_env_check_runs(ce_ctx *ctx, const ce_env *env);

/* Whether the environment's scripts were written for another folder or name. */
bool ce_env_has_moved(ce_ctx *ctx, const ce_env *env);
/* The first release's homes could be unpacked anywhere and pass `verify`, and still do. */
bool ce_env_may_move(ce_ctx *ctx, const ce_env *env);

void ce_warn_of_faults(ce_ctx *ctx, ce_env_faults faults);

#define CE_NOEXEC_CURE                                                                             \
    "choose a home on another file system with `cudaenv config home FOLDER` and install there, "   \
    "or ask for this one to be mounted without noexec"
