#include "cli/output.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "prefix/health.h"
#include "shell/notices.h"
#include "shell/startup.h"

static ce_hook_options hook_options(const ce_cli *cli)
{
    ce_hook_options options = {.repinning = CE_STRS(cli->arena, "pin", "install", "sync", "adopt"),
                               .follow = ce_flag(cli, "auto"),
                               .prompt = ce_flag(cli, "prompt")};
    for (const ce_command *const *command = ce_commands; *command; command++) {
        if (!(*command)->changes_shell)
            continue;
        ce_strs names = ce_command_names(cli->arena, *command);
        for (size_t i = 0; i < names.len; i++)
            CE_PUSH(cli->arena, options.evaluated, names.at[i]);
    }
    return options;
}

/* Those that shape the hook, and so belong in the line that loads it. */
static ce_strs given_flags(const ce_cli *cli)
{
    static const char *const hook_flags[] = {"--auto", "--prompt", "--default"};
    ce_strs given = {0};
    for (size_t i = 0; i < CE_COUNT(hook_flags); i++)
        if (ce_flag(cli, hook_flags[i] + strlen("--")))
            CE_PUSH(cli->arena, given, hook_flags[i]);
    return given;
}

static const char *hook_line(const ce_cli *cli, const ce_shell *shell)
{
    const char *plain = ce_format(cli->arena, "init %s", shell->name);
    const char *flags = ce_join(cli->arena, given_flags(cli), " ");
    return ce_replace(cli->arena, shell->hook_line, plain,
                      ce_format(cli->arena, "%s%s%s", plain, *flags ? " " : "", flags));
}

static void warn_of_policy(ce_cli *cli, const char *program)
{
    const char *policy = ce_policy_notice(cli->arena, program);
    if (policy)
        ce_warn(cli->ctx, "%s", policy);
}

/* Leaves env->name NULL when there is none, or the shell has inherited an active one. */
static ce_error *find_default(ce_ctx *ctx, ce_env *env)
{
    ce_settings checked;
    CE_TRY(ce_settings_load(ctx->arena, &checked));
    const char *name = ce_env_active_name(ctx) ? NULL : ce_env_default_name(ctx);
    if (!name)
        return NULL;
    CE_TRY(ce_env_select_to_activate(ctx, name, env));
    CE_TRY(ce_env_check_usable(ctx, env));
    return ce_env_check_runs(ctx, env);
}

static ce_error *print_hook(ce_cli *cli, const ce_shell *shell)
{
    bool writes = shell->dialect == &ce_csh || shell->dialect == &ce_batch;
    ce_settings checked;
    if (writes)
        CE_TRY(ce_settings_load(cli->arena, &checked));
    ce_hook_options options = hook_options(cli);
    ce_env env = {0};
    ce_error *err = ce_flag(cli, "default") ? find_default(cli->ctx, &env) : NULL;
    if (err)
        ce_warn(cli->ctx, "cudaenv's default environment is not active: %s", err->message);
    if (ce_ok(err) && env.name)
        options.start_in = &env;
    const char *code = NULL;
    CE_TRY(ce_shell_hook(cli->ctx, shell, &options, &code));
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "shell", shell->name);
        ce_json_set(json, "code", code);
        ce_say_json(cli, json);
        return NULL;
    }
    ce_say_raw(cli, code);
    if (!ce_os_is_terminal(CE_STDOUT))
        return NULL;
    ce_note(cli->ctx, "\nThat code is for the shell. To load it, add this line to %s:\n    %s",
            shell->startup_file, hook_line(cli, shell));
    if (shell->dialect != &ce_batch)
        ce_note(cli->ctx, "With --install, cudaenv does that for you.");
    warn_of_policy(cli, ce_shell_program(cli->arena));
    return NULL;
}

static void say_installed(ce_cli *cli, const ce_shell *shell, const ce_startup_change *change)
{
    ce_ctx *ctx = cli->ctx;
    if (!change->block.len) {
        ce_say(cli, "Line %zu of %s already loads the hook, so nothing was changed.",
               change->own_line, change->file);
        return;
    }
    if (!change->changed)
        ce_say(cli, "%s already has the hook.", change->file);
    else if (change->old_block.len)
        ce_say(cli, "%s the hook in %s:", ctx->dry_run ? "Would change" : "Changed", change->file);
    else
        ce_say(cli, "%s the hook to %s:", ctx->dry_run ? "Would add" : "Added", change->file);
    for (size_t i = 0; change->changed && i < change->block.len; i++)
        ce_say(cli, "    %s", change->block.at[i]);
    if (change->changed && !ctx->dry_run)
        ce_note(ctx, "It works in new shells. For this one, run:\n    %s",
                ce_startup_source_line(cli->arena, shell, change->file));
    if (change->login_file)
        ce_note(ctx, "At a login, as over SSH, bash reads only %s. Add `. ~/.bashrc` to it.",
                ce_os_native_path(cli->arena, change->login_file));
}

