#include "cli/help.h"

#include "cli/output.h"
#include "platform/os.h"

enum { WIDEST_HELP = 100, OPTION_COLUMN = 24, COMMAND_COLUMN = 15 };

char *ce_option_usage(ce_arena *arena, const ce_option *option)
{
    ce_buf usage = {.arena = arena};
    if (option->letter)
        ce_buf_format(&usage, "-%c, ", option->letter);
    ce_buf_format(&usage, "--%s", option->name);
    if (option->value)
        ce_buf_format(&usage, " %s", option->value);
    return ce_buf_text(&usage);
}

/* A term, and its text wrapped from `column` on. */
static void say_entry(ce_cli *cli, const char *term, int column, const char *text)
{
    int width = CE_MIN(ce_os_terminal_width(CE_STDOUT), WIDEST_HELP);
    const char *first = column ? ce_format(cli->arena, "  %-*s ", column - 3, term) : "";
    ce_say(cli, "%s",
           ce_wrap(cli->arena, text, first, ce_format(cli->arena, "%*s", column, ""), width));
}

static void say_option(ce_cli *cli, const ce_option *option)
{
    const char *text = option->help;
    if (option->choices)
        text =
            ce_format(cli->arena, "%s: %s", text,
                      ce_join_prose(cli->arena, ce_split(cli->arena, option->choices, "|"), "or"));
    say_entry(cli, ce_option_usage(cli->arena, option), OPTION_COLUMN, text);
}

const char *ce_aliases_sentence(ce_arena *arena, const ce_command *command)
{
    ce_strs aliases = ce_split(arena, command->aliases, " ");
    for (size_t i = 0; i < aliases.len; i++)
        aliases.at[i] = ce_format(arena, "`cudaenv %s`", aliases.at[i]);
    if (!aliases.len)
        return NULL;
    return ce_format(arena, "%s %s the same.", ce_join_prose(arena, aliases, "and"),
                     aliases.len == 1 ? "does" : "do");
}

static void say_summary(ce_cli *cli, const ce_command *command)
{
    const char *text = command->summary;
    if (command->aliases)
        text = ce_format(cli->arena, "%s (also %s)", text,
                         ce_replace(cli->arena, command->aliases, " ", ", "));
    say_entry(cli, command->name, COMMAND_COLUMN, text);
}

static void show_overview(ce_cli *cli)
{
    ce_say(cli, "cudaenv installs CUDA toolkits side by side, without root.\n\n"
                "Usage: cudaenv COMMAND [OPTIONS]\n\n"
                "  cudaenv install              the newest CUDA that this machine runs\n"
                "  cudaenv install 11.0         a given version, with its cuDNN\n"
                "  cudaenv run nvcc -V          one command inside it");
    for (int group = 0; group < CE_GROUP_HIDDEN; group++) {
        ce_say(cli, "\n%s:", ce_group_titles[group]);
        for (const ce_command *const *command = ce_commands; *command; command++)
            if ((int)(*command)->group == group)
                say_summary(cli, *command);
    }
    ce_say(cli, "\nOptions for every command:");
    for (const ce_option *option = ce_global_options; option->name; option++)
        say_option(cli, option);
    ce_say(cli, "\n`cudaenv help COMMAND` describes one command.");
}

static void show_command(ce_cli *cli, const ce_command *command)
{
    ce_options options = ce_command_options(cli->arena, command);
    ce_say(cli, "%s.\n\nUsage: cudaenv %s%s%s%s", command->summary, command->name,
           options.len ? " [OPTIONS]" : "", command->arguments ? " " : "",
           command->arguments ? command->arguments : "");
    ce_strs paragraphs = ce_split(cli->arena, command->description, "\n");
    if (command->aliases)
        CE_PUSH(cli->arena, paragraphs, ce_aliases_sentence(cli->arena, command));
    for (size_t i = 0; i < paragraphs.len; i++) {
        ce_say_raw(cli, "\n");
        say_entry(cli, "", 0, paragraphs.at[i]);
    }
    if (options.len)
        ce_say(cli, "\nOptions:");
    for (size_t i = 0; i < options.len; i++)
        say_option(cli, options.at[i]);
    ce_strs examples = ce_split(cli->arena, command->examples, "\n");
    if (examples.len)
        ce_say(cli, "\nExamples:\n  %s", ce_join(cli->arena, examples, "\n  "));
}

void ce_show_help(ce_cli *cli, const ce_command *command)
{
    if (command)
        show_command(cli, command);
    else
        show_overview(cli);
}
