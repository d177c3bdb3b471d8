#include "cli/lock_output.h"

#include "base/path.h"
#include "cli/plan_output.h"
#include "platform/os.h"

void ce_say_lock(ce_cli *cli, const ce_written_lock *written, const char *path)
{
    const ce_lockfile *lock = &written->lock;
    path = ce_os_native_path(cli->arena, path);
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set(json, "file", path);
    ce_json_set_bool(json, "changed", written->changed);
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
    const char *verb = cli->ctx->dry_run ? "Would write" : "Wrote";
    ce_say(cli, "%s %s", written->changed ? verb : "No change to", path);
    ce_say_table(cli, "  ", table);
}
