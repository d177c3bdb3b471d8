/* From a need to the command that meets it. Every word of a command comes from the manifest or
 * from an environment's checked name, and the resolver has planned it before it is offered. */
#include "doctor/diagnosis.h"

#include "base/version.h"
#include "prefix/environments.h"
#include "resolve/parts.h"
#include "resolve/resolve.h"

static const char *const compiler = "gcc";

static bool needs_toolkit(const ce_need *need)
{
    return need->parts.len > (ce_strs_has(need->parts, compiler) ? 1U : 0U);
}

static bool has_library(const ce_plan *plan, const ce_library_need *library)
{
    const char *version = ce_plan_library(plan, library->name);
    return version && (!library->series || ce_version_in(version, library->series)) &&
           ce_version_between(version, library->at_least, NULL);
}

static bool has_compiler(const ce_plan *plan)
{
    for (size_t i = 0; i < plan->artifacts.len; i++)
        if (ce_streq(plan->artifacts.at[i].component, compiler))
            return true;
    return false;
}

/* What --with would have to name for the plan to hold the need's parts. */
static ce_strs lacking(const ce_diagnosis *d, const ce_plan *plan, const ce_need *need)
{
    ce_strs components = {0};
    for (size_t i = 0; i < need->parts.len; i++) {
        const char *selector = need->parts.at[i];
        ce_strs parts = ce_parts_expand(d->arena, d->inventory, CE_STRS(d->arena, selector));
        if (parts.len > 1)
            parts = ce_parts_notable(d->arena, d->inventory, parts);
        if (ce_streq(selector, compiler) && !has_compiler(plan))
            CE_PUSH(d->arena, components, compiler);
        for (size_t k = 0; k < parts.len; k++) {
            const ce_component *component =
                ce_component_find(d->inventory, ce_part_component(d->arena, parts.at[k]));
            if (component && !ce_plan_has(plan, parts.at[k]) &&
                ce_version_between(plan->toolkit, component->first, component->last))
                ce_strs_add(d->arena, &components, component->name);
        }
    }
    return components;
}

static bool meets(const ce_diagnosis *d, const ce_plan *plan, const ce_need *need)
{
    for (size_t i = 0; i < need->libraries.len; i++)
        if (!has_library(plan, &need->libraries.at[i]))
            return false;
    return !lacking(d, plan, need).len;
}

static ce_plan_input input_for(const ce_diagnosis *d, const ce_need *need)
{
    ce_arena *arena = d->arena;
    ce_plan_input input =
        ce_plan_input_of(d->ctx, &(ce_request){.allow_unverified = true}, d->machines);
    ce_need copy = *need;
    copy.who = need->who ? need->who : "the program";
    copy.adds_parts = true;
    copy.parts = (ce_strs){0};
    for (size_t i = 0; i < need->parts.len; i++)
        if (!ce_streq(need->parts.at[i], compiler))
            CE_PUSH(arena, copy.parts, need->parts.at[i]);
    CE_PUSH(arena, input.needs, copy);
    return input;
}

static ce_fit fit_of(const ce_diagnosis *d, const char *cuda)
{
    const ce_toolkit *toolkit = ce_toolkit_find(d->names.toolkits, cuda);
    return toolkit ? ce_toolkit_fit(d->arena, toolkit, d->machines) : (ce_fit){CE_FIT_NO};
}

static ce_strs candidates_for(const ce_diagnosis *d, const ce_need *need)
{
    ce_plan_input input = input_for(d, need);
    ce_strs found = {0};
    return ce_ok(ce_resolve_candidates(d->ctx, &input, &found)) ? found : (ce_strs){0};
}

static bool runs_here(const ce_diagnosis *d, const ce_env *env, const char *cuda)
{
    return ce_streq(env->plan.platform, d->machines.at[0].platform) &&
           ce_version_in(env->plan.toolkit, cuda) && ce_ok(ce_check_name(env->name));
}

static bool offer_installed(ce_diagnosis *d, const ce_need *need, ce_strs *candidates,
                            ce_finding *finding)
{
    for (size_t c = 0; c < candidates->len; c++) {
        for (size_t e = 0; e < d->envs.len; e++) {
            const ce_env *env = &d->envs.at[e];
            if (!runs_here(d, env, candidates->at[c]) || !meets(d, &env->plan, need) ||
                (env->plan.own_libraries && finding->cause != CE_CAUSE_MISSING_TOOLKIT &&
                 finding->cause != CE_CAUSE_TOOLKIT_MISMATCH))
                continue;
            finding->fix = ce_format(d->arena, "cudaenv activate %s", env->name);
            if (ce_streq(ce_env_active_name(d->ctx), env->name))
                ce_advise(d->arena, finding,
                          "that environment is active in this shell. For a program that an editor "
                          "or a notebook starts, use `cudaenv link %s --python PYTHON`",
                          env->name);
            const char *chosen = candidates->at[c];
            memmove(candidates->at + 1, candidates->at, c * sizeof *candidates->at);
            candidates->at[0] = chosen;
            return true;
        }
    }
    return false;
}

