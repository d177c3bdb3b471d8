#include "base/version.h"
#include "resolve/defects.h"
#include "resolve/resolver.h"

ce_plan_input ce_plan_input_of(ce_ctx *ctx, const ce_request *request, ce_machines machines)
{
    return (ce_plan_input){
        .request = *request, .machines = machines, .routes = ce_routes_load(ctx, request)};
}

const ce_local_file *ce_resolver_file(const ce_resolver *r, const char *component)
{
    for (size_t i = r->input->files.len; i-- > 0;)
        if (ce_streq(r->input->files.at[i].component, component))
            return &r->input->files.at[i];
    return NULL;
}

static ce_error *read_version(ce_resolver *r)
{
    const char *typed = r->request->version;
    const ce_local_file *installer = ce_resolver_file(r, "toolkit");
    r->version = typed ? ce_version_typed(r->arena, typed) : NULL;
    if (typed && !r->version) {
        const char *guess = ce_version_typed(
            r->arena, ce_replace(r->arena, ce_replace(r->arena, typed, ",", "."), "o", "0"));
        if (!guess)
            guess = ce_suggest(typed, CE_STRS(r->arena, "latest"));
        ce_error *err = ce_fail(CE_USAGE, "\"%.100s\" is not a CUDA version", typed);
        return guess ? ce_hint(err, "did you mean %s?", guess)
                     : ce_hint(err, "type it like 12.6, 12.6.3, cu126 or latest; for a framework, "
                                    "use --for");
    }
    r->latest = ce_streq(r->version, "latest");
    if (r->latest)
        r->version = NULL;
    if (installer && r->version && !ce_version_in(installer->version, r->version))
        return ce_hint(ce_fail(CE_CONFLICT, "%s holds CUDA %s, not %s", installer->path,
                               installer->version, r->version),
                       "leave the version out, or give that release's installer");
    if (installer)
        r->version = installer->version;
    return NULL;
}

static ce_error *read_machines(ce_resolver *r, ce_machines machines)
{
    r->platform = machines.at[0].platform;
    for (size_t i = 0; i < machines.len; i++) {
        if (!ce_streq(machines.at[i].platform, r->platform))
            return ce_hint(ce_fail(CE_CONFLICT, "one environment cannot serve both %s and %s",
                                   r->platform, machines.at[i].platform),
                           "`cudaenv lock` keeps a plan for each machine");
        CE_PUSH(r->arena, r->machines, machines.at[i]);
    }
    ce_strs arch = r->request->arch;
    /* On a login node, the environment's build targets are all that is known of its GPUs. */
    if (!arch.len && r->change && machines.len == 1 && !machines.at[0].gpus.len)
        arch = r->change->before->arch;
    if (!arch.len)
        return NULL;
    ce_machine named = {.platform = r->platform};
    CE_TRY(ce_arch_machine(r->arena, arch, &named));
    CE_PUSH(r->arena, r->machines, named);
    return NULL;
}

ce_error *ce_resolver_start(ce_ctx *ctx, const ce_plan_input *input, ce_resolver *out)
{
    *out =
        (ce_resolver){.ctx = ctx, .arena = ctx->arena, .input = input, .request = &input->request};
    out->change = input->change;
    out->builds = CE_NEW(ctx->arena, ce_build_cache);
    out->builds->index.arena = ctx->arena;
    CE_TRY(read_version(out));
    CE_TRY(read_machines(out, input->machines));
    CE_TRY(ce_inventory_load(ctx, &out->inventory));
    CE_TRY(ce_toolkits_load(ctx, &out->toolkits));
    out->fillers = ce_routes_sources(ctx->arena, &input->routes, CE_TOOLKIT_PRODUCT);
    for (size_t i = 0; i < out->fillers.len; i++)
        if (!input->routes.only || out->fillers.at[i] == input->routes.only)
            CE_PUSH(ctx->arena, out->sources, out->fillers.at[i]);
    out->wanted = ce_parts_wanted(ctx->arena, out->inventory, input);
    CE_TRY(out->change ? ce_want_change(out) : NULL);
    return ce_releases_load(ctx, out->platform, &out->releases);
}

static void warn_of_unmet_needs(const ce_resolver *r, ce_plan *plan)
{
    for (size_t i = 0; i < plan->parts.len; i++) {
        const char *part = plan->parts.at[i];
        const ce_component *component =
            ce_component_find(r->inventory, ce_part_component(r->arena, part));
        ce_strs needs = ce_part_needs(r->arena, r->inventory, part);
        for (size_t n = 0; n < needs.len; n++) {
            const char *needed = ce_part_component(r->arena, needs.at[n]);
            if (ce_strs_has(r->request->without, needed))
                ce_plan_warn(r->arena, plan, "%s needs %s, which --without leaves out",
                             component->title, needed);
        }
    }
}

ce_error *ce_resolve(ce_ctx *ctx, const ce_plan_input *input, ce_plan *out)
{
    *out = (ce_plan){0};
    ce_resolver r;
    const ce_toolkit *toolkit = NULL;
    CE_TRY(ce_resolver_start(ctx, input, &r));
    CE_TRY(ce_choose_toolkit(&r, out, &toolkit));
    out->request = input->request;
    out->name = input->request.name ? input->request.name : input->default_name;
    if (!out->name)
        out->name = toolkit->cuda;
    out->platform = r.platform;
    out->profile = r.wanted.profile;
    for (size_t i = 0; i < input->needs.len; i++)
        out->own_libraries |= input->needs.at[i].own_libraries;
    CE_TRY(ce_add_toolkit(&r, toolkit, out));
    CE_TRY(ce_add_libraries(&r, toolkit, out));
    if (!out->artifacts.len && r.change)
        return ce_hint(ce_fail(CE_UNAVAILABLE, "nothing would be left of %s", out->name),
                       "`cudaenv remove %s` deletes it", out->name);
    if (!out->artifacts.len)
        return ce_hint(
            ce_fail(CE_UNAVAILABLE, "nothing of CUDA %s is left to install", out->toolkit),
            "choose a larger --profile, or leave out --without");
    ce_explain_installed(&r, out);
    warn_of_unmet_needs(&r, out);
    CE_TRY(ce_warn_of_defects(ctx, r.machines, out));
    if (r.change) {
        out->arch = r.change->before->arch;
        out->own_libraries = r.change->before->own_libraries;
    } else {
        ce_add_arch(&r, toolkit, out);
    }
    ce_strs_sort(out->parts);
    return NULL;
}

ce_error *ce_resolve_candidates(ce_ctx *ctx, const ce_plan_input *input, ce_strs *out)
{
    ce_resolver r;
    CE_TRY(ce_resolver_start(ctx, input, &r));
    return ce_rank_toolkits(&r, out);
}
