#include "cli/plan_output.h"
#include "ops/provision.h"
#include "platform/os.h"
#include "project/find.h"
#include "resolve/machines.h"

static ce_error *report(ce_cli *cli, const ce_applied *applied, bool dry_run)
{
    const ce_plan *plan = &applied->env.plan;
    ce_cost cost = {0};
    if (dry_run && applied->changed)
        CE_TRY(ce_plan_cost(cli->ctx, plan, &cost));
    if (cli->json) {
        json_t *json = NULL;
        CE_TRY(ce_plan_report(cli, plan, NULL, &json));
        ce_json_set_int(json, "download_bytes", dry_run ? cost.download : applied->downloaded);
        ce_json_set_bool(json, "changed", applied->changed);
        ce_say_json(cli, json);
    } else if (dry_run && applied->changed) {
        ce_say_plan(cli, plan, &cost);
    } else {
        ce_say(cli, "%s CUDA %s%s%s in %s",
               applied->changed ? "Installed" : "Already in step:", plan->toolkit,
               plan->libraries.len ? " with " : "", ce_plan_libraries_text(cli->arena, plan),
               ce_os_native_path(cli->arena, applied->env.prefix));
        ce_note(cli->ctx, "Use it with `cudaenv activate %s`.", plan->name);
    }
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    ce_sync_request request = {
        .name = ce_value(cli, "name"),
        .force = ce_flag(cli, "force"),
        .dry_run = ce_flag(cli, "dry-run"),
    };
    if (cli->args.len)
        request.file = ce_os_absolute(cli->arena, cli->args.at[0]);
    else
        CE_TRY(ce_project_find(cli->ctx, CE_LOCK_FILE, &request.file));
    if (!request.file)
        return ce_hint(
            ce_fail(CE_NOT_FOUND, "there is no " CE_LOCK_FILE " in this folder or above"),
            "name a lock or a bundle, or write one with `cudaenv lock`");
    ce_machines machines;
    ce_applied applied;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    CE_TRY(ce_sync(cli->ctx, &request, machines, &applied));
    return report(cli, &applied, request.dry_run);
}

static const ce_option options[] = {
    {.name = "name",
     .letter = 'n',
     .value = "NAME",
     .help = "Name the environment this, whatever the lock says",
     .complete = CE_COMPLETE_ENV},
    {.name = "dry-run", .help = "Show what would be installed, and change nothing"},
    {.name = "force",
     .help = "Go on although the machine cannot run it; link the environment anew"},
    {0},
};

const ce_command ce_cmd_sync = {
    .name = "sync",
    .group = CE_GROUP_PROVISION,
    .arguments = "[LOCK|BUNDLE]",
    .summary = "Install exactly what a lock or a bundle holds",
    .description = "Takes the plan that fits this machine, from the nearest cudaenv.lock unless a "
                   "file is named. The environment of that name then holds that and nothing else. "
                   "No other source or version is ever tried, and a bundle needs no network.",
    .examples = "cudaenv sync\n"
                "cudaenv sync lab.bundle",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_FILE,
    .run = run,
};
