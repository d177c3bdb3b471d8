/* cudaenv.lock: finished plans, and what each asks of a machine. docs/provisioning.md describes it.
 * Nothing here needs the manifest to know the release. */
#pragma once

#include "machine/machine.h"
#include "manifest/toolkit.h"
#include "plan/plan.h"

#define CE_LOCK_FILE "cudaenv.lock"

typedef struct {
    ce_plan plan;
    ce_toolkit toolkit;     /* only what ce_toolkit_fit() reads */
    const char *oldest_gpu; /* the lowest compute capability that its libraries serve, or NULL */
    ce_machines machines;   /* the descriptions that it was made for, if any */
} ce_locked;

typedef struct {
    ce_request request; /* with no paths; a later `install` builds on it */
    CE_VEC(ce_locked) plans;
} ce_lockfile;

/* The same for the same content, in whatever order the plans and machines came. */
char *ce_lockfile_text(ce_arena *arena, const ce_lockfile *lock);

/* An error names `shown` as the file, with the line and the cause. */
ce_error *ce_lockfile_read(ce_ctx *ctx, const char *path, const char *shown, ce_lockfile *out);

/* Adds a plan, with its requirements from the manifest. An equal plan only gains the machine. */
ce_error *ce_lockfile_add(ce_ctx *ctx, ce_lockfile *lock, const ce_plan *plan,
                          const ce_machine *machine);

/* The JSON forms, as new references. */
json_t *ce_locked_to_json(ce_arena *arena, const ce_locked *locked);
json_t *ce_lockfile_request_to_json(const ce_request *request);

enum { CE_LOCK_FORMAT = 1 };

/* Reads the "requires" object, leaving out what is not a version. */
void ce_locked_read_requirements(ce_arena *arena, const json_t *json, ce_locked *locked);
