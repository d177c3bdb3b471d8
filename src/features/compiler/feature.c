#include "features/compiler/feature.h"

#include "base/path.h"
#include "base/version.h"
#include "features/compiler/managed.h"
#include "features/compiler/wiring.h"
#include "machine/compilers.h"
#include "platform/os.h"
#include "resolve/fit.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    ce_plan *plan;
    const ce_toolkit *toolkit; /* NULL when there is nothing to do */
    bool here;                 /* the plan is for this machine's platform */
    ce_compilers found;
} choice;

/* Gives NULL for Windows, where nvcc works only with MSVC, and for an unknown toolkit. */
static ce_error *find_toolkit(ce_ctx *ctx, const ce_plan *plan, const ce_toolkit **out)
{
    *out = NULL;
    if (ce_platform_is_windows(plan->platform))
        return NULL;
    ce_toolkits toolkits;
    CE_TRY(ce_toolkits_load(ctx, &toolkits));
    *out = ce_toolkit_find(toolkits, plan->toolkit);
    return NULL;
}

static bool runs_here(ce_arena *arena, const ce_plan *plan)
{
    return ce_streq(ce_replace(arena, plan->platform, "aarch64", "sbsa"), ce_os_platform());
}

static ce_error *start(ce_ctx *ctx, ce_plan *plan, choice *c)
{
    *c = (choice){
        .ctx = ctx, .arena = ctx->arena, .plan = plan, .here = runs_here(ctx->arena, plan)};
    return find_toolkit(ctx, plan, &c->toolkit);
}

static void take(choice *c, const ce_compiler *compiler, bool is_default)
{
    const char *title = ce_compiler_title(c->arena, compiler);
    c->plan->host = CE_HOST_CHOSEN;
    c->plan->host_compiler = *compiler;
    if (is_default)
        c->plan->host_compiler.path = NULL;
    if (ce_compiler_judge(c->toolkit, compiler) == CE_COMPILER_ACCEPTED)
        ce_plan_reason(c->arena, c->plan, "nvcc will use %s (%s): CUDA %s takes %s", title,
                       compiler->path, c->toolkit->cuda, ce_compilers_wanted(c->arena, c->toolkit));
    else
        ce_plan_warn(c->arena, c->plan,
                     "nvcc will use %s (%s), with which CUDA %s may fail on standard headers%s",
                     title, compiler->path, c->toolkit->cuda,
                     c->toolkit->gcc_safe
                         ? ce_format(c->arena, "; g++ %s is safe", c->toolkit->gcc_safe)
                         : "");
}

static bool take_accepted(choice *c)
{
    ce_compiler usual;
    if (ce_compiler_default(c->arena, &usual) &&
        ce_compiler_judge(c->toolkit, &usual) == CE_COMPILER_ACCEPTED) {
        take(c, &usual, true);
        return true;
    }
    c->found = ce_compilers_find(c->arena);
    const ce_compiler *best = ce_compiler_best(c->toolkit, c->found, "gcc");
    if (!best || ce_compiler_judge(c->toolkit, best) != CE_COMPILER_ACCEPTED)
        return false;
    take(c, best, false);
    return true;
}

static bool take_risky(choice *c)
{
    const ce_compiler *best = ce_compiler_best(c->toolkit, c->found, "gcc");
    if (!best)
        best = ce_compiler_best(c->toolkit, c->found, "clang");
    if (best)
        take(c, best, false);
    return best != NULL;
}

static const char *what_to_get(const choice *c, bool conda_has_one)
{
    const char *major = c->toolkit->gcc_safe;
    const char *again = ce_format(c->arena, "`cudaenv install %s", c->toolkit->cuda);
    if (!ce_streq(c->plan->name, c->toolkit->cuda))
        again = ce_format(c->arena, "%s --name %s", again, c->plan->name);
    if (conda_has_one)
        return ce_format(c->arena,
                         "Put micromamba on the PATH or set conda-url, then run %s --with gcc`; "
                         "or have the package g++-%s installed, then run %s`",
                         again, major, again);
    return ce_format(c->arena, "Put g++%s%s on the PATH, then run %s`", major ? "-" : "",
                     major ? major : "", again);
}

static void warn_of_none(choice *c, bool conda_has_one)
{
    ce_strs titles = {0};
    c->plan->host = CE_HOST_NONE_FITS;
    for (size_t i = 0; i < c->found.len; i++)
        ce_strs_add(c->arena, &titles, ce_compiler_title(c->arena, &c->found.at[i]));
    ce_plan_warn(
        c->arena, c->plan,
        "CUDA %s runs, but cannot compile here: nvcc needs %s, and this machine has %s. %s",
        c->toolkit->cuda, ce_compilers_wanted(c->arena, c->toolkit),
        titles.len ? ce_join_prose(c->arena, titles, "and") : "no C++ compiler",
        what_to_get(c, conda_has_one));
}

