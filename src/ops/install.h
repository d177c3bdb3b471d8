/* Making and changing environments. */
#pragma once

#include "ops/things.h"
#include "prefix/env.h"
#include "prefix/item.h"
#include "prefix/tree.h"
#include "resolve/input.h"

/* Everything that `install` decides before it downloads: needs, toolkit, libraries, compiler and
 * bindings. It takes no notice of installed environments, so `lock` uses it too. */
ce_error *ce_make_plan(ce_ctx *ctx, const ce_plan_input *input, ce_plan *out);

/* Works out what each `from` file is, and adds it to the input's `files`. */
ce_error *ce_identify_files(ce_ctx *ctx, ce_plan_input *input);

/* The same as ce_make_plan(), but it prefers what the store has, and an environment of that name
 * keeps what it has. `base` gets that environment's fingerprint, or "" when there is none. */
ce_error *ce_plan_change(ce_ctx *ctx, const ce_plan_input *asked, ce_plan *out, const char **base);

/* The first plan that `install` would try for a request. Changes nothing. */
ce_error *ce_plan_install(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                          ce_plan *out);

typedef struct {
    ce_env env;
    bool changed;           /* false when the environment already held the plan */
    int64_t downloaded;     /* the size of the archives that the store lacked */
    bool changed_meanwhile; /* with CE_BUSY: another install changed the environment since the plan
                             */
    ce_suppliers unreachable; /* after CE_UNREACHABLE, those at fault */
    bool installer_failed;    /* a toolkit's installer could not be had, or was not understood */
    const char *optional_unreachable; /* an optional library that is among the unreachable */
} ce_applied;

/* Plans and applies, telling the reasons, and turns to the next source when one is out of reach. */
ce_error *ce_install(ce_ctx *ctx, const ce_request *request, ce_machines machines, ce_applied *out);
/* The same for an input whose files have been identified. */
ce_error *ce_install_input(ce_ctx *ctx, const ce_plan_input *input, ce_applied *out);

typedef struct {
    ce_routes routes;
    const char *base; /* the fingerprint that the environment must still have, or NULL for any */
    bool rebuild;     /* link it anew, from store entries whose checksums are compared */
    bool brief;       /* tell the cost only if there is a download */
} ce_apply_options;

/* Makes the environment hold exactly the plan, atomically, with no fallback between sources. */
ce_error *ce_apply_plan(ce_ctx *ctx, const ce_plan *plan, const ce_apply_options *options,
                        ce_applied *out);

/* Makes an environment's files anew from its receipt. */
ce_error *ce_rebuild_env(ce_ctx *ctx, const ce_env *env);

/* Identifies the plan that an environment was made from; "" when that is not known. */
const char *ce_env_fingerprint(const ce_env *env);

/* Whether the environment of the plan's name was made from this very plan, or has its files. */
bool ce_plan_is_applied(ce_ctx *ctx, const ce_plan *plan);

/* For --dry-run: warns of the files that applying the plan would set aside. */
ce_error *ce_warn_of_replaced_files(ce_ctx *ctx, const ce_plan *plan);

/* What a plan costs in this home. Sizes on disk are estimates. */
typedef struct {
    int64_t download;         /* archives that the store lacks */
    size_t archives, unsized; /* how many those are, and how many have no known size */
    int64_t added, peak;      /* to the home: at the end, and while downloads are still there */
    int64_t final;            /* of the environment, shared files included */
    bool copied;              /* the environment cannot share files with the store */
    ce_strs licenses;
} ce_cost;

ce_error *ce_plan_cost(ce_ctx *ctx, const ce_plan *plan, ce_cost *out);
/* Tries which links the home can hold, and counts the copies that stand in for the others. */
void ce_cost_add_copies(ce_ctx *ctx, const ce_plan *plan, ce_cost *cost);
ce_strs ce_cost_lines(ce_arena *arena, const ce_cost *cost);
/* CE_NO_SPACE, with ways out, when the home's disk or quota is clearly too small. */
ce_error *ce_check_space(ce_ctx *ctx, const ce_plan *plan, const ce_cost *cost);
/* Refuses a home that is mounted noexec. With --force or --dry-run that is only a warning. */
ce_error *ce_check_programs_can_run(ce_ctx *ctx, const ce_plan *plan);
