/* Plan, tell, apply; and when a source is out of reach, the same with the next one. */
#include "ops/install.h"

#include "base/text.h"
#include "platform/os.h"
#include "resolve/parts.h"
#include "resolve/resolve.h"

static void warn_of_home(ce_ctx *ctx, ce_plan *plan)
{
    const char *home = ce_home_path(ctx, "");
    const char *odd = ce_os_is_windows() ? strpbrk(home, "%^&!") : strpbrk(home, "$`\"\\");
    const char separator[] = {ce_os_list_separator(), '\0'};
    if (odd && ce_plan_has(plan, "nvcc:bin"))
        ce_plan_warn(
            ctx->arena, plan,
            "the home's name holds the character %c, which nvcc mishandles because it passes "
            "its own path through a shell; to compile, choose a plainer one with `cudaenv config "
            "home FOLDER`",
            *odd);
    if (strstr(home, separator))
        ce_plan_warn(ctx->arena, plan,
                     "the home's name holds the character %s, which cannot stand in PATH; choose "
                     "another with `cudaenv config home FOLDER`",
                     separator);
    if (ce_platform_is_windows(plan->platform) != ce_os_is_windows())
        ce_plan_warn(ctx->arena, plan,
                     "this environment is for %s and cannot run here; to carry it "
                     "there, use `cudaenv lock` and `cudaenv bundle`",
                     plan->platform);
}

static void tell(ce_ctx *ctx, const ce_plan *plan, ce_strs *told)
{
    for (size_t i = 0; i < plan->reasons.len; i++)
        if (!ce_strs_has(*told, plan->reasons.at[i]))
            ce_note(ctx, "  - %s", plan->reasons.at[i]);
    for (size_t i = 0; i < plan->warnings.len; i++)
        if (!ce_strs_has(*told, plan->warnings.at[i]))
            ce_warn(ctx, "%s", plan->warnings.at[i]);
    for (size_t i = 0; i < plan->warnings.len; i++)
        CE_PUSH(ctx->arena, *told, plan->warnings.at[i]);
    for (size_t i = 0; i < plan->reasons.len; i++)
        CE_PUSH(ctx->arena, *told, plan->reasons.at[i]);
}

/* What --profile promised and the next plan would lose, or NULL. The resolver guards named parts.
 */
static const char *broken_promise(ce_ctx *ctx, const ce_plan *first, const ce_plan *next)
{
    const ce_inventory *inventory = NULL;
    if (!first->request.profile || !ce_ok(ce_inventory_load(ctx, &inventory)))
        return NULL;
    ce_strs promised = ce_parts_notable(ctx->arena, inventory, first->parts);
    ce_strs lost = ce_parts_lacking(ctx->arena, inventory, promised, next->parts);
    if (!lost.len)
        return NULL;
    return ce_format(ctx->arena, "what is left lacks %s, which --profile %s asks for",
                     ce_join_prose(ctx->arena, lost, "and"), first->request.profile);
}

static const char *route_name(ce_ctx *ctx, const char *route)
{
    if (ce_streq(route, "nvidia"))
        return ce_setting_value(ctx, CE_SETTING_MIRROR) ? "the mirror" : "NVIDIA's host";
    if (ce_streq(route, "gcc"))
        return "conda-forge's g++";
    return ce_streq(route, "debian") ? "the distribution's g++" : ce_source_title(route);
}

