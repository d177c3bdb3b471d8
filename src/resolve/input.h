/* Everything that a plan is made from, beside the manifest. */
#pragma once

#include "machine/machine.h"
#include "source/routes.h"

/* An installer or a library's archive that the user already has. */
typedef struct {
    const char *path;
    const char *component; /* "toolkit", "cudnn"... */
    const char *version;
    const char *built; /* the CUDA that a library was built for, or NULL */
    const char *sha256;
    int64_t size;
    const char *warning; /* why it could not be matched with a known hash, or NULL */
} ce_local_file;

typedef CE_VEC(ce_local_file) ce_local_files;

typedef struct {
    ce_request request;
    ce_machines machines;
    ce_routes routes;
    ce_needs needs;
    ce_local_files files;     /* what the request's `from` files turned out to be */
    const char *default_name; /* when the request has no name; otherwise major.minor */
    /* Unless --with names a host compiler, choose none. That choice refuses no plan, and it takes
     * up to seconds to ask the machine's compilers and apt. */
    bool leaves_compiler_open;
} ce_plan_input;

/* With the routes that the settings give, and no needs or files. */
ce_plan_input ce_plan_input_of(ce_ctx *ctx, const ce_request *request, ce_machines machines);
