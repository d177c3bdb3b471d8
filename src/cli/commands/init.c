#include "cli/output.h"
#include "platform/os.h"
#include "shell/notices.h"
#include "shell/shell.h"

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

static ce_error *run(ce_cli *cli)
{
    const ce_shell *shell = NULL;
    const char *name = cli->args.len ? cli->args.at[0] : ce_shell_program(cli->arena), *code = NULL;
    CE_TRY(ce_shell_find(cli->arena, name, &shell));
    bool writes = shell->dialect == &ce_csh || shell->dialect == &ce_batch;
    ce_settings checked;
    if (writes)
        CE_TRY(ce_settings_load(cli->arena, &checked));
    ce_hook_options options = hook_options(cli);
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
            shell->startup_file, shell->hook_line);
    const char *policy = ce_policy_notice(cli->arena, ce_shell_program(cli->arena));
    if (policy)
        ce_warn(cli->ctx, "%s", policy);
    return NULL;
}

static const ce_option options[] = {
    {.name = "auto", .help = "Also switch environment on entering a folder with .cuda-version"},
    {.name = "prompt", .help = "Also show the active environment in the prompt, as (12.9)"},
    {0},
};

const ce_command ce_cmd_init = {
    .name = "init",
    .group = CE_GROUP_SETUP,
    .arguments = "[SHELL]",
    .summary = "Print the hook that lets activate change your shell",
    .description =
        "SHELL is bash, zsh, sh, fish, tcsh, powershell or cmd; Git Bash is bash. Put the "
        "line for your shell in its start-up file. cudaenv never edits that file.\n"
        "With --auto the hook only ever activates what is installed. It downloads "
        "nothing, and runs nothing that a folder names.",
    .examples = "eval \"$(cudaenv init bash)\"\n"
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
