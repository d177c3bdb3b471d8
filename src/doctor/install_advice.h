/* What a user of `install` may not know: that an installed environment already serves the
 * frameworks after --for, or that the active virtual environment cannot use the automatic choice.
 * Neither changes what is installed. */
#pragma once

#include "machine/machine.h"
#include "plan/request.h"

/* Tells it as warnings. A request that cannot be planned gets none, and `install` says why. */
void ce_advise_install(ce_ctx *ctx, const ce_request *request, ce_machines machines);
