/* A request to a full plan: the resolver's part, with every feature's before and after it. */
#include "base/version.h"
#include "features/feature.h"
#include "manifest/inventory.h"
#include "ops/install.h"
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

static ce_error *check_part(ce_ctx *ctx, ce_strs known, const char *option, const char *item)
{
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    const char *name = ce_strndup(ctx->arena, item, strcspn(item, "=")),
               *version = strchr(item, '=');
    const ce_component *component = ce_component_find(inventory, name);
    if (!ce_strs_has(known, name)) {
        const char *guess =
            ce_suggest(ce_starts_with(name, "lib") ? name + strlen("lib") : name, known);
        ce_error *err = ce_fail(CE_USAGE, "--%s knows no \"%.100s\"", option, name);
        return guess ? ce_hint(err, "did you mean %s?", guess)
                     : ce_hint(err, "choose from %s; for a framework, use --for",
                               ce_join(ctx->arena, known, ", "));
    }
    if (!version)
        return NULL;
    if (ce_streq(option, "without") || (component && !ce_streq(component->group, "addons") &&
                                        !ce_streq(component->group, "skipped")))
        return ce_hint(ce_fail(CE_USAGE, "--%s %s takes no version", option, name),
                       "leave it out; a toolkit's own components come in the toolkit's version");
    if (!ce_version_valid(version + 1))
        return ce_hint(ce_fail(CE_USAGE, "\"%.100s\" is not a version of %s", version + 1, name),
                       "type it like `--with cudnn=8.9`");
    return NULL;
}

static ce_error *check_request(ce_ctx *ctx, const ce_request *request)
{
    if (request->name)
        CE_TRY(ce_check_name(request->name));
    ce_strs known;
    CE_TRY(ce_part_names(ctx, &known));
    for (size_t i = 0; i < request->without.len; i++)
        CE_TRY(check_part(ctx, known, "without", request->without.at[i]));
    for (size_t i = 0; i < request->with.len; i++) {
        const char *item = request->with.at[i];
        CE_TRY(check_part(ctx, known, "with", item));
        const char *name = ce_strndup(ctx->arena, item, strcspn(item, "="));
        if (ce_strs_has(request->without, name))
            return ce_hint(ce_fail(CE_USAGE, "%s is in both --with and --without", name),
                           "keep one of them");
    }
    return NULL;
}

ce_error *ce_make_plan(ce_ctx *ctx, const ce_request *request, ce_machines machines, ce_plan *out)
{
    ce_request full = *request;
    full.needs.cap = full.files.cap = 0; /* what is added must not reach the caller's lists */
    CE_TRY(check_request(ctx, &full));
    CE_TRY(ce_identify_files(ctx, &full));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->require)
            CE_TRY((*feature)->require(ctx, machines, &full));
    CE_TRY(ce_resolve(ctx, &full, machines, out));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->plan)
            CE_TRY((*feature)->plan(ctx, machines, out));
    return ce_check_name(out->name);
}
