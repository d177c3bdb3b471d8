#include "cli/plan_output.h"
#include "cli/request_options.h"
#include "doctor/selftest/selftest.h"
#include "features/python/wants.h"
#include "ops/python.h"
#include "platform/os.h"
#include "prefix/pin.h"
#include "resolve/machines.h"

static const ce_option options[] = {
    {"link", NULL, "Tie the virtual environment of --for or --python to the result"},
    {"dry-run", NULL, "Show the plan and its reasons, and change nothing"},
    {NULL},
};

static ce_error *dry_run(ce_cli *cli, const ce_request *request, ce_machines machines)
{
    ce_plan plan;
    ce_cost cost;
    json_t *json = NULL;
    CE_TRY(ce_plan_install(cli->ctx, request, machines, &plan));
    CE_TRY(ce_plan_cost(cli->ctx, &plan, &cost));
    if (!cli->json) {
        ce_say_plan(cli, &plan, &cost);
        return NULL;
    }
    CE_TRY(ce_plan_report(cli, &plan, &cost, &json));
    ce_json_set_bool(json, "changed", request->force || !ce_plan_is_applied(cli->ctx, &plan));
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

/* A bare `install` in a project gives it the version that it pins. */
static ce_error *follow_pin(ce_cli *cli, ce_request *request)
{
    if (request->version || request->name || request->targets.len || request->from.len)
        return NULL;
    ce_pin pin;
    CE_TRY(ce_pin_find(cli->ctx, &pin));
    if (pin.file && ce_version_typed(cli->arena, pin.wanted)) {
        request->version = pin.wanted;
        ce_note(cli->ctx, "%s asks for %s", ce_os_native_path(cli->arena, pin.file), pin.wanted);
    }
    return NULL;
}

/* The environment is in place by now, so what fails here is a warning. */
static void try_out(ce_ctx *ctx, const ce_env *env, ce_machines machines)
{
    if (machines.at[0].file || machines.at[0].driver != CE_DRIVER_PRESENT)
        return;
    ce_quick_test(ctx, env, machines);
    ce_error *err = ce_python_check_imports(ctx, env);
    if (err)
        ce_warn(ctx, "%s%s%s", err->message, err->hint ? "; " : "", err->hint ? err->hint : "");
    ce_error_free(err);
}

static ce_error *run(ce_cli *cli)
{
    ce_request request = ce_request_from_cli(cli);
    CE_TRY(follow_pin(cli, &request));
    ce_machines machines;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    ce_python python = {0};
    bool link = ce_flag(cli, "link");
    if (link)
        CE_TRY(ce_python_linkable(cli->ctx, ce_request_python(cli->arena, &request), &python));
    if (ce_flag(cli, "dry-run"))
        return dry_run(cli, &request, machines);
    ce_applied applied;
    CE_TRY(ce_install(cli->ctx, &request, machines, &applied));
    if (link)
        CE_TRY(ce_python_link(cli->ctx, &applied.env, &python));
    if (applied.changed)
        try_out(cli->ctx, &applied.env, machines);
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
        "Installing again changes the environment in one step and keeps what it had.",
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
