#include "ops/optional_library.h"

#include "base/text.h"
#include "resolve/parts.h"

static ce_plan plan_without(ce_arena *arena, const ce_plan *plan, const char *library,
                            const char *title)
{
    ce_plan rest = ce_plan_copy(arena, plan);
    rest.artifacts.len = rest.parts.len = rest.reasons.len = 0;
    memset(&rest.libraries, 0, sizeof rest.libraries);
    for (size_t i = 0; i < plan->artifacts.len; i++)
        if (!ce_streq(plan->artifacts.at[i].component, library))
            CE_PUSH(arena, rest.artifacts, plan->artifacts.at[i]);
    for (size_t i = 0; i < plan->parts.len; i++)
        if (!ce_streq(ce_part_component(arena, plan->parts.at[i]), library))
            CE_PUSH(arena, rest.parts, plan->parts.at[i]);
    for (size_t i = 0; i < plan->libraries.len; i++)
        if (!ce_streq(plan->libraries.at[i].name, library))
            CE_PUSH(arena, rest.libraries, plan->libraries.at[i]);
    for (size_t i = 0; i < plan->reasons.len; i++)
        if (!strstr(plan->reasons.at[i], title))
            CE_PUSH(arena, rest.reasons, plan->reasons.at[i]);
    return rest;
}

ce_error *ce_apply_without(ce_ctx *ctx, const ce_plan *plan, const char *library,
                           const ce_apply_options *options, ce_error *cause, ce_applied *out)
{
    ce_arena *arena = ctx->arena;
    const char *why = ce_strdup(arena, ce_redact(arena, cause->message));
    ce_error_free(cause);
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    const char *title = ce_component_find(inventory, library)->title;
    const char *warning =
        ce_format(arena,
                  "%s could not be downloaded, so it is left out (%s); `cudaenv add %s --name %s` "
                  "tries again",
                  title, why, library, plan->name);
    ce_plan rest = plan_without(arena, plan, library, title);
    ce_plan_warn(arena, &rest, "%s", warning);
    CE_TRY(ce_apply_plan(ctx, &rest, options, out));
    ce_warn(ctx, "%s", warning);
    return NULL;
}
