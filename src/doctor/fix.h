/* A fix as a value: what kind it is, what it asks for, and the commands that carry it out. */
#pragma once

#include "plan/request.h"

typedef enum {
    CE_FIX_NONE, /* only the user can act */
    CE_FIX_INSTALL,
    CE_FIX_ADD,
    CE_FIX_ACTIVATE,
    CE_FIX_DEACTIVATE,
    CE_FIX_REPAIR,
} ce_fix_kind;

/* Every word comes from the manifest, the driver's numbers or an environment's checked name, never
 * from a log or a binary. So no word needs quoting in any shell. */
typedef struct {
    ce_fix_kind kind;
    ce_request request;    /* what to install or add; the other kinds have at most its `name` */
    CE_VEC(ce_strs) steps; /* each is a program and its arguments */
} ce_fix;

/* This does not plan the request. Findings get theirs from doctor/choose_fix.h, which does. */
ce_fix ce_fix_install(ce_arena *arena, const ce_request *request);
/* The same for `add`, of whose request `with`, `name` and `allow_unverified` count. */
ce_fix ce_fix_add(ce_arena *arena, const ce_request *request);

/* These give CE_FIX_NONE for a name that `install` would refuse. */
ce_fix ce_fix_activate(ce_arena *arena, const char *name);
ce_fix ce_fix_activate_without_libraries(ce_arena *arena, const char *name);
ce_fix ce_fix_repair(ce_arena *arena, const char *name);

ce_fix ce_fix_deactivate(ce_arena *arena);

/* The steps as one line to paste; NULL when there are none. */
const char *ce_fix_command(ce_arena *arena, const ce_fix *fix);
