#include "cli/output.h"
#include "doctor/selftest/exercise.h"
#include "machine/ask.h"

static void write_line(void *cli, const char *line)
{
    ce_say_raw(cli, line);
}

static ce_error *run(ce_cli *cli)
{
    ce_reporter reporter = {.arena = cli->arena, .write = write_line, .state = cli};
    const char *job = cli->args.at[0];
    if (ce_streq(job, "cuda"))
        ce_ask_cuda(&reporter);
    else if (ce_streq(job, "nvml"))
        ce_ask_nvml(&reporter);
    else if (!ce_exercise(&reporter, cli->args))
        return ce_fail(CE_USAGE, "there is no probe named %s", job);
    ce_report_end(&reporter);
    return NULL;
}

const ce_command ce_cmd_probe = {
    .name = "probe",
    .group = CE_GROUP_HIDDEN,
    .arguments = "JOB [ARGUMENT...]",
    .summary = "Call the GPU driver on behalf of another cudaenv",
    .min_args = 1,
    .max_args = CE_ANY_NUMBER,
    .ignores_bad_settings = true,
    .run = run,
};
