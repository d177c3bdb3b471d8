#include "ops/remove.h"
#include "cli/output.h"
#include "platform/os.h"
#include "prefix/environments.h"

static ce_error *run(ce_cli *cli)
{
    ce_removed removed;
    CE_TRY(ce_remove_env(cli->ctx, cli->args.at[0], &removed));
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "removed", removed.name);
        ce_json_set_int(json, "freed_bytes", removed.freed.bytes);
        ce_say_json(cli, json);
    } else if (removed.adopted) {
        ce_say(cli, "Forgot %s; its files in %s are untouched", removed.name,
               ce_os_native_path(cli->arena, removed.adopted));
    } else {
        ce_say(cli, "Removed %s and freed %s", removed.name,
               ce_human_size(cli->arena, removed.freed.bytes));
    }
    if (ce_streq(ce_env_active_name(cli->ctx), removed.name))
        ce_warn(cli->ctx, "it is still active in this shell: run `cudaenv deactivate`");
    return NULL;
}

const ce_command ce_cmd_remove = {
    .name = "remove",
    .aliases = "rm uninstall",
    .group = CE_GROUP_INSTALL,
    .arguments = "NAME",
    .summary = "Delete an environment",
    .description = "Also frees the files that no other environment shares. Files that you "
                   "added to it are set aside. An adopted toolkit is only forgotten.",
    .min_args = 1,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
