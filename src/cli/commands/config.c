#include "base/text.h"
#include "cli/output.h"
#include "config/settings_file.h"
#include "config/sudo.h"
#include "platform/os.h"

static const char *shown_value(ce_cli *cli, const ce_settings *settings, ce_setting_id id)
{
    const char *value = settings->of[id].value;
    if (!value)
        return NULL;
    return strstr(value, "://") ? ce_redact(cli->arena, value)
                                : ce_os_native_path(cli->arena, value);
}

static void describe(ce_cli *cli, const ce_settings *settings, ce_setting_id id, json_t *json)
{
    ce_json_set(json, "value", shown_value(cli, settings, id));
    ce_json_set(json, "origin", settings->of[id].origin);
}

static void show_all(ce_cli *cli, const ce_settings *settings)
{
    json_t *root = ce_json_own(cli->arena, json_object());
    json_t *all = ce_json_set_object(root, "settings");
    ce_table table = {0};
    for (int i = 0; i < CE_SETTING_COUNT; i++) {
        ce_setting_id id = (ce_setting_id)i;
        const ce_setting_info *info = &ce_setting_infos[id];
        const char *value = shown_value(cli, settings, id);
        describe(cli, settings, id, ce_json_set_object(all, info->key));
        CE_PUSH(cli->arena, table,
                CE_STRS(cli->arena, info->key,
                        value ? value : ce_format(cli->arena, "(%s)", info->fallback),
                        settings->of[id].origin));
    }
    if (cli->json)
        ce_say_json(cli, root);
    else
        ce_say_table(cli, "", table);
}

static void show_one(ce_cli *cli, const ce_settings *settings, ce_setting_id id)
{
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set(json, "key", ce_setting_infos[id].key);
    describe(cli, settings, id, json);
    if (cli->json)
        ce_say_json(cli, json);
    else if (settings->of[id].value)
        ce_say(cli, "%s", shown_value(cli, settings, id));
    else
        ce_note(cli->ctx, "%s is not set (%s)", ce_setting_infos[id].key,
                ce_setting_infos[id].fallback);
}

/* In the site's file, "~" must remain each user's own folder. */
static ce_error *keep_personal(ce_arena *arena, ce_setting_id id, const char *typed,
                               const char **stored)
{
    bool is_list = ce_setting_infos[id].kind == CE_VALUE_FOLDERS;
    ce_strs values = is_list ? ce_folders_split(arena, typed) : CE_STRS(arena, typed);
    for (size_t i = 0; i < values.len; i++)
        if (!ce_starts_with(values.at[i], "~/") && !ce_streq(values.at[i], "~"))
            CE_TRY(ce_setting_parse(arena, id, values.at[i], NULL, &values.at[i]));
    *stored = ce_folders_join(arena, values);
    return NULL;
}

static ce_error *change(ce_cli *cli, ce_setting_id id, const char *typed)
{
    ce_settings_owner owner = ce_flag(cli, "site") ? CE_FILE_OF_SITE : CE_FILE_OF_USER;
    const char *key = ce_setting_infos[id].key, *value = NULL;
    if (!ce_is_empty(typed))
        CE_TRY(ce_recode(ce_setting_parse(cli->arena, id, typed, NULL, &value), CE_USAGE));
    const char *stored = value;
    if (owner == CE_FILE_OF_SITE && value)
        CE_TRY(keep_personal(cli->arena, id, typed, &stored));
    if (owner == CE_FILE_OF_USER)
        CE_TRY(ce_sudo_check_settings(cli->ctx));
    CE_TRY(ce_settings_write(cli->arena, &cli->ctx->settings, owner, id, stored));
    const char *path = ce_settings_path(cli->arena, owner);
    ce_note(cli->ctx, "%s %s in %s", value ? "Set" : "Unset", key,
            ce_os_native_path(cli->arena, path));
    ce_settings now;
    ce_error *err = ce_settings_load(cli->arena, &now);
    if (err)
        ce_warn(cli->ctx, "%s", err->message);
    else if (value && !ce_streq(now.of[id].value, value))
        ce_warn(cli->ctx, "%s overrides it", now.of[id].origin);
    ce_error_free(err);
    if (cli->json)
        show_one(cli, &now, id);
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    ce_setting_id id = CE_SETTING_HOME;
    bool unset = ce_flag(cli, "unset");
    if ((unset && cli->args.len != 1) || (ce_flag(cli, "site") && !unset && cli->args.len != 2))
        return ce_hint(ce_fail(CE_USAGE, "nothing to change"),
                       "use `cudaenv config [--site] KEY VALUE` or `cudaenv config [--site] "
                       "--unset KEY`");
    if (cli->args.len)
        CE_TRY(ce_setting_find(cli->arena, cli->args.at[0], &id));
    if (unset || cli->args.len == 2)
        return change(cli, id, ce_arg(cli, 1));
    ce_settings settings;
    CE_TRY(ce_settings_load(cli->arena, &settings));
    if (cli->args.len)
        show_one(cli, &settings, id);
    else
        show_all(cli, &settings);
    return NULL;
}

static const ce_option options[] = {
    {.name = "unset", .help = "Remove the key from the file"},
    {.name = "site", .help = "Change the site's file instead of yours"},
    {0},
};

const ce_command ce_cmd_config = {
    .name = "config",
    .group = CE_GROUP_SETUP,
    .arguments = "[KEY [VALUE]]",
    .summary = "Show settings and where each comes from, or set one",
    .description = "A variable wins over your file, which wins over the site's. Passwords in URLs "
                   "are never shown.",
    .examples = "cudaenv config\n"
                "cudaenv config home /scratch/cudaenv\n"
                "cudaenv config --unset mirror",
    .options = options,
    .max_args = 2,
    .complete = CE_COMPLETE_SETTING,
    .ignores_bad_settings = true,
    .run = run,
};
