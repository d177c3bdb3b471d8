/* What the user asked for. */
#pragma once

#include "base/json.h"
#include "plan/need.h"

/* One NAME or NAME=VERSION after --with. */
typedef struct {
    const char *name;
    const char *version; /* or NULL */
} ce_addition;

typedef CE_VEC(ce_addition) ce_additions;

/* Adds to a list what people type: names in any case, several to a value, and pip's == for =. */
void ce_additions_read(ce_arena *arena, ce_strs typed, ce_additions *list);
const char *ce_addition_text(ce_arena *arena, ce_addition addition);

/* A thing is a name that --with, `add` and `drop` take. COMPONENT-static is one of a component's.
 */
bool ce_thing_is_static(const char *thing);
const char *ce_thing_component(ce_arena *arena, const char *thing);

/* A part is COMPONENT:KIND. */
const char *ce_part_component(ce_arena *arena, const char *part);
const char *ce_part_thing(ce_arena *arena, const char *part); /* its name for `add` and `drop` */

/* NULL or empty when not given. A receipt keeps all but `name` and `force`. */
typedef struct {
    const char *version;
    const char *name;
    const char *profile;
    const char *source;
    ce_additions with;
    ce_strs without;
    ce_strs arch;
    ce_strs targets; /* --for */
    const char *python;
    ce_strs from;
    bool allow_unverified;
    bool force; /* plan what the machine cannot run; rebuild what is already there */
} ce_request;

/* Lays a newer request over an older one. Where both give a value, or name the same thing after
 * --with or --without, the newer wins. Targets add up. Files and --force are only the newer's. */
ce_request ce_request_merge(ce_arena *arena, const ce_request *older, const ce_request *newer);

/* Whether it has the name after --with or --without. */
bool ce_request_mentions(const ce_request *request, const char *name);

/* Whether --with names it, and --without does not. `version` may be NULL. */
bool ce_request_wants(const ce_request *request, const char *name, const char **version);

/* Turns 11, 11.0.3, v11.0, cuda-11.0 or cu110 into a dotted version, and `latest` into itself.
 * NULL when the text is none of these. */
const char *ce_version_typed(ce_arena *arena, const char *text);

/* Refuses a name that could not be a folder on every system. */
ce_error *ce_check_name(const char *name);

/* The `cudaenv install` that makes the request, as words. Files and --force are left out. */
ce_strs ce_request_command(ce_arena *arena, const ce_request *request);

json_t *ce_request_to_json(const ce_request *request); /* a new reference */
ce_request ce_request_from_json(ce_arena *arena, const json_t *json);
