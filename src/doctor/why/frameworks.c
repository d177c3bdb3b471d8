/* Checks an installed framework against the GPUs, the driver and the libraries that it opens by
 * name. */
#include "doctor/why/steps.h"

#include "doctor/choose_fix.h"
#include "resolve/fit.h"
#include "resolve/parts.h"

static void check_gpu(ce_diagnosis *d, const ce_found_framework *found, const ce_gpu *gpu)
{
    const ce_build *build = &found->build;
    ce_gpu_outcome outcome = ce_gpu_judge_range(build->cc_first, build->cc_last, gpu->cc);
    if (ce_gpu_runs(outcome))
        return;
    bool old = outcome == CE_GPU_TOO_OLD;
    ce_finding finding = {.cause = old ? CE_CAUSE_GPU_TOO_OLD : CE_CAUSE_GPU_TOO_NEW};
    finding.summary =
        ce_format(d->arena, "%s %s has no code for compute capability %s: it %s at %s",
                  found->framework->title, found->version, gpu->cc, old ? "starts" : "ends",
                  old ? build->cc_first : build->cc_last);
    ce_advise(d->arena, &finding,
              "`cudaenv install --for %s --dry-run` says which release has, if any does",
              found->framework->name);
    ce_findings_add(d->arena, &d->findings, finding);
}

static void check_driver(ce_diagnosis *d, const ce_found_framework *found)
{
    const char *built = found->build.built;
    const ce_toolkit *toolkit = built ? ce_toolkit_find(d->names.toolkits, built) : NULL;
    ce_fit fit = toolkit ? ce_toolkit_fit(d->arena, toolkit, d->machines) : (ce_fit){0};
    if (fit.level != CE_FIT_NO || fit.refusal != CE_DRIVER_OLD)
        return;
    ce_finding finding = {.cause = CE_CAUSE_DRIVER_TOO_OLD};
    finding.summary = ce_format(d->arena, "%s %s brings its own CUDA, and %s",
                                found->framework->title, found->version, fit.limits.at[0]);
    ce_advise(d->arena, &finding, "update the driver, or install its build for an older CUDA");
    ce_findings_add(d->arena, &d->findings, finding);
}

/* Of the libraries whose names the manifest can spell, those that the loader would not find. */
static ce_strs missing_for(ce_loader *loader, const ce_need *need, const char *cuda, bool windows)
{
    ce_arena *arena = loader->arena;
    const ce_library_names *names = &loader->d->names;
    ce_strs files = {0}, missing = {0};
    for (size_t i = 0; i < need->parts.len; i++) {
        const char *part = need->parts.at[i], *component = ce_part_component(arena, part);
        if (ce_ends_with(part, ":lib") && ce_strs_has(loader->required_components, component))
            CE_PUSH(arena, files, ce_library_file(arena, names, component, cuda, windows));
    }
    for (size_t i = 0; i < need->libraries.len; i++)
        if (ce_streq(need->libraries.at[i].name, "cudnn") && need->libraries.at[i].series)
            CE_PUSH(arena, files,
                    ce_library_file(arena, names, "cudnn", need->libraries.at[i].series, windows));
    for (size_t i = 0; i < files.len; i++) {
        ce_module file =
            files.at[i] ? ce_loader_find(loader, files.at[i], windows) : (ce_module){0};
        if (files.at[i] && !ce_module_is_usable(&file))
            CE_PUSH(arena, missing, files.at[i]);
    }
    return missing;
}

static void check_libraries(ce_loader *loader, const ce_found_framework *found, bool windows)
{
    ce_diagnosis *d = loader->d;
    const ce_need *need = &found->need;
    ce_strs missing = {0};
    for (size_t i = 0; i < need->toolkits.len; i++) {
        ce_strs these = missing_for(loader, need, need->toolkits.at[i], windows);
        if (!these.len)
            return;
        if (!i || these.len < missing.len)
            missing = these;
    }
    if (!missing.len)
        return;
    ce_finding finding = {.cause = CE_CAUSE_MISSING_LIBRARY, .evidence = missing.at[0]};
    finding.summary =
        ce_format(d->arena, "%s %s opens %s, which the loader does not find",
                  found->framework->title, found->version, ce_join_prose(d->arena, missing, "and"));
    ce_suggest_fix(d, need, &finding);
    ce_findings_add(d->arena, &d->findings, finding);
}

void ce_check_framework(ce_loader *loader, const ce_found_framework *found, bool windows)
{
    ce_diagnosis *d = loader->d;
    if (found->cpu_only) {
        ce_finding finding = {.cause = CE_CAUSE_NOT_CUDA, .severity = CE_SEVERITY_WARNING};
        finding.summary = ce_format(d->arena,
                                    "this %s %s was built without CUDA, so no toolkit "
                                    "would be used",
                                    found->framework->title, found->version);
        ce_findings_add(d->arena, &d->findings, finding);
        return;
    }
    if (found->assumed || found->framework->incidental)
        return;
    for (size_t m = 0; m < d->machines.len; m++)
        for (size_t g = 0; g < d->machines.at[m].gpus.len; g++)
            if (d->machines.at[m].gpus.at[g].cc)
                check_gpu(d, found, &d->machines.at[m].gpus.at[g]);
    if (found->need.own_libraries)
        check_driver(d, found);
    else
        check_libraries(loader, found, windows);
}
