/* Why a build of a framework cannot run on the machines. */
#include "base/version.h"
#include "features/python/chooser.h"
#include "features/python/makers.h"
#include "features/python/project_pins.h"
#include "resolve/gpu_verdict.h"

ce_chooser ce_chooser_for(ce_arena *arena, const ce_catalog *catalog, const ce_request *request,
                          ce_machines machines)
{
    ce_chooser c = {.arena = arena,
                    .catalog = catalog,
                    .machines = machines,
                    .windows = ce_platform_is_windows(machines.at[0].platform),
                    .any_driver = ce_request_wants(request, "compat", NULL)};
    const char *typed = request->version ? ce_version_typed(arena, request->version) : NULL;
    if (ce_version_valid(typed))
        c.toolkit = ce_version_head(arena, typed, CE_MIN(ce_version_parts(typed), 2));
    c.fits = ce_alloc(arena, (catalog->toolkits.len + 1) * sizeof *c.fits);
    for (size_t i = 0; i < catalog->toolkits.len; i++)
        c.fits[i] = ce_toolkit_fit(arena, &catalog->toolkits.at[i], machines);
    return c;
}

bool ce_toolkit_runs(const ce_chooser *c, size_t index, const ce_framework *framework)
{
    const ce_fit *fit = &c->fits[index];
    if (fit->level == CE_FIT_NO)
        return c->any_driver && fit->refusal == CE_DRIVER_OLD;
    return c->any_driver || !framework->jit || !fit->driver_limited;
}

static ce_obstacle toolkit_obstacle(const ce_chooser *c, const ce_build *build, bool own)
{
    /* Libraries of its own are those of the toolkit that it was built with. */
    bool fixed = own && ce_strs_has(build->toolkits, build->built);
    ce_obstacle found = {.code = CE_UNKNOWN_VERSION,
                         .why = "needs a toolkit that the manifest lacks; `cudaenv "
                                "update` learns new ones"};
    for (size_t i = 0; i < c->catalog->toolkits.len; i++) {
        const char *cuda = c->catalog->toolkits.at[i].cuda;
        if (fixed ? !ce_streq(cuda, build->built) : !ce_strs_has(build->toolkits, cuda))
            continue;
        if (ce_toolkit_runs(c, i, build->framework))
            return (ce_obstacle){0};
        const ce_fit *fit = &c->fits[i];
        found = (ce_obstacle){.code = fit->level == CE_FIT_NO ? fit->refusal : CE_DRIVER_OLD,
                              .why = ce_format(c->arena, "cannot run here: %s", fit->limits.at[0])};
    }
    return found;
}

static ce_obstacle no_code(const ce_chooser *c, const ce_gpu *gpu, ce_gpu_outcome outcome,
                           const char *targets)
{
    return (ce_obstacle){
        .code = outcome == CE_GPU_TOO_OLD ? CE_GPU_OLD : CE_GPU_NEW,
        .why =
            ce_format(c->arena, "has no code for %s (compute capability %s): it was built for %s",
                      gpu->name ? gpu->name : "the GPU", gpu->cc, targets)};
}

static ce_obstacle gpu_obstacle(const ce_chooser *c, const ce_build *build, const ce_gpu *gpu)
{
    ce_gpu_outcome outcome = ce_gpu_judge_range(build->cc_first, build->cc_last, gpu->cc);
    if (ce_gpu_runs(outcome))
        return (ce_obstacle){0};
    return no_code(c, gpu, outcome, ce_range_prose(c->arena, build->cc_first, build->cc_last));
}

static ce_obstacle arm_obstacle(const ce_chooser *c, const ce_build *build,
                                const ce_machine *machine)
{
    if (build->arm.missing)
        return (ce_obstacle){.code = CE_UNAVAILABLE,
                             .why = "has no build that uses the GPU on Arm"};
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
    return (ce_obstacle){0};
}

/* What stands in the way of the wheels that the framework's makers publish. */
static ce_obstacle wheel_obstacle(const ce_chooser *c, const ce_build *build,
                                  const ce_machine *machine)
{
    if (build->glibc && machine->glibc && ce_version_compare(machine->glibc, build->glibc) < 0)
        return (ce_obstacle){.code = CE_UNAVAILABLE,
                             .why = ce_format(c->arena, "needs glibc %s, and the system has %s",
                                              build->glibc, machine->glibc)};
    return ce_is_arm_linux(machine->platform) ? arm_obstacle(c, build, machine) : (ce_obstacle){0};
}

