#include "base/path.h"
#include "cli/plan_output.h"
#include "cli/request_options.h"
#include "ops/provision.h"
#include "platform/os.h"
#include "prefix/pin.h"
#include "project/project.h"
#include "resolve/machines.h"

enum { LARGEST_COMPARED = 16 * 1024 * 1024 };

static ce_error *read_request(ce_cli *cli, const char *project_file, ce_request *request)
{
    *request = ce_request_from_cli(cli);
    if (project_file) {
        ce_project project;
        CE_TRY(ce_project_read(cli->arena, project_file, &project));
        ce_note(cli->ctx, "Read %s", ce_os_native_path(cli->arena, project_file));
        /* Typed targets take the place of the project's. */
        if (request->targets.len)
            project.request.targets.len = 0;
        *request = ce_request_merge(cli->arena, &project.request, request);
        if (project.machines.len && !ce_flag(cli, "machine"))
            cli->ctx->machine_files = project.machines;
    }
    if (request->version || request->from.len || (request->targets.len && !project_file))
        return NULL;
    ce_pin pin;
    CE_TRY(ce_pin_find(cli->ctx, &pin));
    if (pin.file && ce_version_typed(cli->arena, pin.wanted))
        request->version = pin.wanted;
    return NULL;
}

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

static ce_error *run(ce_cli *cli)
{
    ce_arena *arena = cli->arena;
    const char *project = ce_flag(cli, "project") ? ce_os_absolute(arena, ce_value(cli, "project"))
                                                  : ce_find_upward(arena, CE_PROJECT_FILE);
    const char *path = ce_value(cli, "output");
    if (!path)
        path =
            project ? ce_path(arena, ce_path_parent(arena, project), CE_LOCK_FILE) : CE_LOCK_FILE;
    path = ce_os_absolute(arena, path);
    ce_request request;
    ce_machines machines;
    ce_lockfile previous, lock;
    CE_TRY(read_request(cli, project, &request));
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    ce_error *err = ce_lockfile_read(cli->ctx, path, path, &previous);
    if (err && err->code == CE_NEWER_FORMAT)
        return err;
    if (!ce_ok(err))
        previous = (ce_lockfile){0};
    CE_TRY(ce_lockfile_make(cli->ctx, &request, machines, &previous, &lock));
    char *text = ce_lockfile_text(arena, &lock), *present = NULL;
    bool changed = !ce_is_file(path) ||
                   !ce_ok(ce_read_text(arena, path, LARGEST_COMPARED, &present)) ||
                   !ce_streq(present, text);
    if (changed)
        CE_TRY(ce_replace_file(path, text, strlen(text)));
    report(cli, &lock, ce_os_native_path(arena, path), changed);
    return NULL;
}

static const ce_option options[] = {
    {"output", "FILE", "Write this file instead of cudaenv.lock", .complete = CE_COMPLETE_FILE,
     .letter = 'o'},
    {"project", "FILE", "Read this file instead of the nearest cudaenv.toml",
     .complete = CE_COMPLETE_FILE},
    {NULL},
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
