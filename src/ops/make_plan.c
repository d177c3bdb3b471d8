/* A request to a full plan: the resolver's part, with every feature's before and after it. */
#include "features/feature.h"
#include "ops/install.h"
#include "ops/mirror_check.h"
#include "ops/things.h"
#include "resolve/resolve.h"

/* The resolver sees only needs, so it cannot name the releases that would end their conflict. */
static ce_error *resolve(ce_ctx *ctx, const ce_planning *planning, ce_plan *out)
{
    ce_error *err = ce_resolve(ctx, &planning->input, out);
    if (err && err->code == CE_CONFLICT && planning->wants.way_out)
        return ce_hint(err, "%s", planning->wants.way_out);
    return err;
}

ce_error *ce_make_plan(ce_ctx *ctx, const ce_plan_input *input, ce_plan *out)
{
    ce_planning planning = {.input = *input};
    planning.input.needs = (ce_needs){0};
    for (size_t i = 0; i < input->needs.len; i++)
        CE_PUSH(ctx->arena, planning.input.needs, input->needs.at[i]);
    CE_TRY(input->request.name ? ce_check_name(input->request.name) : NULL);
    CE_TRY(ce_check_things(ctx, &input->request, "--with", "--without"));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->require)
            CE_TRY((*feature)->require(ctx, &planning));
    do
        CE_TRY(resolve(ctx, &planning, out));
    while (ce_rule_out_absent(ctx, out, &planning.input.routes));
    CE_TRY(ce_mention_smaller_download(ctx, &planning.input.routes, out));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->plan)
            CE_TRY((*feature)->plan(ctx, &planning, out));
    return ce_check_name(out->name);
}
