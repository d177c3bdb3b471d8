#include "base/path.h"
#include "cli/lock_output.h"
#include "cli/probably_meant.h"
#include "cli/request_options.h"
#include "ops/project_request.h"
#include "ops/write_lock.h"
#include "platform/os.h"
#include "project/find.h"
#include "project/project.h"
#include "resolve/machines.h"
#include "setup/setup.h"

static ce_error *find_project(ce_cli *cli, const char **path)
{
    const char *named = ce_value(cli, "project");
    if (!named)
        return ce_project_find(cli->ctx, CE_PROJECT_FILE, path);
    *path = ce_os_absolute(cli->arena, named);
    return NULL;
}

/* The new lock takes over hashes from the one that it replaces, so that one must be trusted too. */
static ce_error *find_output(ce_cli *cli, const char *project, const char **path)
{
    const char *named = ce_value(cli, "output");
    if (!named && project)
        return ce_project_find_beside(cli->ctx, project, CE_LOCK_FILE, path);
    *path = ce_os_absolute(cli->arena, named ? named : CE_LOCK_FILE);
    return NULL;
}

/* With nothing said of what to lock, a project's folder means the choices that `setup` makes there.
 * One whose files cannot be read gets the toolkit that it would get without them. */
static ce_error *follow_project(ce_cli *cli, const char *lock, ce_machines machines,
                                const ce_request *typed, ce_request *request)
{
    const char *folder = ce_value(cli, "output") ? ce_os_absolute(cli->arena, ".")
                                                 : ce_path_parent(cli->arena, lock);
    bool was_set_up = ce_setup_has_run(cli->arena, folder);
    bool says_what = request->version || request->profile || request->with.len;
    if (typed->version || request->targets.len || request->from.len || (says_what && !was_set_up) ||
        !ce_is_project_folder(cli->arena, folder))
        return NULL;
    ce_error *err = ce_setup_choices(cli->ctx, folder, machines, request);
    if (!err && request->targets.len)
        ce_note(cli->ctx, "Locking what the project in %s needs",
                ce_os_native_path(cli->arena, folder));
    if (!err || was_set_up)
        return err;
    ce_warn(cli->ctx, "the project's files are passed over: %s", err->message);
    ce_error_free(err);
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    const char *project = NULL, *path = NULL;
    CE_TRY(find_project(cli, &project));
    CE_TRY(find_output(cli, project, &path));
    const ce_request typed = ce_request_from_cli(cli);
    ce_request request = typed;
    CE_TRY(ce_check_version_argument(cli, &typed));
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    ce_strs project_machines;
    CE_TRY(ce_request_for_lock(cli->ctx, project, &request, &project_machines));
    if (project_machines.len && !ce_flag(cli, "machine"))
        cli->ctx->machine_files = project_machines;
    ce_machines machines;
    ce_written_lock written;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    CE_TRY(follow_project(cli, path, machines, &typed, &request));
    CE_TRY(ce_write_lock(cli->ctx, &request, machines, path, &written));
    ce_say_lock(cli, &written, path);
    if (!project && !ce_flag(cli, "machine") && request.targets.len == typed.targets.len)
        ce_point_to_freeze(cli, &typed, &written.lock);
    return NULL;
}

static const ce_option options[] = {
    {.name = "output",
     .value = "FILE",
     .help = "Write this file instead of cudaenv.lock",
     .complete = CE_COMPLETE_FILE,
     .letter = 'o'},
    {.name = "project",
     .value = "FILE",
     .help = "Read this file instead of the nearest cudaenv.toml",
     .complete = CE_COMPLETE_FILE},
    {.name = "dry-run", .help = "Say whether the file would change, and leave it as it is"},
    {0},
};

const ce_command ce_cmd_lock = {
    .name = "lock",
    .group = CE_GROUP_PROVISION,
    .arguments = "[VERSION]",
    .summary = "Record every file that install would fetch, with its hash",
    .description =
        "Each --machine gets its own plan. Options win over the nearest cudaenv.toml, whose keys "
        "are "
        "cuda, name, profile, source, libraries, bindings, with, without, for, python, arch, "
        "machines, allow-unverified and format. With no version in either, .cuda-version gives "
        "it. With nothing said, in a project's folder, it locks what `setup` chooses there.\n"
        "It takes no notice of what is installed. `cudaenv freeze` locks an environment as it is.",
    .examples = "cudaenv lock 12.6 --with nccl\n"
                "cudaenv lock --name lab --machine old.json --machine new.json -o lab.lock",
    .options = options,
    .shared_options = ce_request_options,
    .max_args = 1,
    .complete = CE_COMPLETE_VERSION,
    .run = run,
};
