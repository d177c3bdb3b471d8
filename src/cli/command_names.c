/* Finding a command by what was typed. */
#include "cli/command.h"

/* What people type out of habit from other tools, and what does that here. */
static const struct {
    const char *typed; /* joined by spaces */
    const char *hint;
} habits[] = {
    {.typed = "delete", .hint = "did you mean `cudaenv remove`?"},
    {.typed = "create new", .hint = "did you mean `cudaenv install`?"},
    {.typed = "clean prune", .hint = "did you mean `cudaenv gc`?"},
    {.typed = "check", .hint = "did you mean `cudaenv doctor`?"},
    {.typed = "switch", .hint = "did you mean `cudaenv activate`?"},
    {.typed = "local", .hint = "did you mean `cudaenv pin`?"},
    {.typed = "global", .hint = "did you mean `cudaenv default`?"},
    {.typed = "current status", .hint = "`cudaenv show` describes the environment in use"},
    {.typed = "env envs",
     .hint = "`cudaenv list` lists the environments, and `cudaenv activate --json` prints the "
             "variables of one"},
    {.typed = "search available",
     .hint = "`cudaenv list --available` lists the releases that can be installed"},
    {.typed = "outdated", .hint = "did you mean `cudaenv list --outdated`?"},
    {.typed = "du size",
     .hint = "`cudaenv list` shows the sizes, and `cudaenv gc --dry-run` what can be freed"},
    {.typed = "export", .hint = "`cudaenv freeze -o FILE` writes a lock of what is installed"},
    {.typed = "import restore", .hint = "`cudaenv sync FILE` installs what a lock names"},
    {.typed = "rename mv clone copy",
     .hint = "`cudaenv freeze NAME -o FILE` and then `cudaenv sync FILE --name NEW` make the same "
             "environment under a new name, from the same files"},
    {.typed = "version versions",
     .hint = "`cudaenv --version` prints cudaenv's own, and `cudaenv list` those of CUDA"},
    {.typed = "self",
     .hint = "update or uninstall cudaenv with what installed it; `cudaenv init --uninstall` takes "
             "its hook out of your start-up file"},
};

ce_strs ce_command_names(ce_arena *arena, const ce_command *command)
{
    const char *aliases = command->aliases ? command->aliases : "";
    return ce_split(arena, ce_format(arena, "%s %s", command->name, aliases), " ");
}

ce_error *ce_command_find(ce_arena *arena, const char *name, const ce_command **out)
{
    ce_strs names = {0};
    for (const ce_command *const *command = ce_commands; *command; command++) {
        if (ce_streq((*command)->name, name) ||
            ce_strs_has(ce_split(arena, (*command)->aliases, " "), name)) {
            *out = *command;
            return NULL;
        }
        if ((*command)->group == CE_GROUP_HIDDEN)
            continue;
        ce_strs own = ce_command_names(arena, *command);
        for (size_t i = 0; i < own.len; i++)
            CE_PUSH(arena, names, own.at[i]);
    }
    ce_error *err = ce_fail(CE_USAGE, "there is no command \"%.100s\"", name);
    for (size_t i = 0; i < CE_COUNT(habits); i++)
        if (ce_strs_has(ce_split(arena, habits[i].typed, " "), name))
            return ce_hint(err, "%s", habits[i].hint);
    const char *guess = ce_suggest(name, names);
    return guess ? ce_hint(err, "did you mean `cudaenv %s`?", guess)
                 : ce_hint(err, "`cudaenv help` lists the commands");
}
