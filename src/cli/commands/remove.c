#include "ops/remove.h"
#include "cli/output.h"
#include "config/command_word.h"
#include "platform/os.h"
#include "prefix/environments.h"

static ce_strs names_of(ce_arena *arena, const ce_removed *removed, bool with_adopted)
{
    ce_strs names = {0};
    for (size_t i = 0; i < removed->envs.len; i++)
        if (with_adopted || !removed->envs.at[i].adopted)
            CE_PUSH(arena, names, removed->envs.at[i].name);
    return names;
}

static void say_json(ce_cli *cli, const ce_removed *removed)
{
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_strs names = names_of(cli->arena, removed, true);
    if (cli->args.len == 1 && names.len == 1)
        ce_json_set(json, "removed", names.at[0]);
    else
        ce_json_set_strs(json, "removed", names);
    ce_json_set_int(json, "freed_bytes", removed->freed.bytes);
    ce_say_json(cli, json);
}

static void say_text(ce_cli *cli, const ce_removed *removed)
{
    bool dry_run = cli->ctx->dry_run;
    for (size_t i = 0; i < removed->envs.len; i++) {
        const ce_removed_env *env = &removed->envs.at[i];
        if (env->adopted)
            ce_say(cli, "%s %s; its files in %s are untouched", dry_run ? "Would forget" : "Forgot",
                   env->name, ce_os_native_path(cli->arena, env->adopted));
    }
    ce_strs names = names_of(cli->arena, removed, false);
    if (names.len)
        ce_say(cli, "%s %s%s and %s %s", dry_run ? "Would remove" : "Removed",
               ce_join_prose(cli->arena, names, "and"), names.len > 1 ? "," : "",
               dry_run ? "free" : "freed", ce_human_size(cli->arena, removed->freed.bytes));
}

static void warn_of_users(ce_ctx *ctx, const ce_removed_env *env)
{
    for (size_t i = 0; i < env->links.len; i++) {
        const char *word = ce_command_word(ctx->arena, env->links.at[i]);
        ce_warn(ctx,
                "%s is linked to %s, and %s its CUDA: run `cudaenv link NAME --python %s` or "
                "`cudaenv unlink %s`",
                env->links.at[i], env->name, ctx->dry_run ? "would lose" : "has lost", word, word);
    }
    if (!ctx->dry_run && ce_streq(ce_env_active_name(ctx), env->name))
        ce_warn(ctx, "%s is still active in this shell: run `cudaenv deactivate`", env->name);
}

static ce_error *choose(ce_cli *cli, ce_strs *names)
{
    *names = cli->args;
    bool all = ce_flag(cli, "all");
    if (all == (cli->args.len > 0))
        return ce_hint(
            ce_fail(CE_USAGE, all ? "--all takes no names" : "`cudaenv remove` needs an argument"),
            "usage: cudaenv remove NAME...");
    CE_TRY(all ? ce_removable_names(cli->ctx, names) : NULL);
    if (!names->len)
        ce_note(cli->ctx, "You have no environment to remove");
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    ce_strs names;
    ce_removed removed;
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    CE_TRY(choose(cli, &names));
    ce_error *err = ce_remove_envs(cli->ctx, names, &removed);
    if (!cli->json)
        say_text(cli, &removed);
    else if (!err)
        say_json(cli, &removed);
    for (size_t i = 0; i < removed.envs.len; i++)
        warn_of_users(cli->ctx, &removed.envs.at[i]);
    if (!removed.envs.len)
        return err;
    return ce_context(err, "after removing %s",
                      ce_join_prose(cli->arena, names_of(cli->arena, &removed, true), "and"));
}

static const ce_option options[] = {
    {.name = "all", .help = "Remove every environment of your own"},
    {.name = "dry-run", .help = "Say what would go, and change nothing"},
    {0},
};

const ce_command ce_cmd_remove = {
    .name = "remove",
    .aliases = "rm uninstall",
    .group = CE_GROUP_INSTALL,
    .arguments = "NAME...",
    .summary = "Delete environments",
    .description = "Also frees the files that no other environment shares. Files that you "
                   "added to one are set aside. An adopted toolkit is only forgotten.\n"
                   "If a name is wrong, nothing is removed. A warning names each virtual "
                   "environment that is linked to one of them.",
    .examples = "cudaenv remove 11.8 12.4 --dry-run",
    .options = options,
    .max_args = CE_ANY_NUMBER,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
