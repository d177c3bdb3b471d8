#include "doctor/checks/checks.h"

#include "base/path.h"
#include "doctor/driver_state.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "resolve/fit.h"
#include "shell/activation.h"
#include "shell/notices.h"
#include "doctor/choose_fix.h"

void ce_observe(ce_checkup *c, const char *topic, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    CE_PUSH(c->arena, c->observations,
            (ce_observation){.topic = topic, .text = ce_vformat(c->arena, format, args)});
    va_end(args);
}

const ce_env *ce_env_holding(const ce_checkup *c, const char *path)
{
    for (size_t i = 0; i < c->d->envs.len; i++)
        if (ce_path_below(path, c->d->envs.at[i].prefix))
            return &c->d->envs.at[i];
    return NULL;
}

const char *ce_owner_of(const ce_checkup *c, const char *path)
{
    const ce_env *env = ce_env_holding(c, path);
    if (env)
        return ce_format(c->arena, "environment %s", env->name);
    if (ce_glob("*-packages/*", path))
        return "a Python wheel";
    for (const char *inner = path, *outer; strchr(inner, '/'); inner = outer) {
        outer = ce_path_parent(c->arena, inner);
        if (strlen(outer) >= strlen(inner))
            break;
        if (ce_is_folder(ce_path(c->arena, outer, "conda-meta")))
            return "conda";
    }
    return "the system";
}

ce_fix ce_reactivation(const ce_checkup *c)
{
    return c->active ? ce_fix_activate(c->arena, c->active->name) : (ce_fix){.kind = CE_FIX_NONE};
}

static void check_machine(ce_checkup *c, const ce_machine *machine)
{
    ce_observe(c, "platform", "%s%s%s%s", machine->platform, machine->wsl ? " under WSL" : "",
               machine->glibc ? ", glibc " : "", machine->glibc ? machine->glibc : "");
    if (machine->driver_cuda)
        ce_observe(c, "driver",
                   "%s, for CUDA up to %s. That is the \"CUDA Version\" in nvidia-smi: the most "
                   "that the driver runs in full, not an installed toolkit",
                   machine->driver_version ? machine->driver_version : "present",
                   machine->driver_cuda);
    else if (machine->driver_version)
        ce_observe(c, "driver", "%s", machine->driver_version);
    else
        ce_observe(c, "driver", "%s", machine->driver == CE_DRIVER_NONE ? "none" : "unknown");
    for (size_t i = 0; i < machine->gpus.len; i++) {
        const ce_gpu *gpu = &machine->gpus.at[i];
        ce_observe(c, "GPU", "%s, compute capability %s%s", gpu->name ? gpu->name : "unnamed",
                   gpu->cc ? gpu->cc : "unknown", gpu->hidden ? " (hidden from CUDA)" : "");
    }
    ce_driver_findings(c->arena, machine, &c->d->findings);
    if (!machine->readings && machine->driver == CE_DRIVER_NONE)
        ce_findings_add(c->arena, &c->d->findings,
                        (ce_finding){.cause = CE_CAUSE_NO_DRIVER,
                                     .severity = CE_SEVERITY_ERROR,
                                     .summary =
                                         "the machine has no NVIDIA driver, so it can build CUDA "
                                         "programs and not run them",
                                     .advice = CE_STRS(c->arena, "install NVIDIA's driver")});
}

static void report_unfit(ce_checkup *c, const ce_env *env, const ce_fit *fit)
{
    ce_finding finding = {.cause = ce_cause_named(ce_code_name(fit->refusal)),
                          .severity = env == c->active || c->d->envs.len == 1 ? CE_SEVERITY_ERROR
                                                                              : CE_SEVERITY_WARNING,
                          .summary =
                              ce_format(c->arena, "environment %s does not run on this machine: %s",
                                        env->name, fit->limits.at[0]),
                          .evidence = ce_shown_path(c->arena, env->prefix)};
    ce_suggest_fix(c->d, &(ce_need){.parts = CE_STRS(c->arena, "cudart:lib")}, &finding);
    ce_findings_add(c->arena, &c->d->findings, finding);
}

