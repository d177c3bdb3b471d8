/* The manual page and docs/commands.md, from the command table. */
#include "base/embedded.h"
#include "cli/help.h"
#include "cli/output.h"

/* What surrounds a piece of text. Commands and options have a second piece, after `between`. */
typedef struct {
    const char *before, *between, *after;
} marks;

typedef struct {
    const char *page;
    const char *(*escape)(ce_arena *arena, const char *text, bool literal);
    marks group, command, paragraph, option, examples;
    const char *before_options;
} markup;

static const char *escape_roff(ce_arena *arena, const char *text, bool literal)
{
    ce_buf out = {.arena = arena};
    bool code = false;
    for (const char *c = text; *c; c++) {
        if (*c == '.' && (c == text || c[-1] == '\n'))
            ce_buf_add(&out, "\\&");
        if (*c == '`')
            code = !code;
        if (*c == '`' && literal)
            ce_buf_add(&out, "\\(ga");
        else if (*c == '`')
            ce_buf_add(&out, code ? "\\fB" : "\\fR");
        else if (*c == '\\')
            ce_buf_add(&out, "\\e");
        else if (*c == '-')
            ce_buf_add(&out, "\\-");
        else if (*c == '\'')
            ce_buf_add(&out, "\\(aq");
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
    .group = {.before = ".SH COMMANDS: ", .after = "\n"},
    .command = {.before = ".SS cudaenv ", .between = "\n", .after = ".\n"},
    .paragraph = {.before = ".PP\n", .after = "\n"},
    .option = {.before = ".TP\n\\fB", .between = "\\fR\n", .after = "\n"},
    .examples = {.before = ".PP\n.RS 4\n.nf\n", .after = "\n.fi\n.RE\n"},
    .before_options = "",
};

static const markup markdown = {
    .page = "cli/templates/manual.md",
    .escape = escape_markdown,
    .group = {.before = "\n## ", .after = "\n"},
    .command = {.before = "\n### `cudaenv ", .between = "`\n\n", .after = ".\n"},
    .paragraph = {.before = "\n", .after = "\n"},
    .option = {.before = "- `", .between = "`: ", .after = "\n"},
    .examples = {.before = "\n```\n", .after = "\n```\n"},
    .before_options = "\n",
};

static void add_option(ce_buf *out, const markup *m, const ce_option *option)
{
    ce_arena *arena = out->arena;
    const char *help = option->help;
    if (option->choices)
        help = ce_format(arena, "%s: %s", help,
                         ce_join_prose(arena, ce_split(arena, option->choices, "|"), "or"));
    ce_buf_format(out, "%s%s%s%s%s", m->option.before,
                  m->escape(arena, ce_option_usage(arena, option), true), m->option.between,
                  m->escape(arena, help, false), m->option.after);
}

static void add_command(ce_buf *out, const markup *m, const ce_command *command)
{
    ce_arena *arena = out->arena;
    const char *usage = command->arguments
                            ? ce_format(arena, "%s %s", command->name, command->arguments)
                            : command->name;
    ce_buf_format(out, "%s%s%s%s%s", m->command.before, m->escape(arena, usage, true),
                  m->command.between, m->escape(arena, command->summary, false), m->command.after);
    ce_strs paragraphs = ce_split(arena, command->description, "\n");
    if (command->aliases)
        CE_PUSH(arena, paragraphs, ce_aliases_sentence(arena, command));
    for (size_t i = 0; i < paragraphs.len; i++)
        ce_buf_format(out, "%s%s%s", m->paragraph.before, m->escape(arena, paragraphs.at[i], false),
                      m->paragraph.after);
    ce_options options = ce_command_options(arena, command);
    ce_buf_add(out, options.len ? m->before_options : "");
    for (size_t i = 0; i < options.len; i++)
        add_option(out, m, options.at[i]);
    if (command->examples)
        ce_buf_format(out, "%s%s%s", m->examples.before, m->escape(arena, command->examples, true),
                      m->examples.after);
}

static ce_error *run(ce_cli *cli)
{
    ce_arena *arena = cli->arena;
    const markup *m = ce_flag(cli, "markdown") ? &markdown : &roff;
    ce_buf commands = {.arena = arena}, options = {.arena = arena}, settings = {.arena = arena};
    for (int group = 0; group < CE_GROUP_HIDDEN; group++) {
        ce_buf_format(&commands, "%s%s%s", m->group.before, ce_group_titles[group], m->group.after);
        for (const ce_command *const *command = ce_commands; *command; command++)
            if ((int)(*command)->group == group)
                add_command(&commands, m, *command);
    }
    for (const ce_option *option = ce_global_options; option->name; option++)
        add_option(&options, m, option);
    for (size_t i = 0; i < CE_SETTING_COUNT; i++)
        ce_buf_format(&settings, "%s%s%sThe setting %s%s", m->option.before,
                      ce_setting_infos[i].variable, m->option.between,
                      m->escape(arena, ce_setting_infos[i].key, false), m->option.after);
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
