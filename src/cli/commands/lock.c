#include "base/path.h"
#include "cli/plan_output.h"
#include "cli/request_options.h"
#include "ops/project_request.h"
#include "ops/write_lock.h"
#include "platform/os.h"
#include "project/find.h"
#include "project/project.h"
#include "resolve/machines.h"

static void report(ce_cli *cli, const ce_lockfile *lock, const char *path, bool changed)
{
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set(json, "file", path);
    ce_json_set_bool(json, "changed", changed);
    json_t *plans = ce_json_set_array(json, "plans");
    ce_table table = {0};
    for (size_t i = 0; i < lock->plans.len; i++) {
        const ce_locked *locked = &lock->plans.at[i];
        ce_strs machines = {0};
        for (size_t m = 0; m < locked->machines.len; m++)
            CE_PUSH(cli->arena, machines, ce_path_name(locked->machines.at[m].file));
        json_array_append_new(plans, ce_locked_to_json(cli->arena, locked));
        CE_PUSH(cli->arena, table,
                CE_STRS(cli->arena, ce_format(cli->arena, "CUDA %s", locked->plan.toolkit),
                        ce_plan_libraries_text(cli->arena, &locked->plan), locked->plan.platform,
                        ce_human_size(cli->arena, ce_plan_bytes(&locked->plan)),
                        ce_join(cli->arena, machines, ", ")));
    }
    if (cli->json) {
        ce_say_json(cli, json);
        return;
    }
    ce_say(cli, "%s %s", changed ? "Wrote" : "No change to", path);
    ce_say_table(cli, "  ", table);
}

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

static ce_error *run(ce_cli *cli)
{
    const char *project = NULL, *path = NULL;
    CE_TRY(find_project(cli, &project));
    CE_TRY(find_output(cli, project, &path));
    ce_request request = ce_request_from_cli(cli);
    ce_strs project_machines;
    CE_TRY(ce_request_for_lock(cli->ctx, project, &request, &project_machines));
    if (project_machines.len && !ce_flag(cli, "machine"))
        cli->ctx->machine_files = project_machines;
    ce_machines machines;
    ce_written_lock written;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    CE_TRY(ce_write_lock(cli->ctx, &request, machines, path, &written));
    report(cli, &written.lock, ce_os_native_path(cli->arena, path), written.changed);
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
        "machines, allow-unverified and format. With no version in either, .cuda-version gives it.",
    .examples = "cudaenv lock 12.6 --with nccl\n"
                "cudaenv lock --name lab --machine old.json --machine new.json -o lab.lock",
    .options = options,
    .shared_options = ce_request_options,
    .max_args = 1,
    .complete = CE_COMPLETE_VERSION,
    .run = run,
};
