/* A mirror that was filled before a source existed lacks it, and must go on serving. */
#pragma once

#include "resolve/resolve.h"

/* Rules out, without a word, each supplier of the plan that counts only if the mirror has it, and
 * that the mirror lacks. True when there was one, so that the plan must be made again. */
bool ce_rule_out_absent(ce_ctx *ctx, const ce_plan *plan, ce_routes *routes);

/* ce_resolve_offers(), with the same regard for the mirror. */
ce_error *ce_list_offers(ce_ctx *ctx, const ce_plan_input *input, ce_offers *out);

/* Says in the plan of a whole installer which source in reach has that release in parts. */
ce_error *ce_mention_smaller_download(ce_ctx *ctx, const ce_routes *routes, ce_plan *plan);
