#include "cli/output.h"
#include "ops/provision.h"
#include "platform/os.h"
#include "resolve/lock_choose.h"
#include "resolve/machines.h"

static ce_error *keep_plans_for_machines(ce_cli *cli, ce_lockfile *lock)
{
    ce_machines machines;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    ce_lockfile kept = {.request = lock->request};
    for (size_t i = 0; i < machines.len; i++) {
        ce_locked chosen;
        ce_machines one = {.at = &machines.at[i], .len = 1};
        CE_TRY(ce_lockfile_choose(cli->arena, lock, one, false, &chosen));
        CE_PUSH(cli->arena, kept.plans, chosen);
    }
    *lock = kept;
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    ce_arena *arena = cli->arena;
    const char *source = ce_os_absolute(arena, cli->args.at[0]);
    const char *path =
        ce_os_absolute(arena, ce_flag(cli, "output") ? ce_value(cli, "output") : "cudaenv.bundle");
    if (ce_streq(source, path) || ce_is_folder(path))
        return ce_hint(ce_fail(CE_USAGE, "the bundle cannot take the place of %s",
                               ce_os_native_path(arena, path)),
                       "name a file of its own with -o FILE");
    ce_lockfile lock;
    ce_gathered packed;
    CE_TRY(ce_lockfile_load(cli->ctx, source, &lock));
    if (ce_flag(cli, "machine"))
        CE_TRY(keep_plans_for_machines(cli, &lock));
    CE_TRY(ce_make_bundle(cli->ctx, &lock, path, &packed));
    int64_t size = ce_os_stat(path).size;
    path = ce_os_native_path(arena, path);
    if (!cli->json) {
        ce_say(cli, "Wrote %s: %s, with %zu archive%s", path, ce_human_size(arena, size),
               packed.files, packed.files == 1 ? "" : "s");
        return NULL;
    }
    json_t *json = ce_json_own(arena, json_object());
    ce_json_set(json, "file", path);
    ce_json_set_int(json, "archives", (int64_t)packed.files);
    ce_json_set_int(json, "bytes", size);
    ce_say_json(cli, json);
    return NULL;
}

static const ce_option options[] = {
    {.name = "output",
     .value = "FILE",
     .help = "Write this file instead of cudaenv.bundle",
     .complete = CE_COMPLETE_FILE,
     .letter = 'o'},
    {0},
};

const ce_command ce_cmd_bundle = {
    .name = "bundle",
    .group = CE_GROUP_PROVISION,
    .arguments = "LOCK",
    .summary = "Pack a lock and its archives into one file, for a machine with no network",
    .description = "It holds every plan of the lock, of any platform, or with --machine only those "
                   "that these machines would take. `cudaenv sync` installs it.\n"
                   "NVIDIA's licences limit sharing its files, so keep a bundle for use inside "
                   "your organisation.",
    .examples = "cudaenv bundle cudaenv.lock -o lab.bundle",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .complete = CE_COMPLETE_FILE,
    .run = run,
};