/* Names every route that failed in one attempt: a source and a compiler can fail together. */
static const char *announcement(ce_ctx *ctx, ce_strs routes, const ce_error *cause,
                                const ce_plan *next)
{
    ce_strs names = {0}, sources = {0};
    for (size_t i = 0; i < routes.len; i++)
        ce_strs_add(ctx->arena, &names, route_name(ctx, routes.at[i]));
    bool lost_source = ce_strs_has(routes, "nvidia") || ce_strs_has(routes, "conda");
    for (size_t i = 0; lost_source && i < next->artifacts.len; i++)
        if (!next->artifacts.at[i].folder && !next->artifacts.at[i].local)
            ce_strs_add(ctx->arena, &sources, ce_source_title(next->artifacts.at[i].source));
    bool several = names.len > 1;
    const char *outcome =
        sources.len
            ? ce_format(ctx->arena, "falling back on %s", ce_join_prose(ctx->arena, sources, "and"))
            : ce_format(ctx->arena, "going on without %s", several ? "them" : "it");
    return ce_format(ctx->arena, "%s %s out of reach, so %s (%s)",
                     ce_join_prose(ctx->arena, names, "and"), several ? "are" : "is", outcome,
                     ce_redact(ctx->arena, cause->message));
}

/* Plans without the sources that failed. Gives the reason when that is no way out. */
static const char *plan_fallback(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                                 const ce_plan *first, ce_plan *next)
{
    ce_error *err = ce_plan_install(ctx, request, machines, next);
    const char *why = err ? ce_strdup(ctx->arena, err->message) : broken_promise(ctx, first, next);
    ce_error_free(err);
    if (!why && !ce_streq(next->name, first->name))
        why = ce_format(ctx->arena,
                        "no other source has CUDA %s; the next choice is `cudaenv install %s`",
                        first->toolkit, next->toolkit);
    return why;
}

/* Rules out the failed routes that a new plan can do without, and gives those that are new. */
static ce_strs rule_out(ce_ctx *ctx, ce_strs failed, ce_request *request)
{
    ce_strs routes = {0};
    for (size_t i = 0; i < failed.len; i++) {
        const char *route = failed.at[i];
        if (ce_streq(route, "file") || ce_streq(route, "python") ||
            ce_strs_has(request->unreachable, route))
            continue;
        CE_PUSH(ctx->arena, request->unreachable, route);
        CE_PUSH(ctx->arena, routes, route);
    }
    return routes;
}

ce_error *ce_install(ce_ctx *ctx, const ce_request *request, ce_machines machines, ce_applied *out)
{
    ce_request asked = *request;
    ce_plan plan;
    ce_strs told = {0}, fallbacks = {0};
    CE_TRY(ce_identify_files(ctx, &asked));
    CE_TRY(ce_plan_install(ctx, &asked, machines, &plan));
    const ce_plan first = plan;
    for (;;) {
        warn_of_home(ctx, &plan);
        if (asked.force || !ce_plan_is_applied(ctx, &plan)) {
            ce_note(ctx, "Installing CUDA %s as %s", plan.toolkit, plan.name);
            tell(ctx, &plan, &told);
        }
        ce_error *err = ce_apply_plan(ctx, &plan, asked.force, out);
        if (out->changed_meanwhile) {
            ce_error_free(err);
            CE_TRY(ce_plan_install(ctx, &asked, machines, &plan));
            continue;
        }
        if (!err || err->code != CE_UNREACHABLE)
            return err;
        ce_strs routes = rule_out(ctx, out->unreachable, &asked);
        if (!routes.len)
            return err;
        const char *why_not = plan_fallback(ctx, &asked, machines, &first, &plan);
        if (why_not && fallbacks.len)
            return ce_context(err, "%s; and that failed too", ce_join(ctx->arena, fallbacks, "; "));
        if (why_not && first.request.sources.len == 1)
            return err;
        if (why_not)
            return ce_hint(err, "%s%sthere is no fallback: %s", err->hint ? err->hint : "",
                           err->hint ? "; " : "", why_not);
        const char *news = announcement(ctx, routes, err, &plan);
        ce_warn(ctx, "%s", news);
        CE_PUSH(ctx->arena, fallbacks, news);
        CE_PUSH(ctx->arena, told, news);
        for (size_t i = 0; i < fallbacks.len; i++)
            ce_plan_warn(ctx->arena, &plan, "%s", fallbacks.at[i]);
        ce_error_free(err);
    }
}
