#include "cli/command.h"

const char *const ce_group_titles[CE_GROUP_HIDDEN] = {
    [CE_GROUP_INSTALL] = "Install",   [CE_GROUP_USE] = "Use",
    [CE_GROUP_DIAGNOSE] = "Diagnose", [CE_GROUP_PROVISION] = "Provision",
    [CE_GROUP_SETUP] = "Set up",
};

const ce_option ce_global_options[] = {
    {.name = "json", .help = "Print results and errors as JSON"},
    {.name = "machine",
     .value = "FILE",
     .help = "Use this description instead of detecting; may repeat",
     .complete = CE_COMPLETE_FILE,
     .repeats = true},
    {.name = "offline", .help = "Use only the store and local folders"},
    {.name = "quiet", .help = "Print only results, warnings and errors", .letter = 'q'},
    {.name = "verbose", .help = "Say more", .letter = 'v'},
    {.name = "yes", .help = "Answer yes to any question", .letter = 'y'},
    {.name = "help", .help = "Show help", .letter = 'h'},
    {.name = "version", .help = "Print cudaenv's version", .letter = 'V'},
    {0},
};

static void add_options(ce_arena *arena, ce_options *all, const ce_option *list)
{
    for (; list && list->name; list++)
        CE_PUSH(arena, *all, list);
}

ce_options ce_command_options(ce_arena *arena, const ce_command *command)
{
    ce_options all = {0};
    if (command) {
        add_options(arena, &all, command->shared_options);
        add_options(arena, &all, command->options);
    }
    return all;
}

static ce_error *point_to_help(const ce_cli *cli, ce_error *err)
{
    return ce_hint(err, "see `cudaenv help%s%s`", cli->command ? " " : "",
                   cli->command ? cli->command->name : "");
}

static ce_error *find_option(ce_cli *cli, const char *typed, const ce_option **out)
{
    ce_options all = ce_command_options(cli->arena, cli->command);
    add_options(cli->arena, &all, ce_global_options);
    const char *name = typed + strspn(typed, "-");
    bool is_long = name == typed + strlen("--");
    ce_strs names = {0};
    for (size_t i = 0; i < all.len; i++) {
        *out = all.at[i];
        if (is_long && ce_streq(name, (*out)->name))
            return NULL;
        if (!is_long && strlen(name) == 1 && name[0] == (*out)->letter)
            return NULL;
        CE_PUSH(cli->arena, names, (*out)->name);
    }
    ce_error *err = ce_fail(CE_USAGE, "there is no option %.100s", typed);
    const char *guess = ce_suggest(name, names);
    if (guess)
        return ce_hint(err, "did you mean --%s?", guess);
    if (cli->command && cli->command->takes_command && !cli->command->dashes_optional)
        return ce_hint(err, "put `--` before the command to run");
    return point_to_help(cli, err);
}

static ce_error *check_value(ce_cli *cli, const ce_option *option, const char **value)
{
    if (ce_is_empty(*value))
        return point_to_help(cli, ce_fail(CE_USAGE, "--%s needs a value", option->name));
    if (!option->repeats && ce_flag(cli, option->name))
        return ce_hint(ce_fail(CE_USAGE, "--%s was given twice", option->name), "give it once");
    if (!option->choices)
        return NULL;
    ce_strs choices = ce_split(cli->arena, option->choices, "|");
    *value = ce_lower(cli->arena, *value);
    if (ce_strs_has(choices, *value))
        return NULL;
    return ce_hint(ce_fail(CE_USAGE, "--%s cannot be \"%.100s\"", option->name, *value),
                   "choose %s", ce_join_prose(cli->arena, choices, "or"));
}

/* Reads the option at words[*at], and its value. */
static ce_error *take_option(ce_cli *cli, ce_strs words, size_t *at)
{
    const char *word = words.at[*at];
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : NULL;
    const ce_option *option = NULL;
    CE_TRY(find_option(cli, ce_strndup(cli->arena, word, length), &option));
    if (!option->value && value)
        return point_to_help(cli, ce_fail(CE_USAGE, "--%s takes no value", option->name));
    if (option->value) {
        if (!value && *at + 1 < words.len && !ce_starts_with(words.at[*at + 1], "--"))
            value = words.at[++*at];
        CE_TRY(check_value(cli, option, &value));
    }
    CE_PUSH(cli->arena, cli->given, (ce_given){.option = option, .value = value});
    return NULL;
}

