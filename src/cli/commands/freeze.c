#include "ops/freeze.h"
#include "cli/lock_output.h"
#include "ops/write_lock.h"
#include "platform/os.h"
#include "prefix/environments.h"

static ce_error *run(ce_cli *cli)
{
    const char *named = ce_value(cli, "output");
    ce_env env;
    ce_written_lock written;
    CE_TRY(ce_env_select(cli->ctx, ce_arg(cli, 0), &env));
    CE_TRY(ce_freeze(cli->ctx, &env, &written.lock));
    if (ce_streq(named, "-")) {
        ce_say_raw(cli, ce_lockfile_text(cli->arena, &written.lock));
        return NULL;
    }
    const char *path = ce_os_absolute(cli->arena, named ? named : CE_LOCK_FILE);
    CE_TRY(ce_flag(cli, "force") ? NULL : ce_check_freeze_output(cli->ctx, &env, path));
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    CE_TRY(ce_save_lock(cli->ctx, &written.lock, path, &written.changed));
    ce_say_lock(cli, &written, path);
    return NULL;
}

static const ce_option options[] = {
    {.name = "output",
     .value = "FILE",
     .help = "Write this file instead of cudaenv.lock; - is standard output",
     .complete = CE_COMPLETE_FILE,
     .letter = 'o'},
    {.name = "force", .help = "Replace a file that is no lock, or has plans for other machines"},
    {.name = "dry-run", .help = "Say whether the file would change, and write nothing"},
    {0},
};

const ce_command ce_cmd_freeze = {
    .name = "freeze",
    .group = CE_GROUP_PROVISION,
    .arguments = "[NAME]",
    .summary = "Write a lock of exactly what an environment holds",
    .description = "`cudaenv sync` then makes the same environment elsewhere. Unlike `lock`, it "
                   "chooses nothing and needs no network.",
    .examples = "cudaenv freeze\n"
                "cudaenv freeze 12.9 -o paper.lock",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
