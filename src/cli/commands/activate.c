#include "cli/output.h"
#include "cli/switching.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "prefix/health.h"
#include "shell/github.h"

static ce_error *for_github(ce_cli *cli, const ce_env *env)
{
    CE_TRY(ce_github_activate(cli->ctx, env, ce_flag(cli, "no-libs")));
    ce_note(cli->ctx, "%s is active from the next step on", env->name);
    return cli->json ? ce_cli_switch(cli, env, (ce_strs){0}) : NULL;
}

static ce_error *run(ce_cli *cli)
{
    ce_env env;
    CE_TRY(cli->args.len ? ce_env_select_to_activate(cli->ctx, cli->args.at[0], &env)
                         : ce_env_select_for_folder(cli->ctx, &env));
    CE_TRY(ce_env_check_usable(cli->ctx, &env));
    CE_TRY(ce_env_check_runs(cli->ctx, &env));
    if (ce_streq_case(ce_value(cli, "shell"), "github"))
        return for_github(cli, &env);
    CE_TRY(ce_cli_switch(cli, &env, (ce_strs){0}));
    if (!cli->json && !ce_flag(cli, "shell") && ce_os_is_terminal(CE_STDERR))
        ce_note(cli->ctx, "Activated %s (CUDA %s)", env.name, env.plan.toolkit);
    return NULL;
}

static const ce_option options[] = {
    {.name = "shell",
     .value = "SHELL",
     .help = "Print the code for this shell to evaluate; `github` writes GITHUB_ENV and "
             "GITHUB_PATH",
     .complete = CE_COMPLETE_SHELL},
    CE_NO_LIBS_OPTION,
    {0},
};

const ce_command ce_cmd_activate = {
    .name = "activate",
    .aliases = "use",
    .group = CE_GROUP_USE,
    .arguments = "[NAME]",
    .summary = "Use an environment in this shell",
    .description =
        "Sets CUDA_HOME, PATH, the loader path and the rest, after undoing the "
        "environment that was active. It needs the hook, which `cudaenv init --install` sets up, "
        "or --shell.\n"
        "NAME may also be a version. Without it, the nearest .cuda-version decides, then "
        "the default, then the only environment.",
    .examples = "cudaenv activate 11.0\n"
                "eval \"$(cudaenv activate 12.6 --shell bash)\"",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .changes_shell = true,
    .run = run,
};
