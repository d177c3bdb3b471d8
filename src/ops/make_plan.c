/* A request to a full plan: the resolver's part, with every feature's before and after it. */
#include "base/version.h"
#include "features/feature.h"
#include "manifest/inventory.h"
#include "ops/install.h"
#include "ops/mirror_check.h"
#include "platform/os.h"
#include "resolve/resolve.h"

ce_error *ce_part_names(ce_ctx *ctx, ce_strs *names)
{
    *names = (ce_strs){0};
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    for (size_t i = 0; i < inventory->components.len; i++)
        if (!ce_streq(inventory->components.at[i].group, "skipped"))
            CE_PUSH(ctx->arena, *names, inventory->components.at[i].name);
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->names)
            CE_TRY((*feature)->names(ctx, names));
    return NULL;
}

static ce_error *check_known(ce_ctx *ctx, ce_strs known, const char *option, const char *name)
{
    if (ce_strs_has(known, name))
        return NULL;
    const char *guess =
        ce_suggest(ce_starts_with(name, "lib") ? name + strlen("lib") : name, known);
    ce_error *err = ce_fail(CE_USAGE, "--%s knows no \"%.100s\"", option, name);
    if (guess)
        return ce_hint(err, "did you mean %s?", guess);
    return ce_hint(err, "choose from %s; for a framework, use --for",
                   ce_join(ctx->arena, known, ", "));
}

static ce_error *takes_no_version(const char *option, const char *name)
{
    return ce_hint(ce_fail(CE_USAGE, "--%s %s takes no version", option, name),
                   "leave it out; a toolkit's own components come in the toolkit's version");
}

static ce_error *check_addition(ce_ctx *ctx, const ce_request *request, ce_addition addition)
{
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    const ce_component *component = ce_component_find(inventory, addition.name);
    if (addition.version && component && !ce_streq(component->group, "addons") &&
        !ce_streq(component->group, "skipped"))
        return takes_no_version("with", addition.name);
    if (addition.version && !ce_version_valid(addition.version))
        return ce_hint(
            ce_fail(CE_USAGE, "\"%.100s\" is not a version of %s", addition.version, addition.name),
            "type it like `--with cudnn=8.9`");
    if (ce_strs_has(request->without, addition.name))
        return ce_hint(ce_fail(CE_USAGE, "%s is in both --with and --without", addition.name),
                       "keep one of them");
    return NULL;
}

static ce_error *check_request(ce_ctx *ctx, const ce_request *request)
{
    if (request->name)
        CE_TRY(ce_check_name(request->name));
    ce_strs known;
    CE_TRY(ce_part_names(ctx, &known));
    for (size_t i = 0; i < request->without.len; i++) {
        const char *typed = request->without.at[i];
        const char *name = ce_strndup(ctx->arena, typed, strcspn(typed, "="));
        CE_TRY(check_known(ctx, known, "without", name));
        if (!ce_streq(name, typed))
            return takes_no_version("without", name);
    }
    for (size_t i = 0; i < request->with.len; i++) {
        CE_TRY(check_known(ctx, known, "with", request->with.at[i].name));
        CE_TRY(check_addition(ctx, request, request->with.at[i]));
    }
    return NULL;
}

ce_error *ce_make_plan(ce_ctx *ctx, const ce_plan_input *input, ce_plan *out)
{
    ce_planning planning = {.input = *input};
    planning.input.needs = (ce_needs){0};
    for (size_t i = 0; i < input->needs.len; i++)
        CE_PUSH(ctx->arena, planning.input.needs, input->needs.at[i]);
    CE_TRY(check_request(ctx, &input->request));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->require)
            CE_TRY((*feature)->require(ctx, &planning));
    do
        CE_TRY(ce_resolve(ctx, &planning.input, out));
    while (ce_rule_out_absent(ctx, out, &planning.input.routes));
    CE_TRY(ce_mention_smaller_download(ctx, &planning.input.routes, out));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->plan)
            CE_TRY((*feature)->plan(ctx, &planning, out));
    return ce_check_name(out->name);
}
