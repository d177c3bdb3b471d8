#include "setup/steps.h"

const char *ce_step_heading(ce_arena *arena, const char *title)
{
    return ce_format(arena, "%c%s", *title - 'a' + 'A', title + 1);
}

void ce_setup_announce(ce_ctx *ctx, const char *title)
{
    ce_note(ctx, "%s", ce_step_heading(ctx->arena, title));
}

ce_error *ce_setup_run(ce_ctx *ctx, ce_step step)
{
    ce_setup_announce(ctx, step.title);
    return ce_step_run(ctx, &step);
}
