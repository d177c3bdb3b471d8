/* GPU targets, PTX, the driver's level and the host compiler. */
#include "doctor/explain/verdict.h"

#include "base/version.h"
#include "resolve/fit.h"
#include "resolve/msvc_choice.h"

static const ce_toolkits *toolkits_of(const ce_inquiry *q)
{
    return &q->d->names.toolkits;
}

static const ce_toolkit *find_toolkit(const ce_inquiry *q, const char *cuda)
{
    const ce_toolkit *toolkit = cuda ? ce_toolkit_find(*toolkits_of(q), cuda) : NULL;
    return toolkit && toolkit->targets.len ? toolkit : NULL;
}

static const char *highest(ce_strs targets)
{
    return targets.at[targets.len - 1];
}

static ce_strs toolkits_with_target(const ce_inquiry *q, const char *target)
{
    ce_strs found = {0};
    for (size_t i = 0; i < toolkits_of(q)->len; i++)
        if (ce_strs_has(toolkits_of(q)->at[i].targets, target))
            CE_PUSH(q->arena, found, toolkits_of(q)->at[i].cuda);
    return found;
}

/* Whether the machine's driver can run a toolkit that has dropped this capability. */
static bool could_be_dropped(const ce_inquiry *q, const char *cc)
{
    ce_strs with = toolkits_with_target(q, cc);
    const ce_toolkit *newest = &toolkits_of(q)->at[0];
    if (!with.len)
        return ce_gpu_judge_toolkit(newest, cc).outcome == CE_GPU_TOO_OLD;
    if (ce_streq(with.at[0], newest->cuda))
        return false;
    return !q->level || ce_version_compare(q->level, with.at[0]) > 0;
}

static bool target_was_dropped(const ce_inquiry *q, const char *target, ce_strs with)
{
    const ce_toolkit *used = find_toolkit(q, q->toolkit);
    /* The first toolkit with a target may have gained it only in an update. */
    if (used && with.len &&
        (!ce_strs_has(with, used->cuda) || ce_streq(used->cuda, with.at[with.len - 1])))
        return ce_version_compare(used->cuda, with.at[0]) > 0;
    /* A log that shows very old tools is unlikely to come from the newest major version. */
    if (with.len && ce_clues_have(q->clues, "old-tools") && !q->level &&
        ce_version_part(with.at[0], 0) + 1 >= ce_version_part(toolkits_of(q)->at[0].cuda, 0))
        return false;
    if (could_be_dropped(q, target))
        return true;
    /* nvcc needs no driver, so a far older target was dropped whatever the driver's level is. */
    const ce_toolkit *level = find_toolkit(q, q->level);
    return level && with.len && !ce_streq(with.at[0], toolkits_of(q)->at[0].cuda) &&
           ce_version_part(level->cuda, 0) >= ce_version_part(with.at[0], 0) - 1 &&
           ce_version_part(highest(level->targets), 0) > ce_version_part(target, 0) + 1;
}

void ce_weigh_target(ce_inquiry *q, const ce_clue *clue)
{
    const char *named = ce_clue_get(clue, "target");
    const char *target = named ? ce_log_capability(q->arena, named) : q->cc;
    ce_verdict *v = ce_verdict_add(q, clue);
    /* The rule's advice is to drop the target, which is wrong when the GPU needs it. */
    if (!target || (q->cc && ce_sass_serves(target, q->cc)))
        v->finding.advice = (ce_strs){0};
    if (!target) {
        v->weight /= 2;
        v->finding.cause = CE_CAUSE_GPU_TOO_NEW;
        v->finding.summary = "the CUDA compiler in use does not know the GPU";
        ce_advise(q->arena, &v->finding, "`cudaenv install` on that machine picks one that does");
        return;
    }
    ce_strs with = toolkits_with_target(q, target);
    bool dropped = target_was_dropped(q, target, with);
    v->finding.cause = dropped ? CE_CAUSE_GPU_TOO_OLD : CE_CAUSE_GPU_TOO_NEW;
    v->finding.summary = ce_format(
        q->arena, "the toolkit in use%s %s compute capability %s%s",
        q->toolkit || !could_be_dropped(q, target) ? "" : " most likely",
        dropped ? "no longer builds for" : "is too old to build for", target,
        with.len ? ce_format(q->arena, "; CUDA %s can", ce_toolkits_text(q->arena, with)) : "");
    for (size_t i = 0; i < with.len; i++) {
        const ce_toolkit *toolkit = find_toolkit(q, with.at[i]);
        if (!q->cc || !dropped || (toolkit && ce_native_target(toolkit, q->cc)))
            CE_PUSH(q->arena, v->need.toolkits, with.at[i]);
    }
    if (!dropped && !q->level)
        ce_verdict_prefer_nearest(v);
    v->need.parts = CE_STRS(q->arena, "nvcc:bin");
    v->fixable = v->need.toolkits.len && !ce_clues_have(q->clues, "own-compiler");
    if (!v->fixable && v->need.toolkits.len)
        ce_advise(q->arena, &v->finding,
                  "the program brings its own compiler, so use another release or build of it");
}

