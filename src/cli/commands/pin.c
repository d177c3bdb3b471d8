#include "prefix/pin.h"
#include "base/version.h"
#include "cli/output.h"
#include "manifest/toolkit.h"
#include "platform/os.h"
#include "prefix/environments.h"

static ce_error *check_known(ce_ctx *ctx, const char *version)
{
    ce_toolkits toolkits;
    CE_TRY(ce_toolkits_load(ctx, &toolkits));
    const char *series = ce_version_head(ctx->arena, version, 2), *nearest = NULL;
    for (size_t i = 0; i < toolkits.len; i++) {
        if (ce_version_in(toolkits.at[i].cuda, series))
            return NULL;
        if (!nearest || ce_version_compare(nearest, series) > 0)
            nearest = toolkits.at[i].cuda;
    }
    return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "cudaenv knows no CUDA %s", version),
                   "did you mean %s? `cudaenv list --available` shows every release",
                   nearest ? nearest : "another");
}

/* A version stays as wide as it was typed, so that it also matches on other people's machines. */
static ce_error *choose(ce_cli *cli, const char *typed, const char **wanted)
{
    const char *version = ce_version_typed(cli->arena, typed);
    ce_env env;
    ce_error *err = ce_env_select(cli->ctx, typed, &env);
    if (!err) {
        bool named = !version || ce_streq(env.name, typed) || ce_streq(version, "latest");
        *wanted = named ? env.name : version;
        return NULL;
    }
    if (!version || ce_streq(version, "latest") || err->code != CE_NO_ENVIRONMENT)
        return err;
    ce_error_free(err);
    CE_TRY(check_known(cli->ctx, version));
    ce_note(cli->ctx, "CUDA %s is not installed yet: run `cudaenv install %s`", version, version);
    *wanted = version;
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    const char *wanted = NULL, *path = ce_os_absolute(cli->arena, CE_PIN_FILE);
    CE_TRY(choose(cli, cli->args.at[0], &wanted));
    const char *line = ce_format(cli->arena, "%s\n", wanted);
    bool dry_run = ce_flag(cli, "dry-run");
    CE_TRY(dry_run ? NULL : ce_replace_file(path, line, strlen(line)));
    path = ce_os_native_path(cli->arena, path);
    ce_note(cli->ctx, "%s %s in %s", dry_run ? "Would pin" : "Pinned", wanted, path);
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "pinned", wanted);
        ce_json_set(json, "file", path);
        ce_say_json(cli, json);
    }
    return NULL;
}

static const ce_option options[] = {CE_DRY_RUN_OPTION, {0}};

const ce_command ce_cmd_pin = {
    .name = "pin",
    .group = CE_GROUP_USE,
    .arguments = "VERSION",
    .summary = "Write .cuda-version in this folder",
    .description = "In this folder and below, activate, run and the rest then use that version. "
                   "You can also give the name of an installed environment.",
    .examples = "cudaenv pin 12.6",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .complete = CE_COMPLETE_VERSION,
    .run = run,
};
