#include "shell/persist.h"

#include "platform/desktop.h"
#include "platform/os.h"
#include "platform/presence.h"
#include "shell/activation.h"
#include "shell/notices.h"

enum { FORMAT = 1, LARGEST_RECORD = 1024 * 1024, LONGEST_VALUE = 32766, LONGEST_FOR_CMD = 8191 };

static const char *record_path(ce_ctx *ctx)
{
    return ce_home_path(ctx, "persisted.json");
}

/* Gives NULL when nothing is persisted. */
static ce_error *read_record(ce_ctx *ctx, json_t **record)
{
    const char *path = record_path(ctx);
    char *text = NULL;
    *record = NULL;
    bool there = false;
    CE_TRY(ce_look_for(path, &there));
    if (!there)
        return NULL;
    CE_TRY(ce_read_text(ctx->arena, path, LARGEST_RECORD, &text));
    ce_error *err = ce_json_parse(ctx->arena, text, record);
    if (err)
        ce_hint(err, "delete it, and check the variables in \"Edit environment variables for your "
                     "account\"");
    else
        err = ce_json_check_format(*record, FORMAT);
    return ce_context(err, "%s", ce_os_native_path(ctx->arena, path));
}

/* A value that is still as it was before was never changed, or has been restored already. */
static ce_error *undo_change(ce_arena *arena, const json_t *change)
{
    const char *name = ce_json_get(change, "name"), *ours = ce_json_get(change, "ours");
    const char *separator = ce_json_get(change, "separator");
    ce_stored_text now, before = {.text = ce_json_get(change, "before"),
                                  .expands = ce_json_get_bool(change, "expands")};
    if (!name || !ours)
        return NULL;
    CE_TRY(ce_os_desktop_variable(arena, CE_SCOPE_USER, name, &now));
    if (!now.text || ce_streq(now.text, before.text))
        return NULL;
    now.text = ce_value_without(arena, now.text, ours, *(separator ? separator : ""));
    bool emptied = !*now.text;
    if (emptied && separator && !ce_is_empty(before.text))
        before.text = NULL; /* the user has taken the other entries out */
    return ce_os_set_desktop_variable(name, emptied ? before : now);
}

static ce_error *undo(ce_ctx *ctx)
{
    json_t *record, *change;
    size_t index;
    CE_TRY(read_record(ctx, &record));
    json_array_foreach (json_object_get(record, "changes"), index, change)
        CE_TRY(undo_change(ctx->arena, change));
    return record ? ce_os_remove(record_path(ctx)) : NULL;
}

static ce_error *check_length(ce_ctx *ctx, const char *name, ce_stored_text value)
{
    ce_stored_text machine = {0};
    if (ce_streq(name, "PATH"))
        CE_TRY(ce_os_desktop_variable(ctx->arena, CE_SCOPE_MACHINE, name, &machine));
    size_t length = strlen(ce_os_expand(ctx->arena, value)) +
                    (machine.text ? strlen(ce_os_expand(ctx->arena, machine)) + 1 : 0);
    if (length > LONGEST_VALUE)
        return ce_hint(ce_fail(CE_FAILED, "%s would have %zu characters, and Windows allows %d",
                               name, length, LONGEST_VALUE),
                       "remove entries that you no longer need, or use `cudaenv link`");
    if (length > LONGEST_FOR_CMD)
        ce_warn(ctx, "%s has %zu characters; cmd.exe ignores a variable with more than %d", name,
                length, LONGEST_FOR_CMD);
    return NULL;
}

