/* `install` from end to end. It is above ops because it ends with the self-test. */
#pragma once

#include "features/python/interpreter.h"
#include "ops/install.h"

/* Installs, links `python` unless it is NULL, and tries a changed environment on the GPU. The
 * environment is in place by then, so a test that fails is only a warning. */
ce_error *ce_install_and_test(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                              const ce_python *python, ce_applied *out);
