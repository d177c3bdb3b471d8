#include "resolve/lock_choose.h"

#include "base/version.h"
#include "plan/lock.h"
#include "resolve/fit.h"
#include "resolve/gpu_verdict.h"

/* The bits of a plan's score. A higher bit counts for more than all lower ones together. */
enum { SAME_DRIVER = 1, BUILDS_FOR_GPUS = 2, RUNS_IN_FULL = 4, SAME_GPUS = 8, RUNS = 16 };

typedef struct {
    const ce_locked *locked;
    ce_fit fit;
    int score;
} verdict;

static bool has_gpus_of(const ce_machine *a, const ce_machine *b)
{
    for (size_t i = 0; i < b->gpus.len; i++) {
        bool found = !b->gpus.at[i].cc;
        for (size_t k = 0; k < a->gpus.len; k++)
            found |= ce_streq(a->gpus.at[k].cc, b->gpus.at[i].cc);
        if (!found)
            return false;
    }
    return true;
}

static int likeness(const ce_locked *locked, const ce_machine *machine)
{
    int best = 0;
    for (size_t i = 0; i < locked->machines.len; i++) {
        const ce_machine *made_for = &locked->machines.at[i];
        if (!has_gpus_of(made_for, machine) || !has_gpus_of(machine, made_for))
            continue;
        best |= SAME_GPUS;
        if (ce_streq(made_for->driver_version, machine->driver_version))
            best |= SAME_DRIVER;
    }
    return best;
}

static bool builds_for(ce_arena *arena, const ce_plan *plan, const char *cc)
{
    bool sets_targets = plan->arch.len && ce_plan_has(plan, "nvcc:bin");
    return !sets_targets || ce_gpu_runs(ce_gpu_judge_arch(arena, plan->arch, cc));
}

static void judge_gpu(ce_arena *arena, const ce_gpu *gpu, verdict *v)
{
    const ce_locked *locked = v->locked;
    if (!gpu->cc || v->fit.level == CE_FIT_NO)
        return;
    if (locked->oldest_gpu && ce_version_compare(gpu->cc, locked->oldest_gpu) < 0) {
        const char *why = ce_format(arena,
                                    "the libraries locked with CUDA %s need compute capability %s "
                                    "or later, and the GPU has %s",
                                    locked->toolkit.cuda, locked->oldest_gpu, gpu->cc);
        v->fit = (ce_fit){.level = CE_FIT_NO, .refusal = CE_GPU_OLD, .limits = CE_STRS(arena, why)};
    } else if (!builds_for(arena, &locked->plan, gpu->cc)) {
        v->score &= ~BUILDS_FOR_GPUS;
        ce_strs_add(arena, &v->fit.limits,
                    ce_format(arena,
                              "the lock makes builds target %s, which a GPU of capability %s "
                              "cannot run; set CUDAARCHS and TORCH_CUDA_ARCH_LIST, or add this "
                              "machine to the lock",
                              ce_join_prose(arena, locked->plan.arch, "and"), gpu->cc));
    }
}

static ce_machines as_the_plan_sees(ce_arena *arena, const ce_locked *locked, ce_machines machines)
{
    ce_machines seen = {0};
    ce_toolkit toolkit = locked->toolkit;
    for (size_t i = 0; i < machines.len; i++) {
        ce_machine machine = machines.at[i];
        /* A level worked out from this binary's manifest stops at the newest release in it. */
        const char *level = ce_driver_level((ce_toolkits){.at = &toolkit, .len = 1}, &machine);
        if (level && machine.driver_cuda && !machine.l4t)
            machine.driver_cuda = level;
        /* With forward compatibility, the plan brings its own driver library. */
        if (locked->plan.compat != CE_COMPAT_UNUSED)
            machine.driver_version = machine.driver_cuda = NULL;
        CE_PUSH(arena, seen, machine);
    }
    return seen;
}

static verdict judge(ce_arena *arena, const ce_locked *locked, ce_machines machines)
{
    ce_machines seen = as_the_plan_sees(arena, locked, machines);
    verdict v = {.locked = locked,
                 .fit = ce_toolkit_fit(arena, &locked->toolkit, seen),
                 .score = BUILDS_FOR_GPUS};
    int alike = SAME_GPUS | SAME_DRIVER;
    for (size_t i = 0; i < machines.len; i++) {
        alike &= likeness(locked, &machines.at[i]);
        for (size_t g = 0; g < machines.at[i].gpus.len; g++)
            judge_gpu(arena, &machines.at[i].gpus.at[g], &v);
    }
    v.score |= alike;
    if (v.fit.level != CE_FIT_NO)
        v.score |= RUNS;
    if (v.fit.level == CE_FIT_FULL)
        v.score |= RUNS_IN_FULL;
    return v;
}

/* Of two that run, the newer wins; of two that do not, the older comes nearer. */
static bool beats(const verdict *a, const verdict *b)
{
    if (a->score != b->score)
        return a->score > b->score;
    int order = ce_version_compare(a->locked->plan.toolkit, b->locked->plan.toolkit);
    return a->score & RUNS ? order > 0 : order < 0;
}

static bool tells_nothing(ce_machines machines)
{
    for (size_t i = 0; i < machines.len; i++)
        if (machines.at[i].gpus.len || machines.at[i].driver == CE_DRIVER_PRESENT)
            return false;
    return true;
}

ce_error *ce_lockfile_choose(ce_arena *arena, const ce_lockfile *lock, ce_machines machines,
                             bool force, ce_locked *out)
{
    static const char advice[] = "describe this machine with `cudaenv detect --json`, add it to "
                                 "the lock with `cudaenv lock --machine FILE`";
    const char *platform = machines.at[0].platform;
    for (size_t i = 1; i < machines.len; i++)
        if (!ce_streq(machines.at[i].platform, platform))
            return ce_hint(ce_fail(CE_CONFLICT, "one environment cannot serve both %s and %s",
                                   platform, machines.at[i].platform),
                           "give the machines of one platform");
    verdict best = {0};
    ce_strs platforms = {0};
    size_t candidates = 0;
    for (size_t i = 0; i < lock->plans.len; i++) {
        ce_strs_add(arena, &platforms, lock->plans.at[i].plan.platform);
        if (!ce_streq(lock->plans.at[i].plan.platform, platform))
            continue;
        verdict v = judge(arena, &lock->plans.at[i], machines);
        if (!candidates++ || beats(&v, &best))
            best = v;
    }
    if (!best.locked)
        return ce_hint(ce_fail(CE_UNAVAILABLE, "the lock is for %s, and this machine is %s",
                               ce_join_prose(arena, platforms, "and"), platform),
                       "%s, and sync again", advice);
    if (candidates > 1 && tells_nothing(machines) && !(best.score & SAME_GPUS))
        return ce_hint(ce_fail(CE_NO_DRIVER,
                               "the lock has %zu plans, and no driver or GPU here tells which",
                               candidates),
                       "say which machine this is for with --machine FILE");
    if (!(best.score & RUNS) && !force)
        return ce_hint(ce_fail(best.fit.refusal, "this machine can run nothing in the lock: %s",
                               best.fit.limits.at[0]),
                       "%s, and sync again; --force installs it anyway", advice);
    *out = *best.locked;
    out->plan.warnings = best.fit.limits;
    return NULL;
}
