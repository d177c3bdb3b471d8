#include "base/version.h"
#include "cli/changing.h"
#include "ops/freeze.h"
#include "platform/file.h"

static ce_error *keep_way_back(ce_cli *cli, ce_cli_change *upgrade, bool *is_new)
{
    ce_error *err = ce_keep_replaced(cli->ctx, &upgrade->before, &upgrade->undo, is_new);
    if (!err || err->code != CE_UNVERIFIED)
        return err;
    if (!ce_flag(cli, "force"))
        return ce_hint(err, "so no lock could lead back; --force upgrades without one");
    ce_error_free(err);
    return NULL;
}

/* The lock is written first, so that it is there even if the command is killed. */
static ce_error *apply(ce_cli *cli, ce_cli_change *upgrade)
{
    bool is_new = false;
    if (upgrade->applied.changed && !cli->ctx->dry_run)
        CE_TRY(keep_way_back(cli, upgrade, &is_new));
    ce_error *err = ce_cli_change_apply(cli, upgrade);
    if (!err && upgrade->applied.changed)
        return NULL;
    if (is_new)
        ce_error_free(ce_os_remove(upgrade->undo));
    upgrade->undo = NULL;
    return err;
}

static void explain_staying(ce_cli *cli, const ce_plan *plan)
{
    const ce_request *request = &plan->request;
    for (size_t i = 0; i < plan->warnings.len; i++)
        ce_warn(cli->ctx, "%s", plan->warnings.at[i]);
    for (size_t i = 0; i < request->with.len; i++) {
        ce_addition thing = request->with.at[i];
        if (thing.version && ce_version_parts(thing.version) > 1 &&
            ce_plan_library(plan, thing.name))
            ce_note(cli->ctx, "It is held to %s; `cudaenv add %s=%d --name %s` allows newer ones.",
                    ce_addition_text(cli->arena, thing), thing.name,
                    ce_version_part(thing.version, 0), plan->name);
    }
    if (request->source)
        ce_note(cli->ctx, "It was installed with --source %s, and stays with that.",
                request->source);
    ce_note(cli->ctx, "`cudaenv update` learns of releases that are newer than this cudaenv.");
}

static ce_error *run(ce_cli *cli)
{
    ce_cli_change upgrade = {.change.upgrades = true};
    CE_TRY(ce_cli_change_start(cli, ce_arg(cli, 0), &upgrade));
    CE_TRY(ce_cli_change_plan(cli, &upgrade));
    CE_TRY(apply(cli, &upgrade));
    const ce_plan *plan = &upgrade.applied.env.plan;
    CE_TRY(ce_cli_change_report(cli, &upgrade,
                                ce_format(cli->arena, "%s is up to date: CUDA %s%s%s", plan->name,
                                          plan->toolkit, plan->libraries.len ? " with " : "",
                                          ce_plan_libraries_text(cli->arena, plan))));
    if (!upgrade.applied.changed)
        explain_staying(cli, plan);
    return NULL;
}

static const ce_option options[] = {
    {.name = "allow-unverified", .help = "Accept a download that has no known hash"},
    {.name = "force", .help = "Go on although the disk seems full, or no lock can lead back"},
    CE_CHANGE_DRY_RUN_OPTION,
    {0},
};

const ce_command ce_cmd_upgrade = {
    .name = "upgrade",
    .group = CE_GROUP_INSTALL,
    .arguments = "[NAME]",
    .summary = "Move an environment to its newest patch release and libraries",
    .description = "The toolkit keeps its major.minor version, and each library its major version, "
                   "so programs need not be built again. It keeps a lock of what it replaces, and "
                   "prints the `sync` that goes back. `cudaenv list --outdated` shows what it "
                   "would do to each environment.",
    .examples = "cudaenv upgrade --dry-run\n"
                "cudaenv upgrade 12.4",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
