/* The pip commands that cudaenv prints. They work as pasted into sh, PowerShell and cmd. */
#pragma once

#include "features/python/makers.h"

typedef struct {
    const ce_python *python; /* or NULL */
    bool is_active;          /* it is what `python` runs */
    const char *platform;
    const char *environment; /* the one to run pip in, for a package that is built against it */
    ce_strs files, wheels;   /* paths */
    ce_strs extensions;      /* requirements for `cudaenv add`, which comes last */
    ce_strs packages;        /* requirements for the user's index */
    CE_VEC(ce_supply_route) routes; /* from a maker's index, or in place of another build */
    bool has_password;              /* an address has one, which is not printed */
} ce_pip_job;

/* A route whose requirement has no name adds only its limits. */
void ce_pip_add_route(ce_arena *arena, const ce_supply_route *route, ce_pip_job *job);

/* What comes from a maker's index goes first, without its dependencies; then all the rest. */
ce_strs ce_pip_commands(ce_arena *arena, const ce_pip_job *job);
