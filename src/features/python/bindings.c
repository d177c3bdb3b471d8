#include "features/python/bindings.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/version.h"
#include "features/feature.h"
#include "manifest/conda_packages.h"
#include "requirement/specifier.h"

enum { UNPACKED_TIMES = 5 };

typedef struct {
    ce_ctx *ctx;
    ce_plan *plan;
    const ce_python *python;
    ce_packages installed;
    const char *cuda, *glibc;
    const ce_routes *routes;
} planner;

static bool suits_installed(const planner *p, const char *requirement_text)
{
    ce_requirement requirement;
    if (!ce_ok(ce_requirement_parse(p->ctx->arena, requirement_text, &requirement)))
        return false;
    const ce_package *have = ce_package_find(p->installed, requirement.name);
    return !have || ce_specifiers_allow(requirement.specifiers, have->version);
}

/* Bindings alone are no reason to start the user's conda client. */
static bool can_use_conda(const planner *p, const char *binding)
{
    const ce_source *conda = &ce_source_conda;
    return ce_source_named(p->plan->source) == conda ||
           (ce_routes_allow(p->ctx->arena, p->routes, conda, binding) &&
            ce_routes_own_place(p->routes, conda));
}

static bool suits(const planner *p, const ce_want *want, const ce_conda_binding *build)
{
    for (size_t i = 0; i < build->requirements.len; i++)
        if (!suits_installed(p, build->requirements.at[i]))
            return false;
    return p->glibc && ce_version_compare(p->glibc, build->glibc) >= 0 &&
           ce_specifiers_allow(want->requirement.specifiers, build->packages.at[0].version);
}

/* Takes conda-forge's build where it suits the system and the user's packages. */
static ce_error *plan_conda(const planner *p, const ce_want *want, ce_planned_binding *binding)
{
    ce_arena *arena = p->ctx->arena;
    const char *name = want->framework->name;
    ce_conda_binding build;
    CE_TRY(ce_conda_binding_find(p->ctx, name, p->plan->platform, p->python->tag, p->cuda, &build));
    if (!build.packages.len || !can_use_conda(p, name) || !suits(p, want, &build))
        return NULL;
    for (size_t i = 0; i < build.packages.len; i++) {
        ce_artifact artifact = ce_artifact_of(&build.packages.at[i], name);
        artifact.unpacked = artifact.size * UNPACKED_TIMES;
        artifact.folder = ce_path(arena, ce_python_folder(arena, p->python->tag), "conda");
        CE_PUSH(arena, p->plan->artifacts, artifact);
    }
    binding->prebuilt = true;
    binding->choices = build.requirements;
    ce_plan_reason(arena, p->plan,
                   "%s %s comes prebuilt from conda-forge, for CUDA %s and Python %s",
                   want->framework->title, build.packages.at[0].version, p->cuda,
                   ce_version_head(arena, p->python->version, 2));
    return NULL;
}

static ce_error *plan_wheel(const planner *p, const ce_want *want, ce_planned_binding *binding)
{
    ce_arena *arena = p->ctx->arena;
    const ce_framework *framework = want->framework;
    bool source = ce_streq(framework->binding, "source");
    if (source && !ce_plan_has(p->plan, "cudart:dev"))
        return ce_hint(ce_fail(CE_UNAVAILABLE,
                               "%s must be built for Python %s, and CUDA %s from source \"%s\" "
                               "comes without headers",
                               framework->title, ce_version_head(arena, p->python->version, 2),
                               p->cuda, p->plan->source),
                       "take the toolkit from NVIDIA (--source nvidia or --from FILE), or choose a "
                       "newer one");
    ce_strs choices = {0}, numpys = {0};
    for (size_t i = 0; i < want->builds.len; i++) {
        const ce_build *build = &want->builds.at[i];
        if (!ce_strs_has(build->toolkits, p->cuda))
            continue;
        if (build->numpy && !suits_installed(p, ce_format(arena, "numpy%s", build->numpy))) {
            ce_strs_add(arena, &numpys, build->numpy);
            continue;
        }
        ce_requirement choice = {.name = build->package,
                                 .specifiers =
                                     ce_specifiers_range(arena, build->first, build->last)};
        for (size_t j = 0; j < want->requirement.specifiers.len; j++)
            ce_strs_add(arena, &choice.specifiers, want->requirement.specifiers.at[j]);
        CE_PUSH(arena, choices, ce_requirement_text(arena, &choice));
    }
    const ce_package *numpy = numpys.len ? ce_package_find(p->installed, "numpy") : NULL;
    if (!choices.len)
        return ce_hint(ce_fail(CE_CONFLICT, "no %s for CUDA %s suits this Python%s%s",
                               framework->title, p->cuda, numpy ? "'s NumPy " : "",
                               numpy ? numpy->version : ""),
                       "cudaenv never changes your packages: install NumPy %s yourself, or name "
                       "another Python",
                       numpys.len ? ce_join_prose(arena, numpys, "or") : "anew");
    binding->choices = choices;
    ce_plan_reason(arena, p->plan, "%s is %s for CUDA %s and Python %s%s%s", choices.at[0],
                   source ? "built once from source" : "prebuilt", p->cuda,
                   ce_version_head(arena, p->python->version, 2), numpy ? ", and suits NumPy " : "",
                   numpy ? numpy->version : "");
    return NULL;
}

