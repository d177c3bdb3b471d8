#include "base/embedded.h"
#include "base/path.h"
#include "doctor/selftest/exercise.h"
#include "doctor/selftest/test_run.h"
#include "platform/os.h"
#include "shell/msvc.h"

#include <stdlib.h>

/* What builds in the environment default to, which may have been chosen for other GPUs. */
static ce_strs targets_of(const ce_test_run *t)
{
    ce_strs targets = {0};
    if (t->env->plan.arch.len)
        return t->env->plan.arch;
    for (size_t i = 0; i < t->report->gpus.len; i++)
        ce_strs_add(t->arena, &targets, ce_test_run_target(t, t->report->gpus.at[i].cc));
    return targets;
}

static ce_error *add_target_options(ce_ctx *ctx, ce_strs targets, ce_strs *argv)
{
    ce_arena *arena = ctx->arena;
    for (size_t i = 0; i < targets.len; i++) {
        ce_target_numbers numbers;
        CE_TRY(ce_target_numbers_of(ctx, targets.at[i], &numbers));
        const char *option = ce_format(arena, "-gencode=arch=compute_%s", numbers.ptx);
        CE_PUSH(arena, *argv, ce_format(arena, "%s,code=sm_%s", option, numbers.sass));
        if (numbers.keeps_ptx)
            CE_PUSH(arena, *argv, ce_format(arena, "%s,code=compute_%s", option, numbers.ptx));
    }
    return NULL;
}

static ce_error *launch(const ce_test_run *t, const char *program, int gpu, ce_failure failure)
{
    ce_spawn spawn = {.argv = CE_STRS(t->arena, program, ce_format(t->arena, "%d", gpu)),
                      .env = t->changes,
                      .timeout_ms = CE_CHECK_LIMIT_MS,
                      .discard_errors = true};
    ce_spawn_result result;
    CE_TRY(ce_os_run(t->arena, &spawn, &result));
    char *said = ce_trim(t->arena, result.output);
    if (result.status == 0 && ce_streq(said, "passed")) {
        ce_test_run_note(t, "kernel", gpu, CE_CHECK_PASSED, "ran the program that nvcc built");
        return NULL;
    }
    failure.step = ce_streq(said, "wrong") ? CE_STEP_COMPARE : CE_STEP_DRIVER;
    failure.timed_out = result.timed_out;
    if (ce_starts_with(said, "error ")) {
        failure.status = (int)strtol(said + strlen("error "), &said, 10);
        failure.text = ce_trim(t->arena, said);
    } else {
        failure.crashed = !result.timed_out && !ce_streq(said, "wrong");
    }
    return ce_test_run_fail(t, "kernel", gpu, &failure);
}

static ce_error *build_and_run(const ce_test_run *t, const char *nvcc, const char *folder)
{
    ce_arena *arena = t->arena;
    const char *source =
        ce_format(arena, "%s%s", ce_embedded("doctor/selftest/templates/kernel.cu"),
                  ce_embedded("doctor/selftest/templates/main.cu"));
    CE_TRY(ce_write_file(ce_path(arena, folder, "test.cu"), source, strlen(source)));
    ce_strs targets = targets_of(t);
    ce_spawn spawn = {.argv = CE_STRS(arena, nvcc, "test.cu", "-o", "test.exe"),
                      .env = ce_msvc_changes(t->ctx, t->env, t->changes),
                      .folder = folder,
                      .timeout_ms = CE_CHECK_LIMIT_MS};
    CE_TRY(add_target_options(t->ctx, targets, &spawn.argv));
    ce_spawn_result result;
    ce_error *err = ce_os_run(arena, &spawn, &result);
    if (err && err->code == CE_INTERRUPTED)
        return err;
    ce_failure failure = {.title = "nvcc",
                          .component = "nvcc",
                          .step = err ? CE_STEP_LOAD : CE_STEP_COMPILE,
                          .text = err ? ce_strdup(arena, err->message) : result.output,
                          .timed_out = result.timed_out,
                          .built_for = targets};
    const char *program = ce_path(arena, folder, "test.exe");
    if (!ce_ok(err) || result.status != 0 || !ce_is_file(program)) {
        ce_detail(t->ctx, "%s", failure.text);
        CE_TRY(ce_test_run_fail(t, "nvcc", -1, &failure));
        ce_test_run_note(t, "kernel", -1, CE_CHECK_SKIPPED, "nvcc built no program");
        return NULL;
    }
    ce_test_run_note(t, "nvcc", -1, CE_CHECK_PASSED,
                     targets.len ? ce_format(arena, "built a program for %s",
                                             ce_join_prose(arena, targets, "and"))
                                 : "built a program");
    if (!t->report->gpus.len)
        ce_test_run_note(t, "kernel", -1, CE_CHECK_SKIPPED, "no GPU can be used");
    failure.title = "nvcc's program";
    failure.text = NULL;
    for (size_t i = 0; i < t->report->gpus.len; i++)
        CE_TRY(launch(t, program, (int)i, failure));
    return NULL;
}

ce_error *ce_try_nvcc(const ce_test_run *t)
{
    const char *nvcc =
        ce_path(t->arena, t->env->prefix, ce_os_is_windows() ? "bin/nvcc.exe" : "bin/nvcc");
    if (!ce_is_file(nvcc)) {
        ce_test_run_absent(t, "nvcc", "nvcc", "nvcc:bin");
        return NULL;
    }
    /* Build in the home, since clusters often forbid running programs in the temporary folder. */
    char *folder = NULL;
    CE_TRY(ce_home_prepare(t->ctx));
    CE_TRY(ce_make_temp_folder(t->arena, ce_home_path(t->ctx, "downloads"), "test", &folder));
    ce_error *err = build_and_run(t, nvcc, folder);
    ce_error_free(ce_remove_tree(folder));
    return err;
}
