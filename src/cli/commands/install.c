#include "cli/plan_output.h"
#include "cli/probably_meant.h"
#include "cli/request_options.h"
#include "doctor/install_advice.h"
#include "doctor/tested_install.h"
#include "features/python/wants.h"
#include "ops/project_request.h"
#include "ops/python.h"
#include "platform/os.h"
#include "resolve/machines.h"

static const ce_option options[] = {
    {.name = "link", .help = "Tie the virtual environment of --for or --python to the result"},
    {.name = "dry-run", .help = "Show the plan and its reasons, and change nothing"},
    {0},
};

static ce_error *dry_run(ce_cli *cli, const ce_request *request, ce_machines machines)
{
    ce_plan plan;
    ce_cost cost;
    json_t *json = NULL;
    CE_TRY(ce_plan_install(cli->ctx, request, machines, &plan));
    CE_TRY(ce_plan_cost(cli->ctx, &plan, &cost));
    bool changes = request->force || !ce_plan_is_applied(cli->ctx, &plan);
    CE_TRY(ce_check_programs_can_run(cli->ctx, &plan));
    CE_TRY(changes ? ce_warn_of_replaced_files(cli->ctx, &plan) : NULL);
    if (!cli->json) {
        ce_say_plan(cli, &plan, &cost);
        return NULL;
    }
    CE_TRY(ce_plan_report(cli, &plan, &cost, &json));
    ce_json_set_bool(json, "changed", changes);
    ce_say_json(cli, json);
    return NULL;
}

static ce_error *report(ce_cli *cli, const ce_applied *applied, const char *linked)
{
    const ce_plan *plan = &applied->env.plan;
    if (cli->json) {
        json_t *json = NULL;
        CE_TRY(ce_plan_report(cli, plan, NULL, &json));
        ce_json_set_int(json, "download_bytes", applied->downloaded);
        ce_json_set_bool(json, "changed", applied->changed);
        ce_json_set_opt(json, "linked", linked);
        ce_say_json(cli, json);
        return NULL;
    }
    ce_say(cli, "%s CUDA %s%s%s in %s",
           applied->changed ? "Installed" : "Already installed:", plan->toolkit,
           plan->libraries.len ? " with " : "", ce_plan_libraries_text(cli->arena, plan),
           ce_os_native_path(cli->arena, applied->env.prefix));
    if (linked)
        ce_say(cli, "Linked %s: its interpreter needs no activation.", linked);
    if (!cli->quiet)
        ce_say(cli, "Use it with `cudaenv activate %s`, or `cudaenv run %s -- COMMAND`.",
               plan->name, plan->name);
    if (plan->next_steps.len)
        ce_say(cli, "What remains:\n  %s", ce_join(cli->arena, plan->next_steps, "\n  "));
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    const ce_request typed = ce_request_from_cli(cli);
    ce_request request = typed;
    CE_TRY(ce_check_version_argument(cli, &typed));
    CE_TRY(ce_request_for_install(cli->ctx, &request));
    ce_machines machines;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    ce_point_to_add(cli, &typed, &request, machines);
    ce_python python = {0};
    bool link = ce_flag(cli, "link");
    if (link)
        CE_TRY(ce_python_linkable(cli->ctx, ce_request_python(cli->arena, &request), &python));
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    ce_advise_install(cli->ctx, &request, machines);
    if (cli->ctx->dry_run)
        return dry_run(cli, &request, machines);
    ce_applied applied;
    CE_TRY(ce_install_and_test(cli->ctx, &request, machines, link ? &python : NULL, &applied));
    return report(cli, &applied, link ? ce_os_native_path(cli->arena, python.root) : NULL);
}

const ce_command ce_cmd_install = {
    .name = "install",
    .group = CE_GROUP_INSTALL,
    .arguments = "[VERSION]",
    .summary = "Make or change an environment",
    .description =
        "With no version, takes the one in .cuda-version, else the newest toolkit that the driver "
        "runs in full and that targets "
        "every GPU. A version may be typed 12, 12.6, 12.6.3, cu126 or latest.\n"
        "The profile minimal is nvcc, cudart, NVRTC and headers; runtime is the shared libraries "
        "and cuDNN; default is both, with CUPTI and the binary utilities; full adds static "
        "libraries, debuggers and profilers.\n"
        "Installing again changes the environment in one step and keeps what it had. To "
        "change the environment in use, see `add`, `drop` and `upgrade`.",
    .examples = "cudaenv install 11.0\n"
                "cudaenv install 12.6 --profile minimal --with cublas\n"
                "cudaenv install --for tensorflow==2.4.1\n"
                "cudaenv install --machine gpu-node.json --dry-run",
    .options = options,
    .shared_options = ce_request_options,
    .max_args = 1,
    .complete = CE_COMPLETE_VERSION,
    .run = run,
};
