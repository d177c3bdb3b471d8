#include "base/text.h"
#include "cli/findings.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "config/sudo.h"
#include "platform/os.h"

static void show_version(ce_cli *cli)
{
    if (cli->json)
        ce_say_json(cli, ce_json_own(cli->arena, json_pack("{ss}", "version", CE_VERSION)));
    else
        ce_say(cli, "cudaenv %s", CE_VERSION);
}

/* An option's value may be recorded as it was typed, or as the file or program that it names. */
static ce_error *check_recorded_value(ce_arena *arena, const char *value)
{
    CE_TRY(ce_check_storable(value));
    const char *path = ce_exists(value) ? value : ce_os_which(arena, value, NULL);
    return path ? ce_check_storable(ce_os_absolute(arena, path)) : NULL;
}

/* Receipts and locks are JSON, which holds only UTF-8. Other commands take any bytes, so that they
 * can still read such a path, and list or remove what is in such a home. */
static ce_error *check_recorded_paths(const ce_cli *cli)
{
    static const char *const options[] = {"for", "from", "python"};
    const char *command = cli->command->name;
    bool writes_receipt =
        ce_strs_has(CE_STRS(cli->arena, "install", "add", "sync", "adopt"), command);
    bool writes_lock = ce_strs_has(CE_STRS(cli->arena, "lock", "bundle"), command);
    if (!writes_receipt && !writes_lock)
        return NULL;
    for (size_t i = 0; i < CE_COUNT(options); i++) {
        ce_strs values = ce_values(cli, options[i]);
        for (size_t j = 0; j < values.len; j++)
            CE_TRY(ce_context(check_recorded_value(cli->arena, values.at[j]), "--%s", options[i]));
    }
    const char *home = writes_receipt ? ce_setting_value(cli->ctx, CE_SETTING_HOME) : NULL;
    return ce_hint(ce_context(ce_check_storable(home), "the home"),
                   "set CUDAENV_HOME to a folder whose whole path is UTF-8");
}

static ce_error *run_command(ce_cli *cli)
{
    ce_ctx *ctx = cli->ctx;
    ce_error *err = ce_settings_load(cli->arena, &ctx->settings);
    if (err && !cli->command->ignores_bad_settings)
        return err;
    ce_error_free(err);
    CE_TRY(check_recorded_paths(cli));
    ctx->offline = ce_flag(cli, "offline");
    ctx->verbose = ce_flag(cli, "verbose");
    ctx->machine_files = ce_values(cli, "machine");
    if (!ctx->machine_files.len && ce_setting_value(ctx, CE_SETTING_MACHINE))
        CE_PUSH(cli->arena, ctx->machine_files, ce_setting_value(ctx, CE_SETTING_MACHINE));
    ce_progress_start(cli);
    err = cli->command->run(cli);
    ce_progress_stop(cli);
    return ce_explain_error(cli, err);
}

static ce_error *dispatch(ce_cli *cli, ce_strs words)
{
    CE_TRY(ce_cli_parse(cli, words));
    if (ce_flag(cli, "version") && cli->command)
        return ce_hint(ce_fail(CE_USAGE, "--version prints cudaenv's own version, and goes alone"),
                       "a CUDA version is an argument, as in `cudaenv install 12.6`");
    if (ce_flag(cli, "version"))
        show_version(cli);
    else if (!cli->command || ce_flag(cli, "help"))
        ce_show_help(cli, cli->command);
    else
        CE_TRY(ce_sudo_explain(cli->arena, &cli->ctx->settings, run_command(cli)));
    return cli->output_failed ? ce_fail(CE_IO, "cannot write to standard output") : NULL;
}

int main(int argc, char **argv)
{
    ce_arena *arena = ce_arena_new();
    ce_ctx ctx = {.arena = arena};
    ce_cli cli = {.ctx = &ctx, .arena = arena};
    ce_error *err = dispatch(&cli, ce_os_start(arena, argc, argv));
    if (err) {
        ce_tell_error(&cli, err);
        cli.status = ce_code_status(err->code);
    }
    ce_error_free(err);
    ce_arena_free(arena);
    return cli.status;
}
