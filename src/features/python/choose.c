/* Which build of each framework to plan for, and why one cannot run here. */
#include "base/version.h"
#include "features/python/wants.h"
#include "requirement/specifier.h"
#include "resolve/fit.h"
#include "resolve/gpu_verdict.h"

typedef struct {
    ce_arena *arena;
    const ce_catalog *catalog;
    ce_machines machines;
    bool windows;
    bool any_driver;     /* forward compatibility is to bring one */
    const char *toolkit; /* the version that the user typed, or NULL */
    ce_fit *fits;        /* for each of the catalog's toolkits */
} chooser;

/* A phrase that follows the build's name, or NULL when nothing stands in its way. */
typedef struct {
    ce_code code;
    const char *why;
} obstacle;

static bool toolkit_runs(const chooser *c, size_t index, const ce_framework *framework)
{
    const ce_fit *fit = &c->fits[index];
    if (fit->level == CE_FIT_NO)
        return c->any_driver && fit->refusal == CE_DRIVER_OLD;
    return c->any_driver || !framework->jit || !fit->driver_limited;
}

static obstacle toolkit_obstacle(const chooser *c, const ce_build *build, bool own)
{
    /* Libraries of its own are those of the toolkit that it was built with. */
    bool fixed = own && ce_strs_has(build->toolkits, build->built);
    obstacle found = {.code = CE_UNKNOWN_VERSION,
                      .why = "needs a toolkit that the manifest lacks; `cudaenv "
                             "update` learns new ones"};
    for (size_t i = 0; i < c->catalog->toolkits.len; i++) {
        const char *cuda = c->catalog->toolkits.at[i].cuda;
        if (fixed ? !ce_streq(cuda, build->built) : !ce_strs_has(build->toolkits, cuda))
            continue;
        if (toolkit_runs(c, i, build->framework))
            return (obstacle){0};
        const ce_fit *fit = &c->fits[i];
        found = (obstacle){.code = fit->level == CE_FIT_NO ? fit->refusal : CE_DRIVER_OLD,
                           .why = ce_format(c->arena, "cannot run here: %s", fit->limits.at[0])};
    }
    return found;
}

static obstacle no_code(const chooser *c, const ce_gpu *gpu, ce_gpu_outcome outcome,
                        const char *targets)
{
    return (obstacle){
        .code = outcome == CE_GPU_TOO_OLD ? CE_GPU_OLD : CE_GPU_NEW,
        .why =
            ce_format(c->arena, "has no code for %s (compute capability %s): it was built for %s",
                      gpu->name ? gpu->name : "the GPU", gpu->cc, targets)};
}

static obstacle gpu_obstacle(const chooser *c, const ce_build *build, const ce_gpu *gpu)
{
    ce_gpu_outcome outcome = ce_gpu_judge_range(build->cc_first, build->cc_last, gpu->cc);
    if (ce_gpu_runs(outcome))
        return (obstacle){0};
    return no_code(c, gpu, outcome, ce_range_prose(c->arena, build->cc_first, build->cc_last));
}

static obstacle arm_obstacle(const chooser *c, const ce_build *build, const ce_machine *machine)
{
    if (build->arm.missing)
        return (obstacle){.code = CE_UNAVAILABLE, .why = "has no build that uses the GPU on Arm"};
    for (size_t i = 0; build->arm.targets.len && i < machine->gpus.len; i++) {
        const ce_gpu *gpu = &machine->gpus.at[i];
        if (!gpu->cc)
            continue;
        ce_gpu_outcome outcome = ce_gpu_judge_arch(c->arena, build->arm.targets, gpu->cc);
        if (!ce_gpu_runs(outcome) || ce_strs_has(build->arm.lacks, gpu->cc))
            return no_code(c, gpu, outcome,
                           ce_format(c->arena, "%s on Arm",
                                     ce_join_prose(c->arena, build->arm.targets, "and")));
    }
    return (obstacle){0};
}