static bool conda_is_usable(const choice *c, const ce_routes *routes, bool asked)
{
    const ce_source *conda = &ce_source_conda;
    /* --source is about the toolkit, so it does not rule out conda-forge's compiler. */
    bool allowed = asked || routes->only == conda || ce_sources_have(routes->listed, conda);
    if (!allowed || ce_routes_failed(routes, conda, CE_COMPILER_COMPONENT))
        return false;
    /* Another platform's plan is locked or bundled, and fetched later. */
    return !c->here || (asked && routes->mirror) || conda->usable(c->ctx, routes);
}

static ce_error *read_need(const choice *c, ce_machines machines, ce_managed_need *need)
{
    *need = (ce_managed_need){
        .toolkit = c->toolkit, .platform = c->plan->platform, .glibc = ce_oldest_glibc(machines)};
    const char *typed = NULL;
    if (!ce_request_wants(&c->plan->request, "gcc", &typed) || !typed)
        return NULL;
    need->series = ce_version_head(c->arena, typed, 1);
    if (ce_managed_fits(need, need->series))
        return NULL;
    return ce_hint(ce_fail(CE_CONFLICT, "CUDA %s takes %s, not g++ %s", c->toolkit->cuda,
                           ce_compilers_wanted(c->arena, c->toolkit), typed),
                   "`--with gcc` chooses one that fits");
}

static void take_managed(choice *c, const ce_managed *managed, bool asked)
{
    for (size_t i = 0; i < managed->artifacts.len; i++)
        CE_PUSH(c->arena, c->plan->artifacts, managed->artifacts.at[i]);
    c->plan->managed_gcc = managed->version;
    bool conda = ce_source_of(&managed->artifacts.at[0]) == &ce_source_conda;
    ce_plan_reason(c->arena, c->plan, "g++ %s comes from %s: CUDA %s takes %s%s", managed->version,
                   conda ? "conda-forge" : "the distribution's packages", c->toolkit->cuda,
                   ce_compilers_wanted(c->arena, c->toolkit),
                   asked ? "" : ", and this machine has none that is safe");
}

static ce_error *choose(choice *c, const ce_plan_input *input, bool asked)
{
    ce_managed_need need;
    ce_managed conda, managed = {0};
    CE_TRY(read_need(c, input->machines, &need));
    if (!asked && (input->leaves_compiler_open || take_accepted(c)))
        return NULL;
    CE_TRY(ce_managed_from_conda(c->ctx, &need, &conda));
    bool allowed = !ce_strs_has(c->plan->request.without, "gcc");
    if (allowed && conda_is_usable(c, &input->routes, asked))
        managed = conda;
    if (allowed && !managed.version && c->here &&
        !ce_routes_failed(&input->routes, &ce_source_debian, CE_COMPILER_COMPONENT))
        CE_TRY(ce_managed_from_debian(c->ctx, &need, &managed));
    if (managed.version) {
        take_managed(c, &managed, asked);
        return NULL;
    }
    if (asked)
        ce_plan_warn(c->arena, c->plan, "--with gcc is left out: %s",
                     conda.version ? "conda-forge is out of reach; put micromamba on the PATH, or "
                                     "set conda-url"
                                   : "no source has a g++ that fits this toolkit and platform");
    if (!c->here || !ce_plan_has(c->plan, "nvcc:bin") || (asked && take_accepted(c)))
        return NULL;
    if (!take_risky(c))
        warn_of_none(c, conda.version != NULL);
    return NULL;
}

static ce_error *add_names(ce_ctx *ctx, ce_strs *names)
{
    CE_PUSH(ctx->arena, *names, "gcc");
    return NULL;
}

static ce_error *plan_compiler(ce_ctx *ctx, const ce_planning *planning, ce_plan *plan)
{
    bool asked = ce_request_wants(&plan->request, "gcc", NULL);
    if (asked && ce_platform_is_windows(plan->platform))
        ce_plan_warn(ctx->arena, plan,
                     "--with gcc is left out: on Windows nvcc works only with MSVC");
    choice c;
    CE_TRY(start(ctx, plan, &c));
    if (!c.toolkit || !(asked || (c.here && ce_plan_has(plan, "nvcc:bin"))))
        return NULL;
    return choose(&c, &planning->input, asked);
}

