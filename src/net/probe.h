/* Asking whether a place has an archive, without downloading it. */
#pragma once

#include "config/context.h"

typedef enum { CE_PRESENT, CE_ABSENT, CE_OUT_OF_REACH } ce_presence;

/* `location` is a URL or a path. With --offline every URL is out of reach. */
ce_presence ce_net_probe(ce_ctx *ctx, const char *location);