/* The capabilities in a list such as "sm_50 sm_60" or "(7.0) - (12.0)". */
static ce_strs logged_targets(const ce_inquiry *q)
{
    ce_strs words = ce_split(q->arena, ce_clues_get(q->clues, "targets"), " ,()-_"), found = {0};
    for (size_t i = 0; i < words.len; i++)
        if (ce_is_digit(words.at[i][0]))
            CE_PUSH(q->arena, found, ce_log_capability(q->arena, words.at[i]));
    return found;
}

static const char *lowest_accepted(const ce_inquiry *q)
{
    const char *text = ce_clues_get(q->clues, "lowest");
    return text && !text[1] ? text : ce_log_capability(q->arena, text);
}

/* For a log that does not say which targets the program has. */
static bool gpu_seems_too_old(const ce_inquiry *q)
{
    const ce_toolkit *used = find_toolkit(q, q->built ? q->built : q->toolkit);
    if (used && ce_version_compare(q->cc, highest(used->targets)) > 0)
        return false;
    /* A GPU of the newest generation that its driver knows is more likely too new. */
    const ce_toolkit *level = find_toolkit(q, q->level);
    if (level && ce_version_part(q->cc, 0) >= ce_version_part(highest(level->targets), 0))
        return false;
    const char *oldest_today = toolkits_of(q)->at[0].targets.at[0];
    if (ce_clues_have(q->clues, "old-tools"))
        return ce_version_part(q->cc, 0) < ce_version_part(oldest_today, 0);
    return ce_version_compare(q->cc, oldest_today) <= 0;
}

static bool gpu_is_too_old(const ce_inquiry *q)
{
    if (ce_gpu_judge_range(lowest_accepted(q), NULL, q->cc) == CE_GPU_TOO_OLD)
        return true;
    ce_strs targets = logged_targets(q);
    if (targets.len)
        return ce_gpu_judge_arch(q->arena, targets, q->cc) == CE_GPU_TOO_OLD;
    return gpu_seems_too_old(q);
}

void ce_weigh_code(ce_inquiry *q, const ce_clue *clue)
{
    const char *lowest = ce_clue_get(clue, "lowest") ? lowest_accepted(q) : NULL;
    if (lowest && q->cc && ce_gpu_runs(ce_gpu_judge_range(lowest, NULL, q->cc)))
        return;
    ce_verdict *v = ce_verdict_add(q, clue);
    if (lowest) {
        v->finding.cause = CE_CAUSE_GPU_TOO_OLD;
        v->finding.summary = ce_format(
            q->arena, "the program needs a GPU of compute capability %s or later", lowest);
        ce_advise(q->arena, &v->finding,
                  "use an older release of it, or turn that feature off; no toolkit changes what a "
                  "GPU can do");
        return;
    }
    if (!q->cc) {
        v->finding.summary = "the program holds no code for the GPU, which is either older or "
                             "newer than those it was built for; the log does not name the GPU";
        ce_advise(q->arena, &v->finding,
                  "run `cudaenv explain` or `cudaenv why FILE` on that "
                  "machine, or pass its description with --machine");
        return;
    }
    bool old = gpu_is_too_old(q);
    ce_strs with = toolkits_with_target(q, q->cc);
    v->finding.cause = old ? CE_CAUSE_GPU_TOO_OLD : CE_CAUSE_GPU_TOO_NEW;
    v->finding.summary = ce_format(q->arena,
                                   "the program holds no code for compute capability %s: the GPU "
                                   "is %s than those it was built for",
                                   q->cc, old ? "older" : "newer");
    ce_advise(
        q->arena, &v->finding,
        "get or make a build of the program for this GPU%s; installing a toolkit adds no "
        "code to a program that is already built",
        with.len ? ce_format(q->arena, " (CUDA %s can build one)", ce_toolkits_text(q->arena, with))
                 : "");
    v->need = (ce_need){.toolkits = with, .parts = CE_STRS(q->arena, "nvcc:bin")};
    v->fixable = with.len && ce_clues_have(q->clues, "own-build");
}