/* Adds the change to the list, unless the variable is to be left alone. */
static ce_error *plan_change(ce_ctx *ctx, const ce_variable *variable, json_t *changes)
{
    ce_stored_text before, machine;
    CE_TRY(ce_os_desktop_variable(ctx->arena, CE_SCOPE_USER, variable->name, &before));
    CE_TRY(ce_os_desktop_variable(ctx->arena, CE_SCOPE_MACHINE, variable->name, &machine));
    if (variable->action == CE_VARIABLE_DEFAULT && (before.text || machine.text))
        return NULL;
    const char *separator = NULL;
    if (variable->action == CE_VARIABLE_PREPEND)
        separator = ";";
    else if (variable->action == CE_VARIABLE_FLAG)
        separator = " ";
    /* Only for PATH does Windows join the machine's value to the user's. */
    ce_stored_text rest = before.text || ce_streq(variable->name, "PATH") ? before : machine;
    if (ce_names_flag_file(variable->name, rest.text))
        return NULL;
    ce_stored_text after = {.text = variable->value, .expands = false};
    if (separator && !ce_is_empty(rest.text))
        after = (ce_stored_text){
            .text = ce_format(ctx->arena, "%s%s%s", variable->value, separator, rest.text),
            .expands = rest.expands};
    CE_TRY(check_length(ctx, variable->name, after));
    json_t *change = ce_json_add_object(changes);
    ce_json_set(change, "name", variable->name);
    ce_json_set(change, "ours", before.text ? variable->value : after.text);
    ce_json_set(change, "separator", separator);
    ce_json_set(change, "before", before.text);
    ce_json_set_bool(change, "expands", before.text ? before.expands : after.expands);
    ce_json_set(change, "after", after.text);
    return NULL;
}

/* The record is written first, so that a later run can undo whatever part was done. */
static ce_error *apply(ce_ctx *ctx, const ce_env *env)
{
    json_t *record = ce_json_own(ctx->arena, json_pack("{si}", "format", FORMAT)), *change;
    ce_json_set(record, "name", env->name);
    json_t *changes = ce_json_set_array(record, "changes");
    ce_variables merged = ce_variables_merge(ctx->arena, ce_env_variables(ctx, env), ';', false);
    /* Marked as active, it would win over every project's .cuda-version. */
    for (size_t i = 0; i < merged.len; i++)
        if (!ce_streq(merged.at[i].name, CE_ACTIVE_VARIABLE) &&
            !ce_streq(merged.at[i].name, CE_PREFIX_VARIABLE))
            CE_TRY(plan_change(ctx, &merged.at[i], changes));
    const char *text = ce_json_text(ctx->arena, record);
    CE_TRY(ce_replace_file(record_path(ctx), text, strlen(text)));
    size_t index;
    json_array_foreach (changes, index, change) {
        bool expands = ce_json_get(change, "separator") && ce_json_get_bool(change, "expands");
        CE_TRY(ce_os_set_desktop_variable(
            ce_json_get(change, "name"),
            (ce_stored_text){.text = ce_json_get(change, "after"), .expands = expands}));
    }
    return NULL;
}

static ce_error *replace_persisted(ce_ctx *ctx, const ce_env *env)
{
    ce_file_lock *lock = NULL;
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(ce_home_path(ctx, "locks")));
    CE_TRY(ce_os_lock(&lock, ce_home_path(ctx, "locks/persisted"), CE_LOCK_ALONE, true));
    ce_error *err = undo(ctx);
    if (!err && env)
        err = apply(ctx, env);
    ce_os_unlock(lock);
    ce_os_announce_variables();
    return err;
}

ce_error *ce_env_persist(ce_ctx *ctx, const ce_env *env)
{
    if (!ce_os_is_windows())
        return ce_hint(ce_fail(CE_UNSUPPORTED, "--persist is for Windows"),
                       "put `cudaenv activate` after the hook in your shell's start-up file; for "
                       "an editor, use `cudaenv link`");
    CE_TRY(ce_env_check_usable(ctx, env));
    CE_TRY(replace_persisted(ctx, env));
    const char *notice = ce_system_path_notice(ctx->arena, env);
    if (notice)
        ce_warn(ctx, "%s", notice);
    return NULL;
}

ce_error *ce_env_unpersist(ce_ctx *ctx)
{
    bool there = false;
    CE_TRY(ce_look_for(record_path(ctx), &there));
    return there ? replace_persisted(ctx, NULL) : NULL;
}

const char *ce_env_persisted_name(ce_ctx *ctx)
{
    json_t *record;
    ce_error *err = read_record(ctx, &record);
    if (err)
        ce_warn(ctx, "what `default --persist` set is left as it is: %s", err->message);
    return ce_ok(err) ? ce_json_get(record, "name") : NULL;
}