/* The user's own copy may have been built elsewhere, as NVIDIA's for Jetson are. */
static bool is_users_copy(const ce_want *want, const ce_build *build)
{
    return (want->kind == CE_WANT_INSTALLED || want->kind == CE_WANT_WHEEL) &&
           build == want->builds.at;
}

static ce_obstacle pins_obstacle(const ce_chooser *c, const ce_want *want, const ce_build *build)
{
    ce_strs pins = {0};
    for (size_t i = 0; i < want->pythons.len; i++) {
        const ce_stated *pin = &want->pythons.at[i];
        if (pin->origin.file)
            CE_PUSH(c->arena, pins,
                    ce_format(c->arena, "%s (%s)", pin->value,
                              ce_origin_text(c->arena, want->project->folder, pin->origin)));
    }
    return (ce_obstacle){
        .code = CE_UNAVAILABLE,
        .why = ce_format(c->arena, "has no build for %s%s, only for %s",
                         pins.len ? "Python " : "the Pythons of the other frameworks",
                         ce_join_prose(c->arena, pins, "and"),
                         ce_range_prose(c->arena, build->python_first, build->python_last))};
}

ce_obstacle ce_find_obstacle(const ce_chooser *c, const ce_want *want, const ce_build *build,
                             const char *python)
{
    if (c->windows && ce_streq(build->windows, "no"))
        return (ce_obstacle){.code = CE_UNAVAILABLE,
                             .why = "does not use the GPU on native Windows"};
    for (size_t i = 0; i < c->machines.len; i++) {
        const ce_machine *machine = &c->machines.at[i];
        ce_obstacle unfit = wheel_obstacle(c, build, machine);
        if (unfit.why && !is_users_copy(want, build))
            return unfit;
        /* A build's range of GPUs is that of x86-64. */
        for (size_t j = 0; ce_ends_with(machine->platform, "x86_64") && j < machine->gpus.len;
             j++) {
            const ce_gpu *gpu = &machine->gpus.at[j];
            ce_obstacle found = gpu->cc ? gpu_obstacle(c, build, gpu) : (ce_obstacle){0};
            if (found.why)
                return found;
        }
    }
    ce_obstacle found = toolkit_obstacle(c, build, ce_want_is_own(want, build));
    if (found.why)
        return found;
    if (!python && !ce_build_meets_pythons(c->arena, build, want->pythons))
        return pins_obstacle(c, want, build);
    if (ce_build_has_python(build, python))
        return found;
    return (ce_obstacle){
        .code = CE_UNAVAILABLE,
        .why = ce_format(c->arena, "has no build for Python %s, only for %s",
                         ce_version_head(c->arena, python, 2),
                         ce_range_prose(c->arena, build->python_first, build->python_last))};
}

const char *ce_describe_build(const ce_chooser *c, const ce_want *want, const ce_build *build)
{
    const char *who = ce_build_need(c->arena, build, want->version, false).who;
    bool says_it = !build->variant || strstr(who, build->variant);
    return says_it ? who : ce_format(c->arena, "%s (%s)", who, build->variant);
}

const char *ce_installed_obstacle(ce_arena *arena, const ce_catalog *catalog,
                                  const ce_found_framework *found, ce_machines machines)
{
    if (found->cpu_only)
        return ce_format(arena, "%s is a build without CUDA", found->need.who);
    ce_chooser c = ce_chooser_for(arena, catalog, &(ce_request){0}, machines);
    ce_want want = {.kind = CE_WANT_INSTALLED,
                    .framework = found->framework,
                    .version = found->version,
                    .own = found->need.own_libraries};
    CE_PUSH(arena, want.builds, found->build);
    const char *why = ce_find_obstacle(&c, &want, want.builds.at, NULL).why;
    return why ? ce_format(arena, "%s %s", ce_describe_build(&c, &want, want.builds.at), why)
               : NULL;
}