static void check_environment(ce_checkup *c, const ce_env *env)
{
    ce_observe(c, "environment", "%s: CUDA %s%s%s", env->name, env->plan.toolkit,
               env->adopted ? ", adopted" : "", env == c->active ? ", active" : "");
    ce_error *err = ce_env_check_usable(c->d->ctx, env);
    if (err) {
        ce_finding finding = {.cause = CE_CAUSE_MISSING_TOOLKIT,
                              .severity =
                                  env == c->active ? CE_SEVERITY_ERROR : CE_SEVERITY_WARNING,
                              .summary = ce_strdup(c->arena, err->message)};
        if (err->hint)
            ce_advise(c->arena, &finding, "%s", err->hint);
        ce_findings_add(c->arena, &c->d->findings, finding);
        ce_error_free(err);
    }
    const ce_toolkit *toolkit = ce_toolkit_find(c->d->names.toolkits, env->plan.toolkit);
    if (!toolkit || !ce_streq(env->plan.platform, c->d->machines.at[0].platform))
        return;
    ce_fit fit = ce_toolkit_fit(c->arena, toolkit, c->d->machines);
    if (fit.level == CE_FIT_NO &&
        !(fit.refusal == CE_DRIVER_OLD && ce_plan_has(&env->plan, "compat:lib")))
        report_unfit(c, env, &fit);
    else if (fit.level == CE_FIT_LIMITED)
        ce_findings_add(
            c->arena, &c->d->findings,
            (ce_finding){
                .cause = fit.needs_ptx ? CE_CAUSE_GPU_TOO_NEW : CE_CAUSE_PTX_TOO_NEW,
                .severity = fit.needs_ptx ? CE_SEVERITY_WARNING : CE_SEVERITY_NOTE,
                .summary = ce_format(c->arena, "environment %s: %s", env->name, fit.limits.at[0])});
}

static void check_environments(ce_checkup *c)
{
    const char *active = ce_env_active_name(c->d->ctx);
    for (size_t i = 0; i < c->d->envs.len; i++)
        if (ce_streq(c->d->envs.at[i].name, active))
            c->active = &c->d->envs.at[i];
    if (active && !c->active)
        ce_findings_add(c->arena, &c->d->findings,
                        (ce_finding){.cause = CE_CAUSE_MISSING_TOOLKIT,
                                     .severity = CE_SEVERITY_ERROR,
                                     .summary = ce_format(
                                         c->arena, "the active environment %s was removed", active),
                                     .fix = ce_fix_deactivate(c->arena)});
    for (size_t i = 0; i < c->d->envs.len; i++)
        check_environment(c, &c->d->envs.at[i]);
    if (!c->d->envs.len)
        ce_observe(c, "environment", "none");
    const char *notices[] = {ce_policy_notice(c->arena, "powershell"),
                             c->active ? ce_system_path_notice(c->arena, c->active) : NULL};
    for (size_t i = 0; i < CE_COUNT(notices); i++)
        if (notices[i])
            ce_findings_add(c->arena, &c->d->findings,
                            (ce_finding){.cause = CE_CAUSE_UNKNOWN,
                                         .severity = CE_SEVERITY_NOTE,
                                         .summary = notices[i]});
}

ce_error *ce_doctor(ce_diagnosis *d, const char *python, ce_checkup *out)
{
    *out = (ce_checkup){.d = d, .arena = d->arena};
    CE_TRY(ce_loader_start(d, &out->loader));
    ce_observe(out, "cudaenv", "%s", CE_VERSION);
    for (size_t i = 0; i < d->machines.len; i++)
        check_machine(out, &d->machines.at[i]);
    check_environments(out);
    CE_TRY(ce_check_nvcc(out));
    ce_check_host_compiler(out);
    ce_check_search_path(out);
    return ce_check_python(out, python);
}
