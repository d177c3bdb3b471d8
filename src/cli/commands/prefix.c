#include "cli/output.h"
#include "platform/os.h"
#include "prefix/environments.h"

static ce_error *run(ce_cli *cli)
{
    ce_env env;
    CE_TRY(ce_env_select(cli->ctx, ce_arg(cli, 0), &env));
    const char *prefix = ce_os_native_path(cli->arena, env.prefix);
    if (!cli->json) {
        ce_say_raw(cli, ce_format(cli->arena, "%s\n", prefix));
        return NULL;
    }
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set(json, "name", env.name);
    ce_json_set(json, "toolkit", env.plan.toolkit);
    ce_json_set(json, "prefix", prefix);
    ce_say_json(cli, json);
    return NULL;
}

const ce_command ce_cmd_prefix = {
    .name = "prefix",
    .group = CE_GROUP_USE,
    .arguments = "[NAME]",
    .summary = "Print an environment's folder",
    .examples = "cmake -B build -DCUDAToolkit_ROOT=\"$(cudaenv prefix 12.6)\"",
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
