#include "base/path.h"
#include "doctor/driver_state.h"
#include "doctor/env_faults.h"
#include "doctor/selftest/exercise.h"
#include "doctor/selftest/test_run.h"
#include "machine/readings.h"
#include "manifest/virtual_target.h"
#include "platform/os.h"
#include "prefix/shared_libraries.h"
#include "resolve/fit.h"
#include "resolve/machines.h"
#include "shell/activation.h"

enum { QUICK_LIMIT_MS = 30 * 1000 };

typedef struct {
    const char *name, *title, *part, *work;
} library_check;

static const library_check nvrtc = {
    .name = "nvrtc", .title = "NVRTC", .part = "nvrtc:lib", .work = "compiled and ran a kernel"};
static const library_check cublas = {
    .name = "cublas", .title = "cuBLAS", .part = "cublas:lib", .work = "multiplied two matrices"};
static const library_check cudnn = {
    .name = "cudnn", .title = "cuDNN", .part = "cudnn:lib", .work = "ran a convolution"};

void ce_test_run_note(const ce_test_run *t, const char *name, int gpu, ce_check_result result,
                      const char *detail)
{
    CE_PUSH(t->arena, t->report->checks,
            (ce_check){.name = name, .gpu = gpu, .result = result, .detail = detail});
}

const char *ce_test_run_target(const ce_test_run *t, const char *cc)
{
    if (!t->toolkit || !t->toolkit->targets.len)
        return cc;
    ce_gpu_verdict verdict = ce_gpu_judge_toolkit(t->toolkit, cc);
    if (verdict.outcome == CE_GPU_RUNS_SASS)
        return verdict.code.target;
    bool runs_ptx = verdict.outcome == CE_GPU_RUNS_PTX;
    return ce_format(t->arena, "%s+PTX",
                     runs_ptx ? verdict.code.target : t->toolkit->targets.at[0]);
}

ce_error *ce_target_numbers_of(ce_ctx *ctx, const char *target, ce_target_numbers *out)
{
    const char *sass = ce_replace(ctx->arena, target, "+PTX", ""), *ptx = NULL;
    CE_TRY(ce_virtual_target(ctx, sass, &ptx));
    *out = (ce_target_numbers){.sass = ce_replace(ctx->arena, sass, ".", ""),
                               .ptx = ce_replace(ctx->arena, ptx, ".", ""),
                               .keeps_ptx = ce_ends_with(target, "+PTX")};
    return NULL;
}

static ce_error *exercise(const ce_test_run *t, const library_check *check, const char *path,
                          int gpu, int limit_ms)
{
    ce_arena *arena = t->arena;
    ce_failure failure = {.title = check->title, .component = check->name, .step = CE_STEP_LOAD};
    ce_spawn spawn = {.argv = CE_STRS(arena, check->name, path, ce_format(arena, "%d", gpu)),
                      .env = t->changes,
                      .timeout_ms = limit_ms};
    if (check == &nvrtc) {
        const char *target = ce_test_run_target(t, t->report->gpus.at[gpu].cc);
        failure.built_for = CE_STRS(arena, target);
        ce_target_numbers numbers;
        CE_TRY(ce_target_numbers_of(t->ctx, target, &numbers));
        CE_PUSH(arena, spawn.argv, numbers.ptx);
        CE_PUSH(arena, spawn.argv, numbers.keeps_ptx ? "-" : numbers.sass);
    }
    ce_child_result child;
    CE_TRY(ce_child_run(arena, spawn, &child));
    const json_t *last = child.reports.len ? child.reports.at[child.reports.len - 1] : NULL;
    if (ce_json_get_bool(last, "passed")) {
        ce_test_run_note(t, check->name, gpu, CE_CHECK_PASSED, check->work);
        return NULL;
    }
    if (ce_json_get(last, "step"))
        failure.step = ce_json_get(last, "step");
    failure.status = (int)ce_json_get_int(last, "status");
    failure.text = ce_json_get(last, "text");
    failure.timed_out = child.timed_out;
    failure.crashed = !child.finished && !child.timed_out;
    return ce_test_run_fail(t, check->name, gpu, &failure);
}

static const char *find_library(const ce_test_run *t, const library_check *check)
{
    ce_strs folders = ce_env_library_folders(t->arena, t->env);
    const char *system = t->env->system_cudnn;
    if (check == &cudnn && system)
        CE_PUSH(t->arena, folders, system);
    return ce_shared_library_find(t->arena, folders, check->name);
}

static ce_error *try_library(const ce_test_run *t, const library_check *check, int limit_ms)
{
    const char *path = find_library(t, check);
    if (!path)
        ce_test_run_absent(t, check->name, check->title, check->part);
    else if (!t->report->gpus.len)
        ce_test_run_note(t, check->name, -1, CE_CHECK_SKIPPED, "no GPU can be used");
    for (size_t i = 0; path && i < t->report->gpus.len; i++)
        CE_TRY(exercise(t, check, path, (int)i, limit_ms));
    return NULL;
}

