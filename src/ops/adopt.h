/* Registering a toolkit that is already there. Its files are never changed or deleted. */
#pragma once

#include "machine/machine.h"
#include "prefix/env.h"

/* `name` may be NULL, for major.minor. Adopting the same toolkit again renews the record. */
ce_error *ce_adopt(ce_ctx *ctx, const char *path, const char *name, ce_machines machines,
                   ce_env *out);
