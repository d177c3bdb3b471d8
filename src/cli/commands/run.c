#include "cli/help.h"
#include "cli/switching.h"
#include "platform/os.h"
#include "prefix/environments.h"

static ce_error *no_command(void)
{
    return ce_hint(ce_fail(CE_USAGE, "`cudaenv run` needs a command to run"),
                   "usage: cudaenv run [NAME] [--] COMMAND...; `cudaenv shell` starts a shell");
}

static bool is_program(ce_cli *cli, const ce_env *env, const char *word)
{
    ce_strs changes = ce_env_changes(cli->ctx, env, false);
    return ce_os_which(cli->arena, word, ce_changed_value(cli->arena, changes, "PATH")) != NULL;
}

static ce_error *select_unambiguous(ce_cli *cli, const char *name, ce_env *env)
{
    CE_TRY(ce_cli_select(cli, env));
    if (!is_program(cli, env, name))
        return NULL;
    return ce_hint(ce_fail(CE_USAGE, "%s is both an environment and a program", name),
                   "write `cudaenv run %s -- COMMAND` for the environment, or `cudaenv run -- %s` "
                   "for the program",
                   name, name);
}

/* The first word names an environment, so cudaenv's options may follow it. */
static ce_error *run_in_named(ce_cli *cli, const char *name)
{
    CE_PUSH(cli->arena, cli->args, name);
    cli->rest = (ce_strs){.at = cli->rest.at + 1, .len = cli->rest.len - 1};
    ce_error *err = ce_cli_parse_rest(cli);
    if (!err && ce_flag(cli, "help")) {
        ce_show_help(cli, cli->command);
        return NULL;
    }
    ce_env env;
    CE_TRY(ce_first(select_unambiguous(cli, name, &env), err));
    if (!cli->rest.len || ce_flag(cli, "version"))
        return no_command();
    return ce_cli_exec(cli, &env, cli->rest);
}

static ce_error *run_in_meant(ce_cli *cli)
{
    ce_env env;
    CE_TRY(ce_cli_select(cli, &env));
    return ce_cli_exec(cli, &env, cli->rest);
}

static ce_error *run_without_dashes(ce_cli *cli)
{
    const char *word = cli->rest.at[0];
    ce_strs names = ce_env_names(cli->ctx);
    for (size_t i = 0; i < names.len; i++)
        if (ce_streq_case(names.at[i], word))
            return run_in_named(cli, word);
    if (ce_version_typed(cli->arena, word))
        return run_in_named(cli, word);
    ce_error *err = run_in_meant(cli);
    const char *guess = ce_suggest(word, names);
    bool may_be_mistyped = err->code == CE_NOT_FOUND || err->code == CE_NO_ENVIRONMENT;
    if (!guess || !may_be_mistyped || ce_os_which(cli->arena, word, NULL))
        return err;
    ce_error_free(err);
    return ce_hint(
        ce_fail(CE_NOT_FOUND, "\"%.100s\" is neither an environment nor a program", word),
        "did you mean %s?", guess);
}

static ce_error *run(ce_cli *cli)
{
    if (!cli->rest.len)
        return no_command();
    return cli->saw_dashes ? run_in_meant(cli) : run_without_dashes(cli);
}

static const ce_option options[] = {CE_NO_LIBS_OPTION, {0}};

const ce_command ce_cmd_run = {
    .name = "run",
    .aliases = "exec",
    .group = CE_GROUP_USE,
    .arguments = "[NAME] [--] COMMAND...",
    .summary = "Run one command inside an environment",
    .description = "The exit status is the command's. Without NAME, the active environment is "
                   "meant, then the nearest .cuda-version, the default, or the only one.\n"
                   "Options after the command's name belong to the command. `--` is needed only "
                   "when the first word could be both an environment and a program, but a script "
                   "should always have it.",
    .examples = "cudaenv run nvcc --version\n"
                "cudaenv run 11.0 python train.py\n"
                "cudaenv run test -- make check",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .takes_command = true,
    .dashes_optional = true,
    .run = run,
};
