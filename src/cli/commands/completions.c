#include "base/embedded.h"
#include "cli/output.h"
#include "platform/os.h"
#include "shell/shell.h"

/* tcsh cannot hand the line to a program and still fall back on files, so it gets a rule for each
 * word after which something else is wanted. */
static void add_csh_rule(ce_buf *rules, const char *word, const char *before, ce_completion kind,
                         bool choices)
{
    if (kind == CE_COMPLETE_FOLDER)
        ce_buf_format(rules, " 'n@%s@d@'", word);
    else if (kind == CE_COMPLETE_PROGRAM)
        ce_buf_format(rules, " 'n@%s@c@'", word);
    else if (choices || (kind != CE_COMPLETE_NOTHING && kind != CE_COMPLETE_FILE))
        ce_buf_format(rules, " 'n@%s@`$_cudaenv_program:q complete -- %s %s . | cut -s -f1%s`@'",
                      word, before, word, kind == CE_COMPLETE_TARGET ? "; \\ls -A" : "");
}

static const char *csh_rules(ce_arena *arena)
{
    ce_buf rules = {.arena = arena};
    ce_strs names = {0};
    for (const ce_option *option = ce_global_options; option->name; option++)
        ce_strs_add(arena, &names, option->name);
    for (const ce_command *const *command = ce_commands; *command; command++) {
        if ((*command)->group == CE_GROUP_HIDDEN)
            continue;
        ce_strs words = ce_command_names(arena, *command);
        for (size_t i = 0; i < words.len; i++)
            add_csh_rule(&rules, words.at[i], "", (*command)->complete, false);
        ce_options options = ce_command_options(arena, *command);
        for (size_t i = 0; i < options.len; i++) {
            const ce_option *option = options.at[i];
            if (!ce_strs_has(names, option->name))
                add_csh_rule(&rules, ce_format(arena, "--%s", option->name), (*command)->name,
                             option->complete, option->choices != NULL);
            ce_strs_add(arena, &names, option->name);
        }
    }
    return ce_format(arena, "'c@--@(%s)@'%s", ce_join(arena, names, " "), ce_buf_text(&rules));
}

static ce_error *run(ce_cli *cli)
{
    const ce_shell *shell = NULL;
    CE_TRY(ce_shell_find(cli->arena, cli->args.at[0], &shell));
    if (!shell->completes)
        return ce_hint(ce_fail(CE_USAGE, "%s has no programmable completion", shell->name),
                       "choose bash, zsh, fish, tcsh or powershell");
    ce_strs commands = {0};
    for (const ce_command *const *command = ce_commands; *command; command++)
        if ((*command)->group != CE_GROUP_HIDDEN)
            CE_PUSH(cli->arena, commands,
                    ce_join(cli->arena, ce_command_names(cli->arena, *command), " "));
    const char *text = ce_embedded(ce_format(cli->arena, "cli/templates/complete.%s", shell->name));
    text = ce_replace(cli->arena, text, "@COMMANDS@", ce_join(cli->arena, commands, " "));
    text = ce_replace(cli->arena, text, "@RULES@", csh_rules(cli->arena));
    ce_say_raw(cli, ce_replace(cli->arena, text, "@PROGRAM@",
                               shell->dialect->quote(cli->arena, ce_os_self_path(cli->arena))));
    return NULL;
}

const ce_command ce_cmd_completions = {
    .name = "completions",
    .group = CE_GROUP_SETUP,
    .arguments = "SHELL",
    .summary = "Print tab completion for bash, zsh, fish, tcsh or powershell",
    .description = "It completes commands, options, versions and installed environments.",
    .examples = "eval \"$(cudaenv completions bash)\"\n"
                "cudaenv completions fish > ~/.config/fish/completions/cudaenv.fish\n"
                "cudaenv completions powershell | Out-String | Invoke-Expression",
    .min_args = 1,
    .max_args = 1,
    .complete = CE_COMPLETE_SHELL,
    .ignores_bad_settings = true,
    .run = run,
};
