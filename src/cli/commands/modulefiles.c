#include "shell/modulefiles.h"
#include "cli/output.h"
#include "platform/os.h"

static ce_error *run(ce_cli *cli)
{
    const char *family = ce_flag(cli, "name") ? ce_value(cli, "name") : "cuda";
    if (ce_os_is_windows())
        return ce_hint(ce_fail(CE_UNSUPPORTED, "modules are for Linux"),
                       "on Windows, use `cudaenv activate` or `cudaenv default NAME --persist`");
    ce_error *err = ce_check_name(family);
    if (err)
        return ce_context(err, "--name");
    const char *folder = ce_os_absolute(cli->arena, cli->args.at[0]);
    ce_modules done;
    CE_TRY(ce_modulefiles_write(cli->ctx, folder, family, &done));
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "folder", folder);
        ce_json_set_strs(json, "modules", done.modules);
        ce_json_set_strs(json, "removed", done.removed);
        ce_json_set_bool(json, "changed", done.changed);
        ce_say_json(cli, json);
        return NULL;
    }
    for (size_t i = 0; i < done.modules.len; i++)
        ce_say(cli, "%s", done.modules.at[i]);
    for (size_t i = 0; i < done.removed.len; i++)
        ce_note(cli->ctx, "Removed %s, whose environment is gone or gets no module",
                done.removed.at[i]);
    ce_note(cli->ctx, "Users get them with `module use %s`", folder);
    return NULL;
}

static const ce_option options[] = {
    {.name = "name", .value = "NAME", .help = "Call the modules NAME/... instead of cuda/..."},
    {0},
};

const ce_command ce_cmd_modulefiles = {
    .name = "modulefiles",
    .group = CE_GROUP_PROVISION,
    .arguments = "DIR",
    .summary = "Write a module for each environment, for Lmod and Environment Modules",
    .description = "Run it again after installing or removing: it deletes its own modules for "
                   "environments that are gone, and never changes anyone else's.",
    .examples = "cudaenv modulefiles /opt/modulefiles",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .complete = CE_COMPLETE_FOLDER,
    .run = run,
};
