/* Finds the cause and the fix of a check that failed. */
#include "base/version.h"
#include "doctor/choose_fix.h"
#include "doctor/explain/clues.h"
#include "doctor/selftest/exercise.h"
#include "doctor/selftest/test_run.h"
#include "features/compiler/host.h"
#include "features/python/installer.h"
#include "platform/os.h"
#include "resolve/fit.h"

/* Offers to install the environment's toolkit again, with the request's options and the need. */
static void install_again(const ce_test_run *t, ce_request request, const ce_need *need,
                          ce_finding *finding)
{
    request.version = ce_version_head(t->arena, t->env->plan.toolkit, 2);
    if (t->env->adopted || t->env->site || !ce_ok(ce_check_name(t->env->name)))
        request.name = ce_name_beside(t->arena, request.version);
    else if (!ce_streq(request.version, t->env->name))
        request.name = t->env->name;
    ce_diagnosis diagnosis;
    if (ce_ok(ce_diagnosis_start(t->ctx, &diagnosis)))
        ce_suggest_install(&diagnosis, &request, need, finding);
}

static ce_fix repair(const ce_test_run *t)
{
    return t->env->adopted ? (ce_fix){.kind = CE_FIX_NONE} : ce_fix_repair(t->arena, t->env->name);
}

static ce_fit fit_of(const ce_test_run *t, const ce_toolkit *toolkit, const ce_gpu *only)
{
    ce_machine machine = t->machine;
    ce_gpu gpu = only ? *only : (ce_gpu){0};
    machine.gpus = only ? (ce_gpus){.at = &gpu, .len = 1} : t->report->gpus;
    return ce_toolkit_fit(t->arena, toolkit, (ce_machines){.at = &machine, .len = 1});
}

/* Names the other toolkits that run here in full. */
static void offer_toolkits(const ce_test_run *t, const ce_failure *failure, ce_finding *finding)
{
    ce_need need = {.who = "this machine",
                    .parts = CE_STRS(t->arena, "cudart", failure->component),
                    .adds_parts = true};
    for (size_t i = 0; i < t->toolkits.len; i++)
        if (&t->toolkits.at[i] != t->toolkit &&
            fit_of(t, &t->toolkits.at[i], NULL).level == CE_FIT_FULL)
            CE_PUSH(t->arena, need.toolkits, t->toolkits.at[i].cuda);
    ce_diagnosis diagnosis;
    if (need.toolkits.len && ce_ok(ce_diagnosis_start(t->ctx, &diagnosis)))
        ce_suggest_fix(&diagnosis, &need, finding);
}

/* False when nvcc accepts the compiler that it finds. */
static bool blame_gcc(const ce_test_run *t, ce_finding *finding)
{
    ce_compiler compiler;
    bool found = ce_compiler_of_env(t->arena, t->env, &compiler);
    if (found && ce_compiler_judge(t->toolkit, &compiler) == CE_COMPILER_ACCEPTED)
        return false;
    finding->cause = CE_CAUSE_HOST_COMPILER;
    finding->summary = ce_format(t->arena, "nvcc of CUDA %s needs %s, and finds %s",
                                 t->toolkit->cuda, ce_compilers_wanted(t->arena, t->toolkit),
                                 found ? ce_compiler_title(t->arena, &compiler) : "none");
    ce_need need = {.parts = CE_STRS(t->arena, CE_COMPILER_COMPONENT)};
    install_again(t, (ce_request){0}, &need, finding);
    return true;
}

static bool blame_host_compiler(const ce_test_run *t, ce_clues clues, ce_finding *finding)
{
    if (!ce_os_is_windows())
        return t->toolkit && blame_gcc(t, finding);
    if (!ce_clues_have(clues, "compiler-absent"))
        return false;
    finding->cause = CE_CAUSE_HOST_COMPILER;
    ce_advise(t->arena, finding, "install Visual Studio's C++ build tools");
    return true;
}

static void blame_compiler(const ce_test_run *t, const ce_failure *failure, ce_clues clues,
                           ce_finding *finding)
{
    finding->summary = ce_format(t->arena, "%s cannot compile a small kernel", failure->title);
    const ce_clue *first_error = ce_clues_find(clues, "error-line");
    if (first_error)
        finding->evidence = first_error->line;
    else if (ce_is_empty(failure->text))
        finding->evidence = NULL;
    else
        finding->evidence = ce_last_line(t->arena, failure->text);
    if (!ce_streq(failure->component, "nvcc") || !blame_host_compiler(t, clues, finding))
        ce_advise(t->arena, finding, "`cudaenv verify %s` looks for damaged files", t->env->name);
}

/* The toolkit suits the GPU, but the environment's default targets were chosen for another. */
static void blame_targets(const ce_test_run *t, const ce_gpu *gpu, const ce_failure *failure,
                          ce_finding *finding)
{
    ce_strs wanted = {0};
    for (size_t i = 0; i < t->report->gpus.len; i++)
        ce_strs_add(t->arena, &wanted, t->report->gpus.at[i].cc);
    bool old = ce_gpu_judge_arch(t->arena, failure->built_for, gpu->cc) == CE_GPU_TOO_OLD;
    finding->cause = old ? CE_CAUSE_GPU_TOO_OLD : CE_CAUSE_GPU_TOO_NEW;
    finding->summary = ce_format(t->arena,
                                 "the environment builds for compute capability %s, and such code "
                                 "does not run on %s (%s)",
                                 ce_join_prose(t->arena, failure->built_for, "and"),
                                 gpu->name ? gpu->name : "this GPU", gpu->cc);
    install_again(t, (ce_request){.arch = wanted}, &(ce_need){0}, finding);
}

