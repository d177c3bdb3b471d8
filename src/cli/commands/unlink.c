#include "base/path.h"
#include "cli/output.h"
#include "ops/links.h"
#include "ops/python.h"

static const ce_option options[] = {
    {.name = "python",
     .value = "PATH",
     .help = "The same as the argument",
     .complete = CE_COMPLETE_FILE},
    CE_DRY_RUN_OPTION,
    {0},
};

static ce_error *run(ce_cli *cli)
{
    const char *where = ce_value(cli, "python");
    ce_python python;
    CE_TRY(ce_python_linkable(cli->ctx, where ? where : ce_arg(cli, 0), &python));
    ce_link link = ce_link_read(cli->arena, &python);
    bool dry_run = ce_flag(cli, "dry-run");
    if (!dry_run) {
        CE_TRY(ce_link_remove(cli->arena, &python));
        ce_links_forget(cli->ctx, &python);
    }
    const char *root = ce_os_native_path(cli->arena, python.root);
    const char *name = link.folder ? ce_path_name(link.folder) : NULL;
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "name", name);
        ce_json_set(json, "python", root);
        ce_say_json(cli, json);
    } else if (name) {
        ce_say(cli, "%s %s from %s.", dry_run ? "Would unlink" : "Unlinked", root, name);
    } else {
        ce_say(cli, "%s is not linked.", root);
    }
    return NULL;
}

const ce_command ce_cmd_unlink = {
    .name = "unlink",
    .group = CE_GROUP_USE,
    .arguments = "[PATH]",
    .summary = "Undo `link` for a virtual environment, by default the active one",
    .examples = "cudaenv unlink --python .venv",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_FILE,
    .run = run,
};
