/* cudaenv.toml: what a project asks for. docs/provisioning.md lists the keys. */
#pragma once

#include "config/context.h"
#include "plan/request.h"

#define CE_PROJECT_FILE "cudaenv.toml"

typedef struct {
    ce_request request;
    ce_strs machines; /* absolute paths of descriptions */
} ce_project;

/* Paths in the file start at its folder. An error names the file and the line. */
ce_error *ce_project_read(ce_ctx *ctx, const char *path, ce_project *out);