/* What stands in the way of the wheels that the framework's makers publish. */
static obstacle wheel_obstacle(const chooser *c, const ce_build *build, const ce_machine *machine)
{
    if (build->glibc && machine->glibc && ce_version_compare(machine->glibc, build->glibc) < 0)
        return (obstacle){.code = CE_UNAVAILABLE,
                          .why = ce_format(c->arena, "needs glibc %s, and the system has %s",
                                           build->glibc, machine->glibc)};
    return ce_is_arm_linux(machine->platform) ? arm_obstacle(c, build, machine) : (obstacle){0};
}

/* The user's own copy may have been built elsewhere, as NVIDIA's for Jetson are. */
static bool is_users_copy(const ce_want *want, const ce_build *build)
{
    return (want->kind == CE_WANT_INSTALLED || want->kind == CE_WANT_WHEEL) &&
           build == want->builds.at;
}

static obstacle find_obstacle(const chooser *c, const ce_want *want, const ce_build *build,
                              const char *python)
{
    if (c->windows && ce_streq(build->windows, "no"))
        return (obstacle){.code = CE_UNAVAILABLE, .why = "does not use the GPU on native Windows"};
    for (size_t i = 0; i < c->machines.len; i++) {
        const ce_machine *machine = &c->machines.at[i];
        obstacle unfit = wheel_obstacle(c, build, machine);
        if (unfit.why && !is_users_copy(want, build))
            return unfit;
        /* A build's range of GPUs is that of x86-64. */
        for (size_t j = 0; ce_ends_with(machine->platform, "x86_64") && j < machine->gpus.len;
             j++) {
            const ce_gpu *gpu = &machine->gpus.at[j];
            obstacle found = gpu->cc ? gpu_obstacle(c, build, gpu) : (obstacle){0};
            if (found.why)
                return found;
        }
    }
    obstacle found = toolkit_obstacle(c, build, ce_want_is_own(want, build));
    if (found.why || ce_build_has_python(build, python))
        return found;
    return (obstacle){
        .code = CE_UNAVAILABLE,
        .why = ce_format(c->arena, "has no build for Python %s, only for %s",
                         ce_version_head(c->arena, python, 2),
                         ce_range_prose(c->arena, build->python_first, build->python_last))};
}

static const char *describe(const chooser *c, const ce_want *want, const ce_build *build)
{
    const char *who = ce_build_need(c->arena, build, want->version, false).who;
    bool says_it = !build->variant || strstr(who, build->variant);
    return says_it ? who : ce_format(c->arena, "%s (%s)", who, build->variant);
}

/* The build that runs and is nearest to the refused one: of its release, else of the closest. */
static const ce_build *nearest_running(const chooser *c, const ce_want *want, const char *python)
{
    const ce_builds *all = &want->framework->builds;
    const char *release = want->version ? ce_py_release(c->arena, want->version) : NULL;
    size_t origin = 0, best_distance = SIZE_MAX;
    while (origin < all->len &&
           ce_version_compare(all->at[origin].first, want->builds.at[0].first) > 0)
        origin++;
    const ce_build *best = NULL;
    for (size_t i = 0; i < all->len; i++) {
        const ce_build *build = &all->at[i];
        bool same = release && ce_version_between(release, build->first, build->last);
        size_t distance = same ? 0 : 1 + CE_MAX(i, origin) - CE_MIN(i, origin);
        if (distance < best_distance && !find_obstacle(c, want, build, python).why) {
            best = build;
            best_distance = distance;
        }
    }
    return best;
}

static ce_error *refuse(const chooser *c, const ce_want *want)
{
    const ce_build *build = &want->builds.at[0];
    obstacle found = find_obstacle(c, want, build, want->python);
    ce_error *err = ce_fail(found.code, "%s %s", describe(c, want, build), found.why);
    const ce_build *other = nearest_running(c, want, want->python);
    const char *python = "";
    if (!other && (other = nearest_running(c, want, NULL)) != NULL)
        python = ce_format(c->arena, " with Python %s",
                           ce_range_prose(c->arena, other->python_first, other->python_last));
    const char *wsl = c->windows && ce_streq(build->windows, "no") ? "; or use WSL 2" : "";
    if (!other && c->machines.at[0].l4t)
        return ce_hint(
            err, "install NVIDIA's build of %s for this JetPack, and give --for its environment",
            want->framework->title);
    if (!other)
        return ce_hint(err, "no known release of %s runs here%s", want->framework->title, wsl);
    const char *release = want->version ? ce_py_release(c->arena, want->version) : NULL;
    bool same = release && ce_version_between(release, other->first, other->last);
    ce_requirement fix = ce_build_requirement(c->arena, other, same ? release : NULL, c->windows);
    const char *index = ce_streq(other->selector, "index") ? " from its own index" : "";
    return ce_hint(err, "\"%s\"%s runs here%s%s", ce_requirement_text(c->arena, &fix), index,
                   python, wsl);
}