/* What must be supplied depends on what the interpreter has, so that is part of the plan. */
static void note_interpreter(const planner *p)
{
    ce_buf list = {.arena = p->ctx->arena};
    for (size_t i = 0; i < p->installed.len; i++)
        ce_buf_format(&list, "%s %s\n", p->installed.at[i].name, p->installed.at[i].version);
    const char *text = ce_buf_text(&list);
    ce_python_plan *python = &p->plan->python;
    python->tag = p->python->tag;
    python->version = ce_version_head(list.arena, p->python->version, 2);
    python->glibc = p->glibc;
    python->program = p->python->program;
    python->packages = ce_hash_bytes(list.arena, CE_XXH3, text, strlen(text));
}

ce_error *ce_bindings_plan(ce_ctx *ctx, const ce_wants *wants, const ce_plan_input *input,
                           ce_plan *plan)
{
    planner p = {.ctx = ctx,
                 .plan = plan,
                 .python = &wants->python,
                 .installed = ce_python_packages(ctx->arena, &wants->python),
                 .cuda = ce_version_head(ctx->arena, plan->toolkit, 2),
                 .glibc = ce_oldest_glibc(input->machines),
                 .routes = &input->routes};
    for (size_t i = 0; i < wants->wants.len; i++) {
        const ce_want *want = &wants->wants.at[i];
        if (want->kind != CE_WANT_BINDING)
            continue;
        ce_planned_binding binding = {.name = want->framework->name};
        CE_TRY(plan_conda(&p, want, &binding));
        if (!binding.prebuilt)
            CE_TRY(plan_wheel(&p, want, &binding));
        CE_PUSH(ctx->arena, plan->python.bindings, binding);
    }
    if (plan->python.bindings.len)
        note_interpreter(&p);
    return NULL;
}

ce_error *ce_bindings_read(ce_arena *arena, const ce_catalog *catalog, const ce_plan *plan,
                           ce_bindings *out)
{
    *out = (ce_bindings){0};
    for (size_t i = 0; i < plan->python.bindings.len; i++) {
        const ce_planned_binding *planned = &plan->python.bindings.at[i];
        ce_binding binding = {.framework = ce_framework_of(catalog, planned->name),
                              .prebuilt = planned->prebuilt};
        if (!binding.framework)
            return ce_hint(ce_fail(CE_BAD_INPUT, "the binding %.100s is not known", planned->name),
                           "use a newer cudaenv");
        for (size_t j = 0; j < planned->choices.len; j++) {
            ce_requirement choice;
            CE_TRY(ce_requirement_parse(arena, planned->choices.at[j], &choice));
            CE_PUSH(arena, binding.choices, choice);
        }
        CE_PUSH(arena, *out, binding);
    }
    return NULL;
}

ce_error *ce_bindings_installer(ce_ctx *ctx, const ce_plan *plan, ce_installer *out)
{
    const ce_python_plan *python = &plan->python;
    *out = (ce_installer){.ctx = ctx,
                          .python = {.version = python->version, .tag = python->tag},
                          .platform = plan->platform,
                          .glibc = python->glibc};
    if (!python->program)
        return NULL;
    return ce_python_open(ctx, python->program, CE_PYTHON_MAY_RUN, &out->python);
}
