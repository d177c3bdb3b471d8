/* From the raw readings to one description of this machine. */
#pragma once

#include "machine/machine.h"

/* It holds only what was read. ce_machine_detect() adds what the manifest knows. */
ce_error *ce_machine_probe(ce_ctx *ctx, ce_machine *out);
