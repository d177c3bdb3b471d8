/* What the completion scripts call. It gets the words typed so far, the last one behind a dot since
 * some shells drop an empty argument. It prints "WORD<TAB>HELP" lines, or asks the shell for its
 * own ":files", ":folders" or ":commands". Such a request comes first, and words may follow it. */
#include "cli/output.h"
#include "manifest/frameworks.h"
#include "ops/contents.h"
#include "ops/install.h"
#include "prefix/environments.h"
#include "shell/shell.h"

typedef struct {
    ce_cli *cli;
    const char *typed;
    const char *lead; /* what precedes `typed` in its word, as "--with=" does */
    const ce_command *command;
    const ce_option *awaited; /* the option whose value is being typed */
    size_t arguments;
    const char *first_argument;
    const char *name; /* the value of --name */
} position;

static void offer(const position *p, const char *word, const char *help)
{
    if (ce_starts_with(word, p->typed))
        ce_say_raw(p->cli, ce_format(p->cli->arena, "%s%s\t%s\n", p->lead, word, help));
}

static void offer_all(const position *p, ce_strs words)
{
    for (size_t i = 0; i < words.len; i++)
        offer(p, words.at[i], "");
}

static ce_error *offer_from_data(const position *p, ce_completion kind)
{
    ce_ctx *ctx = p->cli->ctx;
    ce_envs envs = {0};
    ce_toolkits toolkits = {0};
    ce_strs parts = {0};
    if (kind == CE_COMPLETE_ENV && ce_setting_value(ctx, CE_SETTING_HOME))
        CE_TRY(ce_envs_list(ctx, &envs));
    if (kind == CE_COMPLETE_VERSION)
        CE_TRY(ce_toolkits_load(ctx, &toolkits));
    if (kind == CE_COMPLETE_PART)
        CE_TRY(ce_part_names(ctx, &parts));
    for (size_t i = 0; i < envs.len; i++)
        offer(p, envs.at[i].name, ce_format(ctx->arena, "CUDA %s", envs.at[i].plan.toolkit));
    for (size_t i = 0; i < toolkits.len; i++)
        offer(p, toolkits.at[i].cuda, "");
    offer_all(p, parts);
    return NULL;
}

static ce_error *offer_targets(const position *p)
{
    ce_say(p->cli, ":files");
    ce_catalog catalog;
    ce_strs names = {0};
    CE_TRY(ce_catalog_load(p->cli->ctx, &catalog));
    for (size_t i = 0; i < catalog.frameworks.len; i++) {
        const ce_framework *framework = &catalog.frameworks.at[i];
        if (framework->incidental)
            continue;
        ce_strs_add(p->cli->arena, &names, framework->name);
        for (size_t j = 0; j < framework->packages.len; j++)
            if (!strpbrk(framework->packages.at[j], "*?"))
                ce_strs_add(p->cli->arena, &names, framework->packages.at[j]);
    }
    offer_all(p, names);
    return NULL;
}

static ce_error *offer_held(const position *p)
{
    ce_ctx *ctx = p->cli->ctx;
    ce_env env;
    ce_held_components held;
    if (!ce_setting_value(ctx, CE_SETTING_HOME))
        return NULL;
    CE_TRY(ce_env_select(ctx, p->name, &env));
    CE_TRY(ce_env_contents(ctx, &env, NULL, &held));
    for (size_t i = 0; i < held.len; i++) {
        offer(p, held.at[i].name, held.at[i].version ? held.at[i].version : "");
        if (ce_strs_has(held.at[i].kinds, "static"))
            offer(p, ce_format(ctx->arena, "%s-static", held.at[i].name), "");
    }
    return NULL;
}

static ce_error *offer_kind(const position *p, ce_completion kind)
{
    switch (kind) {
    case CE_COMPLETE_FILE:
    case CE_COMPLETE_FOLDER:
        ce_say(p->cli, kind == CE_COMPLETE_FILE ? ":files" : ":folders");
        return NULL;
    case CE_COMPLETE_PROGRAM:
        ce_say(p->cli, ":commands");
        return NULL;
    case CE_COMPLETE_HELD_PART:
        return offer_held(p);
    case CE_COMPLETE_TARGET:
        return offer_targets(p);
    case CE_COMPLETE_SHELL:
        for (const ce_shell *shell = ce_shells; shell->name; shell++)
            offer(p, shell->name, "");
        return NULL;
    case CE_COMPLETE_SETTING:
        for (size_t i = 0; i < CE_SETTING_COUNT; i++)
            offer(p, ce_setting_infos[i].key, "");
        return NULL;
    case CE_COMPLETE_COMMAND:
        for (const ce_command *const *command = ce_commands; *command; command++) {
            ce_strs names = ce_command_names(p->cli->arena, *command);
            for (size_t i = 0; i < names.len && (*command)->group != CE_GROUP_HIDDEN; i++)
                offer(p, names.at[i], (*command)->summary);
        }
        return NULL;
    default:
        return offer_from_data(p, kind);
    }
}