/* False when neither the error nor the rules say that toolkit, driver and GPU disagree. */
static bool blame_fit(const ce_test_run *t, const ce_gpu *gpu, const ce_failure *failure,
                      ce_clues clues, ce_finding *finding)
{
    int status = ce_streq(failure->step, CE_STEP_DRIVER) ? failure->status : 0;
    ce_fit fit = t->toolkit ? fit_of(t, t->toolkit, gpu) : (ce_fit){0};
    /* Old runtimes number this error differently, but word it the same. */
    bool no_image = status == CE_CUDA_NO_KERNEL_IMAGE || ce_clues_have(clues, "no-kernel-image");
    if (status == CE_CUDA_OUT_OF_MEMORY)
        return false;
    if (fit.level == CE_FIT_NO && fit.refusal == CE_GPU_OLD)
        finding->cause = CE_CAUSE_GPU_TOO_OLD;
    else if (status == CE_CUDA_PTX_TOO_NEW || (status == CE_CUDA_INVALID_PTX && fit.limits.len))
        finding->cause = CE_CAUSE_PTX_TOO_NEW;
    else if (status == CE_CUDA_INSUFFICIENT_DRIVER ||
             (fit.level == CE_FIT_NO && fit.refusal == CE_DRIVER_OLD))
        finding->cause = CE_CAUSE_DRIVER_TOO_OLD;
    else if (no_image && failure->built_for.len) {
        blame_targets(t, gpu, failure, finding);
        return true;
    } else if (fit.needs_ptx)
        finding->cause = CE_CAUSE_GPU_TOO_NEW;
    else
        return false;
    if (fit.limits.len)
        finding->summary = fit.limits.at[0];
    offer_toolkits(t, failure, finding);
    return true;
}

static const char *what_happened(ce_arena *arena, const ce_failure *failure)
{
    if (failure->timed_out)
        return "did not finish in time";
    if (failure->crashed)
        return "crashed";
    if (ce_streq(failure->step, CE_STEP_LOAD))
        return "cannot be loaded";
    if (ce_streq(failure->step, CE_STEP_COMPILE))
        return "cannot compile";
    if (ce_streq(failure->step, CE_STEP_COMPARE))
        return "computed a wrong result";
    return ce_format(arena, "failed with error %d", failure->status);
}

static void blame_the_rest(const ce_test_run *t, const ce_failure *failure, ce_finding *finding)
{
    bool driver = ce_streq(failure->step, CE_STEP_DRIVER);
    if (driver && failure->status == CE_CUDA_OUT_OF_MEMORY) {
        finding->cause = CE_CAUSE_NOT_CUDA;
        ce_advise(t->arena, finding, "the GPU's memory is full; nvidia-smi shows who holds it");
    } else if (ce_streq(failure->component, "cudnn") && ce_streq(failure->step, CE_STEP_COMPUTE)) {
        finding->cause = CE_CAUSE_CUDNN_MISMATCH;
        ce_advise(t->arena, finding,
                  "run it again with CUDNN_LOGLEVEL_DBG=1 and CUDNN_LOGDEST_DBG=cudnn.log for "
                  "cuDNN's reason");
    } else {
        ce_advise(t->arena, finding,
                  "`cudaenv doctor` checks the driver, and `cudaenv verify %s` the files",
                  t->env->name);
    }
}

static void blame_loading(const ce_test_run *t, ce_clues clues, ce_finding *finding)
{
    bool dependency = ce_clues_have(clues, "loader-lacks");
    finding->cause = dependency ? CE_CAUSE_MISSING_DEPENDENCY : CE_CAUSE_DAMAGED_FILE;
    finding->fix = repair(t);
    ce_advise(t->arena, finding, "`cudaenv why FILE` says why a file does not load");
}

ce_error *ce_test_run_fail(const ce_test_run *t, const char *name, int gpu,
                           const ce_failure *failure)
{
    ce_clues clues = {0};
    if (failure->text)
        CE_TRY(ce_clues_of_text(t->ctx, failure->text, &clues));
    const char *happened = what_happened(t->arena, failure);
    ce_test_run_note(t, name, gpu, CE_CHECK_FAILED, happened);
    ce_finding finding = {
        .summary = ce_format(t->arena, "%s %s%s", failure->title, happened,
                             gpu < 0 ? "" : ce_format(t->arena, " on GPU %d", gpu)),
        .evidence = failure->text,
    };
    if (ce_streq(failure->step, CE_STEP_LOAD) && !failure->timed_out)
        blame_loading(t, clues, &finding);
    else if (ce_streq(failure->step, CE_STEP_COMPILE) && !failure->timed_out && !failure->crashed)
        blame_compiler(t, failure, clues, &finding);
    else if (gpu < 0 || !blame_fit(t, &t->report->gpus.at[gpu], failure, clues, &finding))
        blame_the_rest(t, failure, &finding);
    ce_findings_add(t->arena, &t->report->findings, finding);
    return NULL;
}

void ce_test_run_absent(const ce_test_run *t, const char *name, const char *title, const char *part)
{
    if (!ce_plan_has(&t->env->plan, part)) {
        ce_test_run_note(t, name, -1, CE_CHECK_SKIPPED, "not installed");
        return;
    }
    ce_test_run_note(t, name, -1, CE_CHECK_FAILED, "is missing");
    ce_findings_add(
        t->arena, &t->report->findings,
        (ce_finding){.cause = CE_CAUSE_DAMAGED_FILE,
                     .summary = ce_format(t->arena, "%s is missing from %s", title, t->env->name),
                     .fix = repair(t)});
}