static ce_error *check_count(const ce_cli *cli)
{
    const ce_command *command = cli->command;
    ce_error *err = NULL;
    if (cli->args.len < command->min_args)
        err = ce_fail(CE_USAGE, "`cudaenv %s` needs an argument", command->name);
    else if (cli->args.len > command->max_args)
        err = ce_fail(CE_USAGE, "\"%.100s\" is one argument too many",
                      cli->args.at[command->max_args]);
    return ce_hint(err, "usage: cudaenv %s%s%s", command->name, command->arguments ? " " : "",
                   command->arguments ? command->arguments : "");
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !ce_streq(word, "--");
}

/* Whether the words from `at` on are options of this command, and then `--`. */
static bool leads_to_dashes(const ce_cli *cli, ce_strs words, size_t at)
{
    ce_cli trial = {.arena = cli->arena, .command = cli->command};
    for (; at < words.len && is_option(words.at[at]); at++)
        if (!ce_ok(take_option(&trial, words, &at)))
            return false;
    return at < words.len && ce_streq(words.at[at], "--");
}

static ce_strs words_from(ce_arena *arena, ce_strs words, size_t at)
{
    ce_strs rest = {0};
    for (; at < words.len; at++)
        CE_PUSH(arena, rest, words.at[at]);
    return rest;
}

static void note_output_options(ce_cli *cli)
{
    cli->json = ce_flag(cli, "json");
    cli->quiet = ce_flag(cli, "quiet");
}

ce_error *ce_cli_parse_rest(ce_cli *cli)
{
    size_t at = 0;
    ce_error *err = NULL;
    for (; !err && at < cli->rest.len && is_option(cli->rest.at[at]); at++)
        err = take_option(cli, cli->rest, &at);
    cli->rest = words_from(cli->arena, cli->rest, at);
    note_output_options(cli);
    return err;
}

ce_error *ce_cli_parse(ce_cli *cli, ce_strs words)
{
    for (size_t i = 0; i < words.len && !ce_streq(words.at[i], "--"); i++)
        cli->json |= ce_streq(words.at[i], "--json");
    for (size_t i = 0; i < words.len; i++) {
        const char *word = words.at[i];
        if (!cli->saw_dashes && ce_streq(word, "--"))
            cli->saw_dashes = true;
        else if (!cli->saw_dashes && is_option(word))
            CE_TRY(take_option(cli, words, &i));
        else if (!cli->command)
            CE_TRY(ce_command_find(cli->arena, word, &cli->command));
        else if (cli->saw_dashes && cli->command->takes_command)
            CE_PUSH(cli->arena, cli->rest, word);
        else if (!cli->command->dashes_optional || leads_to_dashes(cli, words, i + 1))
            CE_PUSH(cli->arena, cli->args, word);
        else {
            cli->rest = words_from(cli->arena, words, i);
            break;
        }
    }
    note_output_options(cli);
    if (!cli->command || ce_flag(cli, "help") || ce_flag(cli, "version"))
        return NULL;
    return check_count(cli);
}

ce_strs ce_values(const ce_cli *cli, const char *option)
{
    ce_strs values = {0};
    for (size_t i = 0; i < cli->given.len; i++)
        if (ce_streq(cli->given.at[i].option->name, option))
            CE_PUSH(cli->arena, values, cli->given.at[i].value);
    return values;
}

bool ce_flag(const ce_cli *cli, const char *option)
{
    return ce_values(cli, option).len > 0;
}

const char *ce_value(const ce_cli *cli, const char *option)
{
    ce_strs values = ce_values(cli, option);
    return values.len ? values.at[0] : NULL;
}

const char *ce_arg(const ce_cli *cli, size_t index)
{
    return index < cli->args.len ? cli->args.at[index] : NULL;
}
