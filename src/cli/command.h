/* The command table. Parsing, help, the man page and completions all read it.
 * commands/NAME.c defines `const ce_command ce_cmd_NAME`, and the build lists it. */
#pragma once

#include "config/context.h"

/* What a shell may offer for a value. */
typedef enum {
    CE_COMPLETE_NOTHING,
    CE_COMPLETE_FILE,
    CE_COMPLETE_FOLDER,
    CE_COMPLETE_ENV,
    CE_COMPLETE_VERSION,
    CE_COMPLETE_PART,      /* what --with takes */
    CE_COMPLETE_HELD_PART, /* those of them that the environment holds */
    CE_COMPLETE_TARGET,    /* what --for takes: a framework or a file */
    CE_COMPLETE_PROGRAM,
    CE_COMPLETE_SHELL,
    CE_COMPLETE_SETTING,
    CE_COMPLETE_COMMAND,
} ce_completion;

typedef struct {
    const char *name;  /* without dashes; NULL ends a list */
    const char *value; /* its placeholder, such as "FILE"; NULL for a switch */
    const char *help;
    const char *choices; /* "a|b|c" when only these are allowed */
    ce_completion complete;
    char letter;
    bool repeats;
} ce_option;

#define CE_DRY_RUN_OPTION                                                                          \
    {                                                                                              \
        .name = "dry-run", .help = "Say what would change, and change nothing"                     \
    }

typedef enum {
    CE_GROUP_INSTALL,
    CE_GROUP_USE,
    CE_GROUP_DIAGNOSE,
    CE_GROUP_PROVISION,
    CE_GROUP_SETUP,
    CE_GROUP_HIDDEN, /* for cudaenv's own use, and listed nowhere */
} ce_group;

extern const char *const ce_group_titles[CE_GROUP_HIDDEN];

typedef struct ce_cli ce_cli;

enum { CE_ANY_NUMBER = 1 << 20 };

typedef struct {
    const char *name;
    const char *aliases; /* other names that work in its place, joined by spaces */
    ce_group group;
    const char *arguments;   /* "[NAME]" */
    const char *summary;     /* one line with no full stop */
    const char *description; /* paragraphs, unwrapped, with "\n" between them */
    const char *examples;    /* command lines with "\n" between them */
    const ce_option *options;
    const ce_option *shared_options; /* a second list, which other commands use too */
    size_t min_args, max_args;
    ce_completion complete;
    bool takes_command;        /* what follows `--` goes to `rest` instead of `args` */
    bool dashes_optional;      /* without `--`, `rest` is the first argument and all after it */
    bool changes_shell;        /* the hook evaluates what it prints */
    bool ignores_bad_settings; /* runs even when the settings cannot be read */
    ce_error *(*run)(ce_cli *cli);
} ce_command;

extern const ce_command *const ce_commands[]; /* ends with NULL */
extern const ce_option ce_global_options[];

typedef struct {
    const ce_option *option;
    const char *value;
} ce_given;

/* One run of one command. */
struct ce_cli {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_command *command;
    ce_strs args, rest;
    bool saw_dashes;
    CE_VEC(ce_given) given;
    bool json, quiet;
    int status; /* the exit status when `run` returns no error */
    bool output_failed;
};

/* Fills in the command, its arguments and options; `json` is right even when it fails. */
ce_error *ce_cli_parse(ce_cli *cli, ce_strs words);

/* Reads the options at the start of `rest`, and takes them out of it. */
ce_error *ce_cli_parse_rest(ce_cli *cli);

/* Its name, and then its aliases. */
ce_strs ce_command_names(ce_arena *arena, const ce_command *command);

/* Takes a name or an alias. CE_USAGE, with a suggestion, when there is none of that name. */
ce_error *ce_command_find(ce_arena *arena, const char *name, const ce_command **out);

typedef CE_VEC(const ce_option *) ce_options;
/* The command's own options, without the global ones. */
ce_options ce_command_options(ce_arena *arena, const ce_command *command);

bool ce_flag(const ce_cli *cli, const char *option);
const char *ce_value(const ce_cli *cli, const char *option); /* NULL when not given */
ce_strs ce_values(const ce_cli *cli, const char *option);
const char *ce_arg(const ce_cli *cli, size_t index); /* NULL when not given */
