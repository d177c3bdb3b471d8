/* What the user asked for. */
#pragma once

#include "base/json.h"

/* A library that must be in the environment. NULL is no limit. */
typedef struct {
    const char *name;      /* "cudnn", "nccl", "tensorrt"... */
    const char *series;    /* the version must lie in it: "8", "8.0.5" */
    const char *at_least;  /* "8.1" */
    const char *preferred; /* a series to take when it fits */
} ce_library_need;

/* What a framework, a binding or a diagnosed program requires. All needs are solved together. */
typedef struct {
    const char *who;       /* "tensorflow 2.4.1", for reasons and conflicts */
    ce_strs toolkits;      /* the major.minor toolkits that serve; empty means any */
    const char *preferred; /* the one that it was built with */
    bool needs_ptx;        /* it hands PTX to the driver, which must support the toolkit in full */
    /* With no --profile, the needs' parts replace the default profile; else they add to it. Each
     * is a profile's name, a component's name, or COMPONENT:KIND (see resolve/parts.h), where
     * COMPONENT may be a group: "libraries:dev". A need with none leaves the profile alone. */
    ce_strs parts;
    bool adds_parts; /* its parts never replace the default profile */
    CE_VEC(ce_library_need) libraries;
    bool own_libraries; /* it brings CUDA libraries, which the prefix's must not shadow */
} ce_need;

/* An installer or a library's archive that the user already has. */
typedef struct {
    const char *path;
    const char *component; /* "toolkit", "cudnn"... */
    const char *version;
    const char *built; /* the CUDA that a library was built for, or NULL */
    const char *sha256;
    int64_t size;
    const char *doubt; /* why it could not be matched with a known hash, or NULL */
} ce_local_file;

typedef struct {
    /* As typed; NULL or empty when not given. A receipt keeps these. */
    const char *version;
    const char *name;
    const char *profile;
    const char *source;
    ce_strs with, without; /* one NAME or NAME=VERSION each */
    ce_strs arch;
    ce_strs targets; /* --for */
    const char *python;
    ce_strs from;
    bool allow_unverified;
    bool force; /* plan what the machine cannot run; rebuild what is already there */

    /* Filled before resolving. */
    CE_VEC(ce_need) needs;
    const char *default_name; /* when `name` is NULL; otherwise major.minor */
    ce_strs unreachable;      /* sources to leave out */
    const char *first_source; /* one to try first, since the environment came from it */
    const char *base;         /* the fingerprint of the environment that it adds to; "" for none */
    CE_VEC(ce_local_file) files; /* what the `from` files turned out to be */

    ce_strs sources; /* in a plan's request, those that were usable */
} ce_request;

/* Whether --with names it, and --without does not. `version` may be NULL. */
bool ce_request_wants(const ce_request *request, const char *name, const char **version);

/* Turns 11, 11.0.3, v11.0, cuda-11.0 or cu110 into a dotted version, and `latest` into itself.
 * NULL when the text is none of these. */
const char *ce_version_typed(ce_arena *arena, const char *text);

/* Refuses a name that could not be a folder on every system. */
ce_error *ce_check_name(const char *name);

json_t *ce_request_to_json(const ce_request *request); /* a new reference */
ce_request ce_request_from_json(ce_arena *arena, const json_t *json);