/* What `install` would start from: the environment of that name when there is one. */
static const ce_plan *existing_plan(const ce_diagnosis *d, const char *cuda)
{
    for (size_t i = 0; i < d->envs.len; i++)
        if (ce_streq(d->envs.at[i].name, cuda))
            return &d->envs.at[i].plan;
    return NULL;
}

static ce_error *plan_install(ce_diagnosis *d, const ce_need *need, ce_request *typed)
{
    ce_plan_input solved = input_for(d, need);
    solved.request.version = typed->version;
    ce_plan with_needs, plain;
    CE_TRY(ce_resolve(d->ctx, &solved, &with_needs));
    for (size_t i = 0; i < need->libraries.len; i++) {
        const ce_library_need *library = &need->libraries.at[i];
        const char *version = ce_plan_library(&with_needs, library->name);
        const char *word = library->name;
        if (version)
            word = ce_format(d->arena, "%s=%s", word,
                             ce_version_head(d->arena, version, library->at_least ? 2 : 1));
        ce_additions_read(d->arena, CE_STRS(d->arena, word), &typed->with);
    }
    ce_plan_input input = ce_plan_input_of(d->ctx, typed, d->machines);
    ce_error *err = ce_resolve(d->ctx, &input, &plain);
    if (err && err->code == CE_UNVERIFIED) {
        ce_error_free(err);
        typed->allow_unverified = input.request.allow_unverified = true;
        err = ce_resolve(d->ctx, &input, &plain);
    }
    CE_TRY(err);
    const ce_plan *existing = existing_plan(d, typed->version);
    ce_strs more = lacking(d, existing ? existing : &plain, need);
    for (size_t i = 0; i < more.len; i++)
        if (!ce_request_mentions(typed, more.at[i]))
            CE_PUSH(d->arena, typed->with, (ce_addition){.name = more.at[i]});
    return NULL;
}

static void offer_install(ce_diagnosis *d, const ce_need *need, ce_strs candidates,
                          ce_finding *finding)
{
    ce_error *refusal = NULL;
    for (size_t i = 0; i < candidates.len && !finding->fix; i++) {
        ce_request typed = {.version = candidates.at[i]};
        ce_error *err = plan_install(d, need, &typed);
        if (err) {
            refusal = ce_first(refusal, err);
            continue;
        }
        ce_buf command = {.arena = d->arena};
        ce_buf_format(&command, "cudaenv install %s", typed.version);
        for (size_t k = 0; k < typed.with.len; k++)
            ce_buf_format(&command, " --with %s", ce_addition_text(d->arena, typed.with.at[k]));
        ce_buf_add(&command, typed.allow_unverified ? " --allow-unverified" : "");
        finding->fix = ce_buf_text(&command);
        if (need->libraries.len && !need->libraries.at[0].series && typed.with.len)
            finding->library = ce_addition_text(d->arena, typed.with.at[0]);
        ce_fit fit = fit_of(d, typed.version);
        for (size_t k = 0; k < fit.limits.len; k++)
            ce_advise(d->arena, finding, "%s", fit.limits.at[k]);
    }
    if (refusal && !finding->fix)
        ce_advise(d->arena, finding, "cudaenv cannot install it: %s", refusal->message);
    ce_error_free(refusal);
}

static void explain_refusal(ce_diagnosis *d, const ce_need *need, ce_finding *finding)
{
    ce_fit fit = fit_of(d, need->toolkits.at[need->toolkits.len - 1]);
    if (fit.limits.len)
        ce_advise(d->arena, finding, "no toolkit fixes it on this machine: %s", fit.limits.at[0]);
    ce_advise(d->arena, finding,
              "use a build of the program for a CUDA release that this machine "
              "runs; `cudaenv list --available` shows them");
}

void ce_suggest_fix(ce_diagnosis *d, const ce_need *need, ce_finding *finding)
{
    ce_need bounded = *need;
    if (!bounded.toolkits.len)
        bounded.toolkits = ce_toolkits_within(d, NULL, NULL);
    if (need->libraries.len) {
        const ce_library_need *library = &need->libraries.at[0];
        finding->library = library->series
                               ? ce_format(d->arena, "%s=%s", library->name, library->series)
                               : library->name;
    }
    ce_strs candidates = candidates_for(d, &bounded);
    if (!candidates.len && bounded.toolkits.len)
        explain_refusal(d, &bounded, finding);
    else if (!offer_installed(d, &bounded, &candidates, finding))
        offer_install(d, &bounded, candidates, finding);
    /* Where any toolkit would do, the best one says enough. */
    if (!need->toolkits.len)
        candidates.len = CE_MIN(candidates.len, 1);
    if (needs_toolkit(need))
        finding->cuda = candidates;
}