static bool blame_machine(ce_inquiry *q, ce_verdict *v)
{
    if (q->no_driver) {
        v->finding = (ce_finding){.cause = CE_CAUSE_NO_DRIVER,
                                  .evidence = v->finding.evidence,
                                  .summary = "the machine has no NVIDIA driver"};
        ce_advise(q->arena, &v->finding,
                  "install the NVIDIA driver; start a container with `--gpus all`");
        return true;
    }
    if (!q->built || !q->level || ce_version_part(q->built, 0) <= ce_version_part(q->level, 0))
        return false;
    v->finding = (ce_finding){.cause = CE_CAUSE_DRIVER_TOO_OLD, .evidence = v->finding.evidence};
    v->finding.summary =
        ce_format(q->arena, "the program's CUDA %s is newer than the driver supports (CUDA %s)",
                  q->built, q->level);
    ce_advise(q->arena, &v->finding,
              "update the driver, or use a build of the program for CUDA %s or older", q->level);
    return true;
}

void ce_weigh_failure(ce_inquiry *q, const ce_clue *clue)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    if (blame_machine(q, v))
        return;
    ce_verdict_match_program(q, v);
    const ce_toolkit *used = v->need.toolkits.len ? find_toolkit(q, v->need.toolkits.at[0]) : NULL;
    if (!used || !q->cc || ce_gpu_runs(ce_gpu_judge_range(NULL, highest(used->targets), q->cc)))
        return;
    v->finding = (ce_finding){.cause = CE_CAUSE_GPU_TOO_NEW, .evidence = clue->line};
    v->finding.summary = ce_format(q->arena,
                                   "the libraries of CUDA %s fail on a GPU of compute capability "
                                   "%s, which is newer than they are",
                                   used->cuda, q->cc);
    ce_advise(q->arena, &v->finding,
              "use a release of the program that was built with a later CUDA");
}

static const char *first_with_ptx(const ce_inquiry *q, const char *isa)
{
    const char *found = NULL;
    for (size_t i = 0; isa && i < toolkits_of(q)->len; i++)
        if (toolkits_of(q)->at[i].ptx && ce_version_compare(toolkits_of(q)->at[i].ptx, isa) >= 0)
            found = toolkits_of(q)->at[i].cuda;
    return found;
}

/* The toolkits up to a level, of one major version where that leaves any. */
static ce_strs toolkits_up_to(const ce_inquiry *q, const char *level, const char *major_of)
{
    ce_strs all = {0}, same_major = {0};
    for (size_t i = 0; i < toolkits_of(q)->len; i++) {
        const char *cuda = toolkits_of(q)->at[i].cuda;
        if (ce_version_compare(cuda, level) > 0)
            continue;
        if (ce_version_part(cuda, 0) == ce_version_part(level, 0))
            CE_PUSH(q->arena, all, cuda);
        if (major_of && ce_version_part(cuda, 0) == ce_version_part(major_of, 0))
            CE_PUSH(q->arena, same_major, cuda);
    }
    return same_major.len ? same_major : all;
}