/* The distribution's packages suit only machines just like this one. */
static ce_error *pin(ce_ctx *ctx, ce_plan *plan)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->artifacts.len; i++)
        if (ce_source_of(&plan->artifacts.at[i])->mirror_folder)
            plan->artifacts.at[kept++] = plan->artifacts.at[i];
    if (kept == plan->artifacts.len)
        return NULL;
    plan->artifacts.len = kept;
    plan->managed_gcc = NULL;
    ce_plan_warn(ctx->arena, plan,
                 "the lock holds no host compiler, since the distribution's packages cannot be "
                 "locked; set conda-url and add --with gcc to lock conda-forge's");
    return NULL;
}

static void set_default(ce_arena *arena, ce_env *env, const char *name, const char *value)
{
    ce_variables_add(arena, &env->variables,
                     (ce_variable){.name = name, .value = value, .action = CE_VARIABLE_DEFAULT});
}

static void name_in_variables(ce_arena *arena, ce_env *env, const char *path)
{
    set_default(arena, env, "CUDAHOSTCXX", path);
    set_default(arena, env, "CXX", path);
    /* nvcc splits this variable at spaces, whatever the quoting. */
    if (!strchr(path, ' '))
        ce_variables_add(arena, &env->variables,
                         (ce_variable){.name = "NVCC_PREPEND_FLAGS",
                                       .value = ce_format(arena, "-ccbin=%s", path),
                                       .action = CE_VARIABLE_FLAG});
}

/* nvcc knows clang only by the name after -ccbin, and would read its headers as gcc's otherwise. */
static bool needs_its_name(const ce_compiler *compiler)
{
    return compiler->path && ce_streq(compiler->kind, "clang");
}

/* A plan from a lock has met none of this machine's compilers yet. */
static ce_error *choose_late(choice *c)
{
    size_t known = c->plan->warnings.len;
    if (!take_accepted(c) && !take_risky(c)) {
        ce_managed conda;
        ce_managed_need need = {.toolkit = c->toolkit, .platform = c->plan->platform};
        CE_TRY(ce_managed_from_conda(c->ctx, &need, &conda));
        warn_of_none(c, conda.version != NULL);
    }
    for (size_t i = known; i < c->plan->warnings.len; i++)
        ce_warn(c->ctx, "%s", c->plan->warnings.at[i]);
    return NULL;
}

static ce_error *prepare(ce_ctx *ctx, ce_env *env)
{
    ce_plan *plan = &env->plan;
    bool compiles = ce_plan_has(plan, "nvcc:bin");
    if (compiles)
        ce_add_arch_variables(ctx->arena, env);
    choice c;
    CE_TRY(start(ctx, plan, &c));
    if (compiles && c.here && c.toolkit && !plan->managed_gcc && plan->host == CE_HOST_UNCHOSEN)
        CE_TRY(choose_late(&c));
    if (needs_its_name(&plan->host_compiler)) {
        name_in_variables(ctx->arena, env, plan->host_compiler.path);
    } else if (plan->managed_gcc || plan->host_compiler.path) {
        set_default(ctx->arena, env, "CUDAHOSTCXX", "{prefix}/" CE_HOST_BIN "/g++");
        set_default(ctx->arena, env, "CXX", CE_HOST_CXX);
    }
    return NULL;
}

static ce_error *arrange(ce_ctx *ctx, const ce_env *env, ce_tree *tree)
{
    const ce_plan *plan = &env->plan;
    const ce_toolkit *toolkit = NULL;
    CE_TRY(find_toolkit(ctx, plan, &toolkit));
    if (toolkit)
        CE_TRY(ce_patch_math_header(ctx, toolkit, tree));
    if (plan->managed_gcc)
        return ce_wire_managed_compiler(ctx->arena, plan->managed_gcc, runs_here(ctx->arena, plan),
                                        tree);
    if (plan->host_compiler.path && !needs_its_name(&plan->host_compiler))
        ce_wire_system_compiler(ctx->arena, &plan->host_compiler, tree);
    return NULL;
}

void ce_name_host_compiler(ce_ctx *ctx, const ce_toolkit *toolkit, ce_env *env)
{
    ce_plan *plan = &env->plan;
    choice c = {.ctx = ctx, .arena = ctx->arena, .plan = plan, .toolkit = toolkit, .here = true};
    if (!take_accepted(&c) && !take_risky(&c))
        ce_plan_warn(ctx->arena, plan,
                     "CUDA %s runs, but cannot compile here: nvcc needs %s. Put one on the PATH "
                     "and adopt it again, or let `cudaenv install %s` bring one",
                     toolkit->cuda, ce_compilers_wanted(ctx->arena, toolkit), toolkit->cuda);
    if (plan->host_compiler.path)
        name_in_variables(ctx->arena, env, plan->host_compiler.path);
}

const ce_feature ce_host_compiler_feature = {
    .names = add_names,
    .plan = plan_compiler,
    .pin = pin,
    .prepare = prepare,
    .arrange = arrange,
};
