#include "cli/output.h"
#include "ops/remove.h"
#include "prefix/user_files.h"

static ce_error *run(ce_cli *cli)
{
    ce_freed freed;
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    CE_TRY(ce_collect_garbage(cli->ctx, &freed));
    if (freed.foreign.len)
        ce_note(cli->ctx, "Left alone what cudaenv does not know as its own: %s",
                ce_some_paths(cli->arena, freed.foreign));
    if (!cli->json) {
        ce_say(cli, "%s %s (%lld unused store %s)", cli->ctx->dry_run ? "Would free" : "Freed",
               ce_human_size(cli->arena, freed.bytes), (long long)freed.entries,
               freed.entries == 1 ? "entry" : "entries");
        return NULL;
    }
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set_int(json, "freed_bytes", freed.bytes);
    ce_json_set_int(json, "freed_entries", freed.entries);
    ce_json_set_strs(json, "not_deleted", freed.stuck);
    ce_json_set_strs(json, "left_alone", freed.foreign);
    ce_say_json(cli, json);
    return NULL;
}

static const ce_option options[] = {
    {.name = "dry-run", .help = "Say how much would be freed, and change nothing"},
    {0},
};

const ce_command ce_cmd_gc = {
    .name = "gc",
    .group = CE_GROUP_INSTALL,
    .summary = "Free what no environment uses",
    .description =
        "Deletes unused store entries, downloads, extensions' wheels that no virtual environment "
        "has, and what interrupted commands left "
        "behind. It waits for running installs, and leaves alone whatever else is in the "
        "home.",
    .options = options,
    .run = run,
};