static void say_uninstalled(ce_cli *cli, const ce_startup_change *change)
{
    if (!change->changed)
        ce_say(cli, "%s has no block of cudaenv's.", change->file);
    else if (cli->ctx->dry_run)
        ce_say(cli, "Would take the hook out of %s.", change->file);
    else
        ce_say(cli, "Took the hook out of %s. Shells that are open keep it.", change->file);
}

static ce_error *edit_startup_file(ce_cli *cli, const ce_shell *shell, const char *program)
{
    bool install = ce_flag(cli, "install");
    ce_hook_options options = hook_options(cli);
    CE_TRY(ce_shell_check_hook(shell, &options));
    if (shell->dialect == &ce_batch)
        return ce_hint(ce_fail(CE_UNSUPPORTED, "cmd has no start-up file"),
                       "%s the shortcut or terminal profile that starts cmd:\n    cmd /k %s",
                       install ? "put this in" : "take this out of", hook_line(cli, shell));
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    ce_startup_change change;
    ce_error *err = install
                        ? ce_startup_install(cli->ctx, shell, program, given_flags(cli), &change)
                        : ce_startup_uninstall(cli->ctx, shell, program, &change);
    if (err && !err->hint && install)
        ce_hint(err, "add this line to %s yourself:\n    %s", shell->startup_file,
                hook_line(cli, shell));
    else if (err && !err->hint)
        ce_hint(err, "delete cudaenv's block from %s yourself", shell->startup_file);
    CE_TRY(err);
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "shell", shell->name);
        ce_json_set(json, "file", change.file);
        ce_json_set_bool(json, "changed", change.changed);
        ce_json_set_strs(json, "lines", change.block);
        ce_say_json(cli, json);
    } else if (install) {
        say_installed(cli, shell, &change);
    } else {
        say_uninstalled(cli, &change);
    }
    if (change.own_line && (!install || change.block.len))
        ce_warn(cli->ctx, "line %zu of %s is your own, and %s; delete it if you no longer want it",
                change.own_line, change.file, install ? "loads the hook too" : "loads the hook");
    if (install)
        warn_of_policy(cli, program);
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    const ce_shell *shell = NULL;
    const char *program = cli->args.len ? cli->args.at[0] : ce_shell_program(cli->arena);
    CE_TRY(ce_shell_find(cli->arena, program, &shell));
    bool install = ce_flag(cli, "install"), uninstall = ce_flag(cli, "uninstall");
    if (install && uninstall)
        return ce_hint(ce_fail(CE_USAGE, "--install and --uninstall contradict each other"),
                       "give one of them");
    if (!install && !uninstall && ce_flag(cli, "dry-run"))
        return ce_hint(ce_fail(CE_USAGE, "--dry-run goes with --install or --uninstall"),
                       "without those, `cudaenv init` only prints the hook");
    if (!install && !uninstall)
        return print_hook(cli, shell);
    /* People on Windows say "powershell" for either one, so the one that they are in counts. */
    if (shell->dialect == &ce_powershell && ce_glob("*pwsh*", ce_shell_program(cli->arena)))
        program = "pwsh";
    return edit_startup_file(cli, shell, program);
}

static const ce_option options[] = {
    {.name = "install", .help = "Add the hook and tab completion to your start-up file"},
    {.name = "uninstall", .help = "Take them out of it"},
    {.name = "auto", .help = "Also switch environment on entering a folder with .cuda-version"},
    {.name = "prompt", .help = "Also show the active environment in the prompt, as (12.9)"},
    {.name = "default", .help = "Also start each new shell in the default environment"},
    {.name = "dry-run", .help = "Say what would change in the start-up file, and change nothing"},
    {0},
};

const ce_command ce_cmd_init = {
    .name = "init",
    .group = CE_GROUP_SETUP,
    .arguments = "[SHELL]",
    .summary = "Print or install the hook that lets activate change your shell",
    .description =
        "SHELL is bash, zsh, sh, fish, tcsh, powershell or cmd; Git Bash is bash. Without it, the "
        "shell that you are in is meant.\n"
        "--install writes a marked block into the shell's start-up file, with the other options "
        "that you give and those that it had, and leaves the rest of the file as it is. You can "
        "also put one of the "
        "lines below there yourself.\n"
        "With --auto the hook only ever activates what is installed. It downloads "
        "nothing, and runs nothing that a folder names.",
    .examples = "cudaenv init --install --auto --prompt\n"
                "eval \"$(cudaenv init bash)\"\n"
                "cudaenv init fish --auto | source\n"
                "eval \"`cudaenv init tcsh`\"\n"
                "cudaenv init powershell | Out-String | Invoke-Expression\n"
                "for /f \"delims=\" %i in ('cudaenv init cmd') do @call %i",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_SHELL,
    .ignores_bad_settings = true,
    .run = run,
};