void ce_weigh_ptx(ce_inquiry *q, const ce_clue *clue)
{
    const char *want = ce_clue_get(clue, "want"), *have = ce_clue_get(clue, "have");
    const char *writer = first_with_ptx(q, want), *reader = first_with_ptx(q, have);
    ce_verdict *v = ce_verdict_add(q, clue);
    v->need.parts = CE_STRS(q->arena, "nvcc:jit");
    if (writer && ce_clues_have(q->clues, "ptxas-ran")) {
        v->finding.summary = ce_format(
            q->arena, "PTX %s, from CUDA %s, was given to an older ptxas that reads only PTX %s",
            want, writer, have);
        v->need.toolkits = ce_toolkits_within(q->d, writer, NULL);
        v->fixable = true;
        return;
    }
    if (want)
        v->finding.summary =
            ce_format(q->arena, "the code is PTX %s%s, and the driver reads only up to PTX %s",
                      want, writer ? ce_format(q->arena, " (CUDA %s)", writer) : "", have);
    else if (clue->rule->weight < CE_SYMPTOM_BELOW)
        v->finding.summary =
            "the driver could not compile the program's PTX, most often because it is too new";
    else
        v->finding.summary = "the program's PTX comes from a toolkit that is newer than the driver";
    ce_advise(q->arena, &v->finding,
              "update the driver, or get or make a build with machine code for this GPU or from a "
              "toolkit no newer than the driver");
    const char *level = reader ? reader : q->level;
    v->fixable = level && (want || ce_clues_have(q->clues, "compiles-at-run-time") ||
                           !ce_clues_have(q->clues, "prebuilt"));
    if (!want && !ce_clues_have(q->clues, "compiles-at-run-time"))
        v->need.parts = CE_STRS(q->arena, "nvcc:bin");
    if (v->fixable)
        v->need.toolkits = toolkits_up_to(q, level, writer);
    v->need.needs_ptx = true;
}

void ce_weigh_runtime(ce_inquiry *q, const ce_clue *clue)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    if (q->no_driver) {
        v->finding.cause = CE_CAUSE_NO_DRIVER;
        v->finding.summary = "the machine has no NVIDIA driver, which CUDA reports as an old one";
        ce_advise(q->arena, &v->finding,
                  "install the NVIDIA driver; start a container with `--gpus all`");
        return;
    }
    const char *runtime = q->built ? q->built : q->toolkit;
    v->finding.summary =
        ce_format(q->arena, "the program's CUDA%s is newer than the driver supports%s",
                  runtime ? ce_format(q->arena, " %s", runtime) : "",
                  q->level ? ce_format(q->arena, " (CUDA %s)", q->level) : "");
    ce_advise(q->arena, &v->finding, "update the driver, or use a build of the program for %s",
              q->level ? ce_format(q->arena, "CUDA %s or older", q->level) : "an older CUDA");
    if (!q->level)
        ce_advise(q->arena, &v->finding,
                  "CUDA says the same when there is no driver at all; `cudaenv detect` tells");
    v->fixable = q->level && ce_clues_have(q->clues, "own-build");
    if (v->fixable)
        v->need = (ce_need){.toolkits = toolkits_up_to(q, q->level, NULL),
                            .parts = CE_STRS(q->arena, "nvcc:bin")};
}

void ce_weigh_compiler(ce_inquiry *q, const ce_clue *clue)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    const ce_toolkit *used = find_toolkit(q, q->toolkit);
    const char *least = ce_clue_get(clue, "least");
    if (least) {
        v->finding.summary =
            ce_format(q->arena, "the host compiler's library needs CUDA %s or later", least);
        v->need = (ce_need){.toolkits = ce_toolkits_within(q->d, least, NULL),
                            .parts = CE_STRS(q->arena, "nvcc:bin")};
        v->fixable = v->need.toolkits.len;
        if (!q->level)
            ce_verdict_prefer_nearest(v);
        return;
    }
    if (ce_platform_is_windows(q->d->machines.at[0].platform)) {
        ce_advise(q->arena, &v->finding, "%s; `cudaenv run` and `cudaenv shell` then pick it",
                  used ? ce_msvc_advice(q->d->ctx, used)
                       : "add a toolset that this nvcc accepts in the Visual Studio Installer");
        return;
    }
    if (used && used->gcc_max) {
        ce_advise(q->arena, &v->finding, "CUDA %s accepts gcc up to %s", used->cuda, used->gcc_max);
        v->need.toolkits = CE_STRS(q->arena, used->cuda);
    }
    ce_advise(q->arena, &v->finding,
              "point nvcc at a compiler that it accepts (-ccbin), or use a newer toolkit");
    v->need.parts = CE_STRS(q->arena, "gcc");
    v->fixable = true;
}