/* The Pythons that have the binding for a toolkit, as "3.8 to 3.12", or NULL. */
static const char *pythons_for(const chooser *c, const ce_want *want, const char *cuda)
{
    const char *first = NULL, *last = NULL;
    for (size_t i = 0; i < want->builds.len; i++) {
        const ce_build *build = &want->builds.at[i];
        if (!ce_strs_has(build->toolkits, cuda) ||
            !ce_version_between(CE_OLDEST_PYTHON, NULL, build->python_last))
            continue;
        const char *from =
            ce_build_has_python(build, CE_OLDEST_PYTHON) ? CE_OLDEST_PYTHON : build->python_first;
        if (!first || !build->python_last || !ce_version_between(build->python_last, NULL, last))
            last = build->python_last;
        if (!first || ce_version_compare(from, first) < 0)
            first = from;
    }
    return first ? ce_range_prose(c->arena, first, last) : NULL;
}

/* Says which Pythons have the binding, for each run of toolkits that are alike in that. */
static ce_error *refuse_binding(const chooser *c, const ce_want *want)
{
    const ce_toolkit *toolkits = c->catalog->toolkits.at; /* the newest first */
    ce_strs pairs = {0};
    for (size_t i = c->catalog->toolkits.len; i-- > 0;) {
        const char *oldest = toolkits[i].cuda, *pythons = pythons_for(c, want, oldest);
        while (i > 0 && ce_streq(pythons_for(c, want, toolkits[i - 1].cuda), pythons))
            i--;
        if (pythons)
            CE_PUSH(c->arena, pairs,
                    ce_format(c->arena, "CUDA %s with Python %s",
                              ce_range_prose(c->arena, oldest, toolkits[i].cuda), pythons));
    }
    return ce_hint(ce_fail(CE_UNAVAILABLE, "%s has no build for Python %s and %s",
                           ce_requirement_text(c->arena, &want->requirement),
                           ce_version_head(c->arena, want->python, 2),
                           c->toolkit ? ce_format(c->arena, "CUDA %s", c->toolkit)
                                      : "a toolkit that runs here"),
                   "there are builds for %s", ce_join(c->arena, pairs, "; "));
}

static bool serves_typed(const chooser *c, const ce_build *build)
{
    for (size_t i = 0; c->toolkit && i < build->toolkits.len; i++)
        if (ce_version_in(build->toolkits.at[i], c->toolkit))
            return true;
    return !c->toolkit;
}

static ce_builds running(const chooser *c, const ce_want *want, const char *python)
{
    ce_builds kept = {0};
    for (size_t i = 0; i < want->builds.len; i++) {
        const ce_build *build = &want->builds.at[i];
        bool fits = !find_obstacle(c, want, build, python).why;
        /* When the typed toolkit itself cannot run, the resolver is the one to say so. */
        if (want->kind == CE_WANT_BINDING && c->toolkit)
            fits = serves_typed(c, build) && ce_build_has_python(build, python);
        if (fits)
            CE_PUSH(c->arena, kept, *build);
    }
    return kept;
}

/* Keeps the builds that run. The active Python only breaks ties, since it may not be the one that
 * will run the framework. */