/* With forward compatibility, programs in the environment get another driver library. */
static ce_error *probe_in_environment(ce_test_run *t)
{
    if (t->env->plan.compat == CE_COMPAT_UNUSED)
        return NULL;
    ce_readings *readings = CE_NEW(t->arena, ce_readings);
    *readings = *t->machine.readings;
    CE_TRY(ce_probe_cuda(t->ctx, t->changes, &readings->cuda));
    t->machine.readings = readings;
    if (ce_probe_works(&readings->cuda))
        t->machine.driver_cuda = readings->cuda.level;
    return NULL;
}

static ce_error *start(ce_ctx *ctx, const ce_env *env, const ce_machine *machine,
                       ce_test_report *report, ce_test_run *t)
{
    *report = (ce_test_report){0};
    *t = (ce_test_run){
        .ctx = ctx, .arena = ctx->arena, .env = env, .machine = *machine, .report = report};
    /* Test the environment's libraries, even where a framework brings its own. */
    ce_env with_libraries = *env;
    with_libraries.plan.own_libraries = false;
    t->changes = ce_env_changes(ctx, &with_libraries, false);
    CE_TRY(ce_toolkits_load(ctx, &t->toolkits));
    t->toolkit = ce_toolkit_find(t->toolkits, env->plan.toolkit);
    CE_TRY(probe_in_environment(t));
    const ce_probe *cuda = &t->machine.readings->cuda;
    for (size_t i = 0; ce_probe_works(cuda) && i < cuda->gpus.len; i++) {
        if (!cuda->gpus.at[i].cc)
            return ce_fail(CE_FAILED, "the driver gives no compute capability for GPU %zu", i);
        CE_PUSH(t->arena, report->gpus, cuda->gpus.at[i]);
    }
    return NULL;
}

static bool anything_ran(const ce_test_report *report)
{
    for (size_t i = 0; i < report->checks.len; i++)
        if (report->checks.at[i].gpu >= 0)
            return true;
    return false;
}

/* Every check would fail for these causes, and blame something else. */
static bool can_be_tested(const ce_test_run *t)
{
    ce_env_faults faults = ce_env_find_faults(t->ctx, t->env);
    bool can = true;
    for (size_t i = 0; i < faults.len; i++) {
        if (faults.at[i].kind != CE_FAULT_NOEXEC && faults.at[i].kind != CE_FAULT_SITE_GONE)
            continue;
        ce_add_fault_finding(t->arena, t->env, &faults.at[i], CE_SEVERITY_ERROR,
                             &t->report->findings);
        can = false;
    }
    return can;
}

ce_error *ce_self_test(ce_ctx *ctx, const ce_env *env, ce_test_report *out)
{
    ce_machine machine;
    ce_test_run t;
    CE_TRY(ce_env_check_usable(ctx, env));
    CE_TRY(ce_machine_detect(ctx, &machine));
    if (ce_platform_is_windows(env->plan.platform) != ce_os_is_windows())
        return ce_hint(ce_fail(CE_CONFLICT, "%s is for %s, and this is %s", env->name,
                               env->plan.platform, machine.platform),
                       "test it on a machine of that kind");
    CE_TRY(start(ctx, env, &machine, out, &t));
    ce_driver_findings(ctx->arena, &t.machine, &out->findings);
    if (!can_be_tested(&t))
        return NULL;
    CE_TRY(ce_try_nvcc(&t));
    CE_TRY(try_library(&t, &nvrtc, CE_CHECK_LIMIT_MS));
    CE_TRY(try_library(&t, &cublas, CE_CHECK_LIMIT_MS));
    CE_TRY(try_library(&t, &cudnn, CE_CHECK_LIMIT_MS));
    if (!anything_ran(out) && !ce_findings_have_error(out->findings))
        ce_findings_add(ctx->arena, &out->findings,
                        (ce_finding){.cause = CE_CAUSE_MISSING_TOOLKIT,
                                     .severity = CE_SEVERITY_WARNING,
                                     .summary = "nothing ran on the GPU: the environment has no "
                                                "nvcc, NVRTC, cuBLAS or cuDNN"});
    return NULL;
}

static ce_error *run_quickly(ce_ctx *ctx, const ce_env *env, const ce_machine *machine,
                             ce_test_report *report)
{
    ce_test_run t;
    CE_TRY(start(ctx, env, machine, report, &t));
    if (!report->gpus.len)
        return NULL;
    return find_library(&t, &nvrtc) ? try_library(&t, &nvrtc, QUICK_LIMIT_MS) : ce_try_nvcc(&t);
}

void ce_quick_test(ce_ctx *ctx, const ce_env *env, ce_machines machines)
{
    const ce_machine *machine = &machines.at[0];
    if (!machine->readings || !ce_probe_works(&machine->readings->cuda))
        return;
    ce_test_report report;
    ce_error *err = run_quickly(ctx, env, machine, &report);
    if (err)
        ce_warn(ctx, "the quick test did not finish: %s", err->message);
    if (!ce_ok(err))
        return;
    if (report.findings.len)
        ce_warn(ctx, "the quick test failed: %s. `cudaenv test %s` says more",
                report.findings.at[0].summary, env->name);
    else if (anything_ran(&report))
        ce_note(ctx, "A test kernel ran on %s.",
                report.gpus.len == 1 && report.gpus.at[0].name
                    ? report.gpus.at[0].name
                    : ce_format(ctx->arena, "all %zu GPUs", report.gpus.len));
}
