/* What to fetch and how to arrange it. Making a plan changes nothing. */
#pragma once

#include "manifest/archives.h"
#include "plan/need.h"
#include "plan/request.h"

typedef struct {
    const char *name; /* the source's name for it: "libcublas", "cuda-nvcc-tools" */
    const char *version;
    const char *component; /* cudaenv's: "cublas", "cudnn", "gcc", "cupy"; "toolkit" holds many */
    const char *source;    /* a name from config/source_list.h */
    const char *path;      /* below the source's root, such as "linux-64/NAME.conda" */
    const char *sha256;    /* NULL until seen, for a file that has none in advance */
    const char *md5;
    int64_t size;     /* 0 when unknown */
    int64_t unpacked; /* an estimate for the parts kept */
    const char *license;
    /* NULL for NVIDIA's files, which prefix/layout.c arranges. Otherwise the whole archive goes
     * below this folder of the prefix, as it is. */
    const char *folder;
    ce_strs parts; /* COMPONENT:KIND to keep; empty keeps all */

    /* Only on this machine, so never in a lock. */
    const char *local; /* a file to use instead of downloading */
    bool users_file;   /* `local` is the user's own, so a receipt remembers where it was */
    const char *entry; /* the store entry's name, once fetched */
} ce_artifact;

typedef CE_VEC(ce_artifact) ce_artifacts;

/* The component of a managed host compiler's artifacts, and its name after --with. */
#define CE_COMPILER_COMPONENT "gcc"

/* The artifact for an archive of the manifest, with no parts, folder or estimate yet. */
ce_artifact ce_artifact_of(const ce_archive *archive, const char *component);

typedef enum {
    CE_VARIABLE_SET,
    CE_VARIABLE_DEFAULT, /* unless the user has set it */
    CE_VARIABLE_PREPEND, /* one folder, in front of a PATH-like list */
    CE_VARIABLE_LIBRARY, /* the same, but left out by --no-libs */
    CE_VARIABLE_FLAG,    /* one word, added to a list joined by spaces */
} ce_variable_action;

typedef struct {
    const char *name;
    const char *value; /* "{prefix}" stands for the prefix */
    ce_variable_action action;
} ce_variable;

typedef CE_VEC(ce_variable) ce_variables;

const char *ce_variable_action_name(ce_variable_action action); /* "set", "prepend"... */

typedef struct {
    const char *name, *version;
} ce_library_choice;

typedef struct {
    const char *name;
    const char *toolkit; /* the release: "11.0.3" */
    const char *platform;
    const char *source;  /* the toolkit's */
    const char *profile; /* NULL when needs chose the parts */
    ce_strs parts;       /* every COMPONENT:KIND that the environment holds */
    CE_VEC(ce_library_choice) libraries;
    ce_artifacts artifacts;
    ce_strs arch;       /* what to build for: "8.6", "8.0+PTX" */
    bool own_libraries; /* keep the prefix's libraries off the loader path */
    ce_strs reasons, warnings;
    ce_strs next_steps; /* commands that remain for the user */
    json_t *extras;     /* an object with a key for each feature's own portable facts */

    /* Only on this machine, so never in a lock. */
    ce_variables variables; /* beyond the standard ones */
    json_t *local_extras;   /* as `extras`, for facts such as paths */
    ce_request request;
} ce_plan;

/* An empty plan, whose two JSON objects the arena owns. */
ce_plan ce_plan_new(ce_arena *arena);

void ce_plan_reason(ce_arena *arena, ce_plan *plan, const char *format, ...) CE_PRINTF(3, 4);
void ce_plan_warn(ce_arena *arena, ce_plan *plan, const char *format, ...) CE_PRINTF(3, 4);
/* Adds a variable, unless the same one is there. */
void ce_plan_variable(ce_arena *arena, ce_plan *plan, ce_variable variable);

bool ce_plan_has(const ce_plan *plan, const char *part);            /* "nvcc:bin" */
const char *ce_plan_library(const ce_plan *plan, const char *name); /* its version, or NULL */
int64_t ce_plan_bytes(const ce_plan *plan); /* the sum of the artifacts' sizes */

/* The library that an artifact of the plan belongs to, else CE_TOOLKIT_PRODUCT. */
const char *ce_artifact_product(const ce_plan *plan, const ce_artifact *artifact);

typedef enum { CE_PLAN_PORTABLE, CE_PLAN_LOCAL } ce_plan_form;

json_t *ce_plan_to_json(const ce_plan *plan, ce_plan_form form); /* a new reference */
/* Checks every name, path and hash, since locks come from other people. The plan points into
 * `json`, which must live as long as the arena. */
ce_error *ce_plan_from_json(ce_arena *arena, const json_t *json, ce_plan_form form, ce_plan *out);