static ce_error *narrow(const chooser *c, ce_wants *wants, ce_want *want, bool force)
{
    bool tries_active = wants->has_python && want->kind == CE_WANT_NAMED && !want->python;
    const char *python = tries_active ? wants->python.version : want->python;
    ce_builds kept = running(c, want, python);
    if (!kept.len && tries_active) {
        kept = running(c, want, NULL);
        if (kept.len)
            ce_strs_add(c->arena, &wants->warnings,
                        ce_format(c->arena, "%s %s", describe(c, want, &kept.at[0]),
                                  find_obstacle(c, want, &kept.at[0], python).why));
    }
    if (!kept.len && want->kind == CE_WANT_BINDING)
        return refuse_binding(c, want);
    if (!kept.len && !force)
        return refuse(c, want);
    obstacle first = find_obstacle(c, want, &want->builds.at[0], want->python);
    if (first.why && want->kind != CE_WANT_BINDING)
        ce_strs_add(
            c->arena, kept.len ? &wants->reasons : &wants->warnings,
            ce_format(c->arena, "%s %s", describe(c, want, &want->builds.at[0]), first.why));
    if (kept.len)
        want->builds = kept;
    return NULL;
}

/* The want's best build for a toolkit and a cuDNN, adding to `cost` how far it is from the first
 * choice. */
static const ce_build *best_for(const ce_want *want, const char *cuda, const char *cudnn,
                                size_t *cost)
{
    enum { OTHER_MINOR = 4 };
    const ce_build *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < want->builds.len; i++) {
        const ce_build *build = &want->builds.at[i];
        bool own = ce_want_is_own(want, build);
        if (!ce_strs_has(build->toolkits, cuda) ||
            (!own && build->cudnn && !ce_streq(build->cudnn, cudnn)))
            continue;
        size_t price = i + (own && !ce_streq(build->built, cuda) ? OTHER_MINOR : 0);
        if (price < least) {
            best = build;
            least = price;
        }
    }
    *cost += best && want->kind != CE_WANT_BINDING ? least : 0;
    return best;
}

static void try_toolkit(const chooser *c, ce_wants *wants, size_t index, const char *cudnn,
                        size_t *least)
{
    const char *cuda = c->catalog->toolkits.at[index].cuda;
    size_t cost = 0;
    for (size_t i = 0; i < wants->wants.len; i++) {
        const ce_want *want = &wants->wants.at[i];
        if (!best_for(want, cuda, cudnn, &cost) ||
            (!c->toolkit && !toolkit_runs(c, index, want->framework)))
            return;
    }
    if (cost >= *least)
        return;
    *least = cost;
    for (size_t i = 0; i < wants->wants.len; i++) {
        ce_want *want = &wants->wants.at[i];
        const ce_build *build = best_for(want, cuda, cudnn, &cost);
        want->chosen = build;
        want->exact = build && ce_streq(build->built, cuda) && ce_streq(build->runtime, "own");
    }
}

ce_error *ce_wants_choose(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                          ce_wants *wants)
{
    ce_arena *arena = ctx->arena;
    const ce_toolkits *toolkits = &wants->catalog.toolkits;
    chooser c = {.arena = arena,
                 .catalog = &wants->catalog,
                 .machines = machines,
                 .windows = ce_platform_is_windows(machines.at[0].platform),
                 .any_driver = ce_request_wants(request, "compat", NULL)};
    const char *typed = request->version ? ce_version_typed(arena, request->version) : NULL;
    if (ce_version_valid(typed))
        c.toolkit = ce_version_head(arena, typed, CE_MIN(ce_version_parts(typed), 2));
    c.fits = ce_alloc(arena, (toolkits->len + 1) * sizeof *c.fits);
    for (size_t i = 0; i < toolkits->len; i++)
        c.fits[i] = ce_toolkit_fit(arena, &toolkits->at[i], machines);
    ce_strs cudnns = CE_STRS(arena, "");
    for (size_t i = 0; i < wants->wants.len; i++) {
        ce_want *want = &wants->wants.at[i];
        CE_TRY(narrow(&c, wants, want, request->force));
        /* With no common toolkit the first choices stand, and the resolver names the conflict. */
        want->chosen = &want->builds.at[0];
        for (size_t j = 0; j < want->builds.len; j++)
            if (want->builds.at[j].cudnn)
                ce_strs_add(arena, &cudnns, want->builds.at[j].cudnn);
    }
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < toolkits->len; i++)
        for (size_t j = 0; j < cudnns.len; j++)
            if (!c.toolkit || ce_version_in(toolkits->at[i].cuda, c.toolkit))
                try_toolkit(&c, wants, i, cudnns.at[j], &least);
    return NULL;
}