static ce_options all_options(const position *p)
{
    ce_options all = ce_command_options(p->cli->arena, p->command);
    for (const ce_option *option = ce_global_options; option->name; option++)
        CE_PUSH(p->cli->arena, all, option);
    return all;
}

static const ce_option *option_with_value(const position *p, const char *word)
{
    ce_options all = all_options(p);
    for (size_t i = 0; i < all.len; i++) {
        bool by_letter = word[0] == '-' && word[1] && word[1] == all.at[i]->letter && !word[2];
        if (by_letter || (ce_starts_with(word, "--") && ce_streq(word + 2, all.at[i]->name)))
            return all.at[i]->value ? all.at[i] : NULL;
    }
    return NULL;
}

/* bash splits --with=cudnn=9 at each "=". */
static void pass_word(position *p, const char *word, const char *next)
{
    if (ce_streq(word, "=") || (p->awaited && ce_streq(next, "=")))
        return;
    if (p->awaited) {
        if (ce_streq(p->awaited->name, "name"))
            p->name = word;
        p->awaited = NULL;
    } else if (word[0] == '-') {
        p->awaited = option_with_value(p, word);
        if (ce_starts_with(word, "--name="))
            p->name = word + strlen("--name=");
    } else if (p->command || p->arguments ||
               !ce_ok(ce_command_find(p->cli->arena, word, &p->command))) {
        if (!p->arguments++)
            p->first_argument = word;
    }
}

/* Whether the words so far hold the name of a program to run, with no `--` before it. */
static bool is_past_program(const position *p)
{
    if (!p->command || !p->command->dashes_optional || !p->arguments)
        return false;
    bool named = ce_version_typed(p->cli->arena, p->first_argument) ||
                 (ce_setting_value(p->cli->ctx, CE_SETTING_HOME) &&
                  ce_strs_has(ce_env_names(p->cli->ctx), p->first_argument));
    return !named || p->arguments > 1;
}

static ce_error *offer_here(position *p)
{
    ce_arena *arena = p->cli->arena;
    if (is_past_program(p))
        return offer_kind(p, CE_COMPLETE_FILE);
    size_t stem = strcspn(p->typed, "=");
    if (p->typed[stem] && (!stem || p->typed[0] == '-')) {
        if (stem) {
            p->awaited = option_with_value(p, ce_strndup(arena, p->typed, stem));
            p->lead = ce_strndup(arena, p->typed, stem + 1);
        }
        p->typed += stem + 1;
    }
    if (p->awaited) {
        offer_all(p, ce_split(arena, p->awaited->choices, "|"));
        return offer_kind(p, p->awaited->complete);
    }
    if (p->typed[0] == '-') {
        ce_options all = all_options(p);
        for (size_t i = 0; i < all.len; i++)
            offer(p, ce_format(arena, "--%s", all.at[i]->name), all.at[i]->help);
        return NULL;
    }
    if (!p->command)
        return p->arguments ? NULL : offer_kind(p, CE_COMPLETE_COMMAND);
    /* Before a letter is typed, every program on the PATH would bury the environments. */
    if (p->command->dashes_optional && (p->arguments || *p->typed))
        CE_TRY(offer_kind(p, CE_COMPLETE_PROGRAM));
    if (p->arguments >= p->command->max_args)
        return NULL;
    if (p->arguments && p->command->takes_command) {
        offer(p, "--", "The command follows");
        return NULL;
    }
    bool other =
        p->command->complete == CE_COMPLETE_FOLDER || p->command->complete == CE_COMPLETE_SETTING;
    return offer_kind(p, p->arguments && other ? CE_COMPLETE_FILE : p->command->complete);
}

static ce_error *run(ce_cli *cli)
{
    ce_strs words = cli->rest;
    if (!words.len || words.at[words.len - 1][0] != '.')
        return ce_fail(CE_USAGE,
                       "`cudaenv complete` is for the scripts from `cudaenv completions`");
    position p = {.cli = cli, .typed = words.at[words.len - 1] + 1, .lead = ""};
    for (size_t i = 0; i + 1 < words.len; i++) {
        if (ce_streq(words.at[i], "--")) {
            ce_say(cli, i + 2 == words.len ? ":commands" : ":files");
            return NULL;
        }
        pass_word(&p, words.at[i], words.at[i + 1]);
    }
    return offer_here(&p);
}

const ce_command ce_cmd_complete = {
    .name = "complete",
    .group = CE_GROUP_HIDDEN,
    .summary = "List the completions of a command line",
    .takes_command = true,
    .ignores_bad_settings = true,
    .run = run,
};
