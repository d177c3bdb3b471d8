/* Finding builds that share a toolkit and a cuDNN, or the releases that would. */
#pragma once

#include "features/python/chooser.h"

/* Chooses each want's build. With none that agree it is false, and their first choices stand. */
bool ce_share_toolkit(const ce_chooser *c, ce_wants *wants);

/* Sentences on the one change to a framework that would let all agree, or NULL. */
const char *ce_way_out(ce_ctx *ctx, const ce_chooser *c, const ce_wants *wants);
