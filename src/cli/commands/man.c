/* The manual page and docs/commands.md, from the command table. */
#include "base/embedded.h"
#include "cli/help.h"
#include "cli/output.h"

/* Each member is the text before, between and after the pieces that it surrounds. */
typedef struct {
    const char *page;
    const char *(*escape)(ce_arena *arena, const char *text, bool literal);
    const char *group[2], *command[3], *paragraph[2], *option[3], *examples[2];
    const char *before_options;
} markup;

static const char *escape_roff(ce_arena *arena, const char *text, bool literal)
{
    ce_buf out = {.arena = arena};
    bool code = false;
    for (const char *c = text; *c; c++) {
        if (*c == '.' && (c == text || c[-1] == '\n'))
            ce_buf_add(&out, "\\&");
        code ^= *c == '`';
        if (*c == '`')
            ce_buf_add(&out, literal ? "\\(ga" : code ? "\\fB" : "\\fR");
        else if (*c == '\\' || *c == '-' || *c == '\'')
            ce_buf_add(&out, *c == '\\' ? "\\e" : *c == '-' ? "\\-" : "\\(aq");
        else
            ce_buf_add_char(&out, *c);
    }
    return ce_buf_text(&out);
}

static const char *escape_markdown(ce_arena *arena, const char *text, bool literal)
{
    return literal ? text : ce_replace(arena, ce_replace(arena, text, "*", "\\*"), "<", "\\<");
}

static const markup roff = {
    .page = "cli/templates/manual.roff",
    .escape = escape_roff,
    .group = {".SH COMMANDS: ", "\n"},
    .command = {".SS cudaenv ", "\n", ".\n"},
    .paragraph = {".PP\n", "\n"},
    .option = {".TP\n\\fB", "\\fR\n", "\n"},
    .examples = {".PP\n.RS 4\n.nf\n", "\n.fi\n.RE\n"},
    .before_options = "",
};

static const markup markdown = {
    .page = "cli/templates/manual.md",
    .escape = escape_markdown,
    .group = {"\n## ", "\n"},
    .command = {"\n### `cudaenv ", "`\n\n", ".\n"},
    .paragraph = {"\n", "\n"},
    .option = {"- `", "`: ", "\n"},
    .examples = {"\n```\n", "\n```\n"},
    .before_options = "\n",
};

static void add_option(ce_buf *out, const markup *m, const ce_option *option)
{
    ce_arena *arena = out->arena;
    const char *help = option->help;
    if (option->choices)
        help = ce_format(arena, "%s: %s", help,
                         ce_join_prose(arena, ce_split(arena, option->choices, "|"), "or"));
    ce_buf_format(out, "%s%s%s%s%s", m->option[0],
                  m->escape(arena, ce_option_usage(arena, option), true), m->option[1],
                  m->escape(arena, help, false), m->option[2]);
}

static void add_command(ce_buf *out, const markup *m, const ce_command *command)
{
    ce_arena *arena = out->arena;
    const char *usage = command->arguments
                            ? ce_format(arena, "%s %s", command->name, command->arguments)
                            : command->name;
    ce_buf_format(out, "%s%s%s%s%s", m->command[0], m->escape(arena, usage, true), m->command[1],
                  m->escape(arena, command->summary, false), m->command[2]);
    ce_strs paragraphs = ce_split(arena, command->description, "\n");
    for (size_t i = 0; i < paragraphs.len; i++)
        ce_buf_format(out, "%s%s%s", m->paragraph[0], m->escape(arena, paragraphs.at[i], false),
                      m->paragraph[1]);
    ce_options options = ce_command_options(arena, command);
    ce_buf_add(out, options.len ? m->before_options : "");
    for (size_t i = 0; i < options.len; i++)
        add_option(out, m, options.at[i]);
    if (command->examples)
        ce_buf_format(out, "%s%s%s", m->examples[0], m->escape(arena, command->examples, true),
                      m->examples[1]);
}

static ce_error *run(ce_cli *cli)
{
    ce_arena *arena = cli->arena;
    const markup *m = ce_flag(cli, "markdown") ? &markdown : &roff;
    ce_buf commands = {.arena = arena}, options = {.arena = arena}, settings = {.arena = arena};
    for (int group = 0; group < CE_GROUP_HIDDEN; group++) {
        ce_buf_format(&commands, "%s%s%s", m->group[0], ce_group_titles[group], m->group[1]);
        for (const ce_command *const *command = ce_commands; *command; command++)
            if ((int)(*command)->group == group)
                add_command(&commands, m, *command);
    }
    for (const ce_option *option = ce_global_options; option->name; option++)
        add_option(&options, m, option);
    for (size_t i = 0; i < CE_SETTING_COUNT; i++)
        ce_buf_format(&settings, "%s%s%sThe setting %s%s", m->option[0],
                      ce_setting_infos[i].variable, m->option[1],
                      m->escape(arena, ce_setting_infos[i].key, false), m->option[2]);
    const char *page = ce_replace(arena, ce_embedded(m->page), "@VERSION@", CE_VERSION);
    page = ce_replace(arena, page, "@OPTIONS@\n", ce_buf_text(&options));
    page = ce_replace(arena, page, "@SETTINGS@\n", ce_buf_text(&settings));
    ce_say_raw(cli, ce_replace(arena, page, "@COMMANDS@\n", ce_buf_text(&commands)));
    return NULL;
}

static const ce_option options[] = {
    {.name = "markdown", .help = "Print Markdown instead of roff"},
    {0},
};

const ce_command ce_cmd_man = {
    .name = "man",
    .group = CE_GROUP_SETUP,
    .summary = "Print the manual page",
    .examples = "cudaenv man | man -l -",
    .options = options,
    .ignores_bad_settings = true,
    .run = run,
};
