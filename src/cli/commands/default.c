#include "cli/output.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "shell/persist.h"

static ce_error *show(ce_cli *cli, const char *name)
{
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "default", name);
        ce_say_json(cli, json);
    } else if (name) {
        ce_say(cli, "%s", name);
    } else {
        ce_note(cli->ctx, "There is no default; `cudaenv default NAME` sets one");
    }
    return NULL;
}

static ce_error *check_options(const ce_cli *cli)
{
    bool unset = ce_flag(cli, "unset");
    bool stops_persisting = unset || ce_flag(cli, "no-persist");
    if ((unset && cli->args.len) || (stops_persisting && ce_flag(cli, "persist")))
        return ce_hint(ce_fail(CE_USAGE, "those contradict each other"),
                       "see `cudaenv help default`");
    return NULL;
}

static ce_error *dry_run(ce_cli *cli, const char *name)
{
    if (!name && !ce_flag(cli, "unset"))
        return show(cli, ce_env_default_name(cli->ctx));
    if (cli->json)
        return show(cli, name);
    if (name)
        ce_say(cli, "Would make %s the default", name);
    else
        ce_say(cli, "Would unset the default");
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    bool unset = ce_flag(cli, "unset"), persist = ce_flag(cli, "persist");
    CE_TRY(check_options(cli));
    ce_env env = {0};
    if (cli->args.len)
        CE_TRY(ce_env_select(cli->ctx, cli->args.at[0], &env));
    else if (persist)
        CE_TRY(ce_env_select(cli->ctx, ce_env_default_name(cli->ctx), &env));
    if (ce_flag(cli, "dry-run"))
        return dry_run(cli, env.name);
    if (unset || ce_flag(cli, "no-persist"))
        CE_TRY(ce_env_unpersist(cli->ctx));
    else if (persist || (env.name && ce_env_persisted_name(cli->ctx)))
        CE_TRY(ce_env_persist(cli->ctx, &env));
    if (!unset && !env.name)
        return show(cli, ce_env_default_name(cli->ctx));
    CE_TRY(ce_env_set_default(cli->ctx, env.name));
    if (env.name)
        ce_note(cli->ctx, "The default is now %s", env.name);
    if (env.name && !persist && ce_os_is_terminal(CE_STDERR))
        ce_note(cli->ctx,
                "`cudaenv run` and `cudaenv activate` take it when nothing else is named, "
                "pinned or active. New shells start in it if the hook has --default, as "
                "after `cudaenv init --install --default`.");
    if (persist)
        ce_note(cli->ctx, "Programs that you start from now on get its variables; `cudaenv default "
                          "--no-persist` undoes that");
    return cli->json ? show(cli, ce_env_default_name(cli->ctx)) : NULL;
}

static const ce_option options[] = {
    {.name = "persist",
     .help = "On Windows, also set your own variables, for programs started from the desktop"},
    {.name = "no-persist", .help = "Undo --persist"},
    {.name = "unset", .help = "Have no default, and undo --persist"},
    CE_DRY_RUN_OPTION,
    {0},
};

const ce_command ce_cmd_default = {
    .name = "default",
    .group = CE_GROUP_USE,
    .arguments = "[NAME]",
    .summary = "Show or set the environment that is meant when none is named",
    .description = "The default applies when no environment is active and no .cuda-version is "
                   "found. It activates nothing by itself: `cudaenv init --install --default` "
                   "makes new shells start in it.",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
