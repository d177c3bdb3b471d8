/* What wants.c and wants_found.c share while they read a request's targets. */
#pragma once

#include "features/python/listed.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_request *request;
    ce_machines machines;
    const char *platform;
    ce_strs supplied; /* the frameworks that --with names */
    ce_wants *out;
} ce_wants_reader;

/* The version of the Python that the request names, or NULL. */
const char *ce_reader_python(const ce_wants_reader *r);
ce_listing ce_reader_listing(const ce_wants_reader *r);
ce_strs ce_framework_names(const ce_wants_reader *r, bool with_packages);
ce_error *ce_no_framework(const ce_wants_reader *r, const char *path, const char *verb);

/* With `may_be_empty`, one that holds no framework for the GPU is no error. */
ce_error *ce_read_environment(ce_wants_reader *r, const char *path, bool may_be_empty);
ce_error *ce_read_wheel(ce_wants_reader *r, const char *path);
