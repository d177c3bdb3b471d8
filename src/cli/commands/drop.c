#include "cli/changing.h"

static ce_error *run(ce_cli *cli)
{
    ce_cli_change dropping = {0};
    const char *typed = ce_lower(cli->arena, ce_join(cli->arena, cli->args, ","));
    ce_strs things = dropping.change.dropped = ce_split(cli->arena, typed, ",; ");
    if (!things.len)
        return ce_hint(ce_fail(CE_USAGE, "`cudaenv drop` needs a name"),
                       "`cudaenv show` lists what the environment has");
    CE_TRY(ce_cli_change_start(cli, ce_value(cli, "name"), &dropping));
    CE_TRY(ce_cli_change_apply(cli, &dropping));
    CE_TRY(ce_cli_change_report(cli, &dropping,
                                ce_format(cli->arena, "%s has no %s", dropping.before.name,
                                          ce_join_prose(cli->arena, things, "or"))));
    if (dropping.applied.changed && !cli->ctx->dry_run)
        ce_note(cli->ctx, "`cudaenv gc` frees the files that no environment uses now.");
    return NULL;
}

static const ce_option options[] = {
    CE_CHANGE_NAME_OPTION,
    {.name = "force", .help = "Drop it although something else needs it"},
    CE_CHANGE_DRY_RUN_OPTION,
    {0},
};

const ce_command ce_cmd_drop = {
    .name = "drop",
    .group = CE_GROUP_INSTALL,
    .arguments = "THING...",
    .summary = "Take parts out of the environment in use",
    .description = "It takes the names that `add` takes. What was there only for a dropped thing "
                   "goes with it. A thing that another part, a binding or a framework needs is "
                   "refused.",
    .examples = "cudaenv drop npp nvjpeg\n"
                "cudaenv drop cufft-static --name 12.9",
    .options = options,
    .min_args = 1,
    .max_args = CE_ANY_NUMBER,
    .complete = CE_COMPLETE_HELD_PART,
    .run = run,
};
