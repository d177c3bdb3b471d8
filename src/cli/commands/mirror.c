#include "base/path.h"
#include "cli/output.h"
#include "ops/provision.h"
#include "platform/os.h"

static ce_error *run(ce_cli *cli)
{
    ce_ctx *ctx = cli->ctx;
    const char *folder = ce_os_absolute(cli->arena, cli->args.at[0]);
    if (ce_is_file(folder))
        return ce_hint(ce_fail(CE_USAGE, "%s is a file", cli->args.at[0]),
                       "the folder comes first: cudaenv mirror DIR LOCK...");
    ce_lockfile all = {0}, one;
    for (size_t i = 1; i < cli->args.len; i++) {
        CE_TRY(ce_lockfile_load(ctx, cli->args.at[i], &one));
        for (size_t p = 0; p < one.plans.len; p++)
            CE_PUSH(cli->arena, all.plans, one.plans.at[p]);
    }
    ce_gathered sum = {0};
    CE_TRY(ce_mirror_fill(ctx, &all, folder, &sum));
    folder = ce_os_native_path(cli->arena, folder);
    if (!cli->json) {
        ce_say(cli, "Added %zu of %zu archives (%s) to %s", sum.added, sum.files,
               ce_human_size(cli->arena, sum.bytes), folder);
        return NULL;
    }
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set(json, "folder", folder);
    ce_json_set_int(json, "archives", (int64_t)sum.files);
    ce_json_set_int(json, "added", (int64_t)sum.added);
    ce_json_set_int(json, "download_bytes", sum.bytes);
    ce_json_set_bool(json, "changed", sum.added > 0);
    ce_say_json(cli, json);
    return NULL;
}

const ce_command ce_cmd_mirror = {
    .name = "mirror",
    .group = CE_GROUP_PROVISION,
    .arguments = "DIR LOCK...",
    .summary = "Fill a folder with the archives of locks, for any web server or share",
    .description =
        "Only what is missing or damaged is fetched, and nothing is deleted. Machines use "
        "it through the `mirror` setting, as a URL or a path.\n"
        "NVIDIA's licences limit sharing its files, so keep a mirror for use inside your "
        "organisation.",
    .examples = "cudaenv mirror /srv/www/cuda lab.lock course.lock",
    .min_args = 2,
    .max_args = CE_ANY_NUMBER,
    .complete = CE_COMPLETE_FOLDER,
    .run = run,
};
