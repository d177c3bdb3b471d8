#include "cli/findings.h"
#include "doctor/selftest/selftest.h"
#include "platform/os.h"
#include "prefix/environments.h"

static const char *const result_names[] = {
    [CE_CHECK_PASSED] = "passed", [CE_CHECK_FAILED] = "failed", [CE_CHECK_SKIPPED] = "skipped"};

static json_t *to_json(ce_arena *arena, const ce_env *env, const ce_test_report *report)
{
    json_t *json = ce_json_own(arena, json_object());
    ce_json_set(json, "name", env->name);
    json_t *checks = ce_json_set_array(json, "checks");
    for (size_t i = 0; i < report->checks.len; i++) {
        const ce_check *check = &report->checks.at[i];
        json_t *row = ce_json_add_object(checks);
        ce_json_set(row, "check", check->name);
        json_object_set_new(row, "gpu", check->gpu < 0 ? json_null() : json_integer(check->gpu));
        ce_json_set(row, "result", result_names[check->result]);
        ce_json_set(row, "detail", check->detail);
    }
    return json;
}

static void show_checks(ce_cli *cli, const ce_test_report *report)
{
    ce_table table = {0};
    for (size_t i = 0; i < report->checks.len; i++) {
        const ce_check *check = &report->checks.at[i];
        const char *detail = check->detail;
        if (check->gpu >= 0) {
            const char *name = report->gpus.at[check->gpu].name;
            detail = ce_format(cli->arena, "%s on GPU %d (%s)", detail, check->gpu,
                               name ? name : "unnamed");
        }
        CE_PUSH(cli->arena, table,
                CE_STRS(cli->arena, result_names[check->result], check->name, detail));
    }
    ce_say_table(cli, "", table);
    ce_say_raw(cli, report->findings.len ? "\n" : "");
}

static ce_error *run(ce_cli *cli)
{
    ce_env env;
    ce_test_report report;
    ce_os_catch_interrupts();
    CE_TRY(ce_env_select(cli->ctx, ce_arg(cli, 0), &env));
    ce_note(cli->ctx, "Testing %s (CUDA %s)", env.name, env.plan.toolkit);
    CE_TRY(ce_self_test(cli->ctx, &env, &report));
    if (!cli->json)
        show_checks(cli, &report);
    ce_show_findings(cli, report.findings, to_json(cli->arena, &env, &report), NULL);
    return NULL;
}

const ce_command ce_cmd_test = {
    .name = "test",
    .group = CE_GROUP_DIAGNOSE,
    .arguments = "[NAME]",
    .summary = "Prove an environment on the GPU",
    .description =
        "It builds a kernel with nvcc and another with NVRTC, multiplies matrices with "
        "cuBLAS and runs a convolution with cuDNN, on each GPU, and checks every result. "
        "What the environment does not hold is reported as skipped.\n"
        "It always tests the machine that it runs on, and fails when that has no "
        "usable GPU.",
    .examples = "cudaenv test\ncudaenv test 11.8",
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
