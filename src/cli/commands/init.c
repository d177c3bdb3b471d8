#include "cli/output.h"
#include "platform/os.h"
#include "shell/notices.h"
#include "shell/shell.h"

static ce_error *run(ce_cli *cli)
{
    const ce_shell *shell = NULL;
    const char *name = cli->args.len ? cli->args.at[0] : ce_shell_program(cli->arena), *code = NULL;
    CE_TRY(ce_shell_find(cli->arena, name, &shell));
    bool writes = shell->dialect == &ce_csh || shell->dialect == &ce_batch;
    ce_settings checked;
    if (writes)
        CE_TRY(ce_settings_load(cli->arena, &checked));
    CE_TRY(ce_shell_hook(cli->ctx, shell, ce_flag(cli, "auto"), &code));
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
