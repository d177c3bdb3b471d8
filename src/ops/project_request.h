/* What a project's files add to a request that was typed. */
#pragma once

#include "config/context.h"
#include "plan/request.h"

/* For `install`: a request that says nothing of what to take gets the version in .cuda-version. */
ce_error *ce_request_for_install(ce_ctx *ctx, ce_request *request);

/* For `lock`: lays the request over that of cudaenv.toml, if `project_file` is not NULL, and takes
 * the version from .cuda-version when neither has one. `machine_files` gets the project's. */
ce_error *ce_request_for_lock(ce_ctx *ctx, const char *project_file, ce_request *request,
                              ce_strs *machine_files);
