/* Applying and undoing an activation. templates/undo.* and apply.* do the same in each shell. */
#include "shell/activation.h"

#include "platform/os.h"
#include "shell/build_variables.h"

static const char *const kinds[] = {
    [CE_VARIABLE_SET] = "set",      [CE_VARIABLE_DEFAULT] = "default",
    [CE_VARIABLE_PREPEND] = "list", [CE_VARIABLE_LIBRARY] = "list",
    [CE_VARIABLE_FLAG] = "flags",
};

typedef struct {
    const char *name;
    const char *value; /* NULL is unset */
} assignment;

/* This process's variables, with changes laid over them. */
typedef struct {
    ce_arena *arena;
    CE_VEC(assignment) changed;
} overlay;

static assignment *find(const overlay *o, const char *name)
{
    for (size_t i = 0; i < o->changed.len; i++)
        if (ce_streq(o->changed.at[i].name, name))
            return &o->changed.at[i];
    return NULL;
}

static const char *get(const overlay *o, const char *name)
{
    const assignment *known = find(o, name);
    return known ? known->value : ce_os_getenv(o->arena, name);
}

static void put(overlay *o, const char *name, const char *value)
{
    assignment *known = find(o, name);
    if (known)
        known->value = value;
    else
        CE_PUSH(o->arena, o->changed, (assignment){.name = name, .value = value});
}

static const char *new_key(ce_arena *arena, const char *name)
{
    return ce_format(arena, "_CUDAENV_NEW_%s", name);
}

static const char *old_key(ce_arena *arena, const char *name)
{
    return ce_format(arena, "_CUDAENV_OLD_%s", name);
}

/* Takes out only the first occurrence, since a later one was the user's. */
static const char *list_without(ce_arena *arena, const char *list, const char *item, char separator)
{
    const char *padded = ce_format(arena, "%c%s%c", separator, list, separator);
    const char *needle = ce_format(arena, "%c%s%c", separator, item, separator);
    const char *at = strstr(padded, needle);
    if (!at)
        return list;
    const char *rest =
        ce_format(arena, "%.*s%s", (int)(at - padded) + 1, padded, at + strlen(needle));
    return rest[1] ? ce_strndup(arena, rest + 1, strlen(rest) - 2) : "";
}

const char *ce_value_without(ce_arena *arena, const char *value, const char *ours, char separator)
{
    if (!separator)
        return ce_streq(value, ours) ? "" : value;
    /* A flag may hold a quoted path with spaces, so flags go out in one piece. */
    if (separator == ' ')
        return list_without(arena, value, ours, separator);
    ce_strs folders = ce_split(arena, ours, (const char[]){separator, '\0'});
    for (size_t i = 0; i < folders.len; i++)
        value = list_without(arena, value, folders.at[i], separator);
    return value;
}

static char separator_of(const char *kind)
{
    if (ce_streq(kind, kinds[CE_VARIABLE_FLAG]))
        return ' ';
    if (ce_streq(kind, kinds[CE_VARIABLE_PREPEND]))
        return ce_os_list_separator();
    return '\0';
}

static void undo(overlay *o)
{
    ce_strs record = ce_split(o->arena, get(o, CE_RECORD_VARIABLE), " ");
    for (size_t i = 0; i < record.len; i++) {
        ce_strs step = ce_split(o->arena, record.at[i], ".");
        if (step.len != 2 || !ce_is_variable_name(step.at[0]))
            continue;
        const char *name = step.at[0], *now = get(o, name), *ours = get(o, new_key(o->arena, name));
        if (!ce_is_empty(now) && ours) {
            const char *left = ce_value_without(o->arena, now, ours, separator_of(step.at[1]));
            put(o, name, *left ? left : get(o, old_key(o->arena, name)));
        }
        put(o, new_key(o->arena, name), NULL);
        put(o, old_key(o->arena, name), NULL);
    }
    put(o, CE_RECORD_VARIABLE, NULL);
}

static void apply(overlay *o, const ce_variable *variable)
{
    const char *now = get(o, variable->name), *value = variable->value;
    char separator = separator_of(kinds[variable->action]);
    if (ce_names_flag_file(variable->name, now))
        return;
    /* Setting PATH takes away the folders that are searched without one. */
    if (!now && ce_streq(variable->name, "PATH"))
        now = ce_os_default_path();
    if (separator && !ce_is_empty(now)) {
        put(o, variable->name, ce_format(o->arena, "%s%c%s", value, separator, now));
        return;
    }
    put(o, old_key(o->arena, variable->name), now);
    if (variable->action != CE_VARIABLE_DEFAULT || ce_is_empty(now))
        put(o, variable->name, value);
}

static void record(overlay *o, ce_strs steps, ce_variables merged)
{
    for (size_t i = 0; i < merged.len; i++) {
        const ce_variable *variable = &merged.at[i];
        put(o, new_key(o->arena, variable->name), variable->value);
        CE_PUSH(o->arena, steps,
                ce_format(o->arena, "%s.%s", variable->name, kinds[variable->action]));
    }
    put(o, CE_RECORD_VARIABLE, ce_join(o->arena, steps, " "));
}

static const char *as_change(ce_arena *arena, const assignment *change)
{
    return change->value ? ce_format(arena, "%s=%s", change->name, change->value) : change->name;
}

static ce_strs as_changes(const overlay *o)
{
    ce_strs changes = {0};
    for (size_t i = 0; i < o->changed.len; i++)
        CE_PUSH(o->arena, changes, as_change(o->arena, &o->changed.at[i]));
    return changes;
}

ce_strs ce_activation_record(ce_arena *arena, ce_variables merged)
{
    overlay o = {.arena = arena};
    record(&o, (ce_strs){0}, merged);
    return as_changes(&o);
}

ce_strs ce_changes_extend(ce_arena *arena, ce_strs changes, ce_variables merged)
{
    overlay o = {.arena = arena};
    for (size_t i = 0; i < changes.len; i++) {
        const char *change = changes.at[i], *equals = strchr(change, '=');
        put(&o, ce_strndup(arena, change, strcspn(change, "=")), equals ? equals + 1 : NULL);
    }
    for (size_t i = 0; i < merged.len; i++)
        apply(&o, &merged.at[i]);
    record(&o, ce_split(arena, get(&o, CE_RECORD_VARIABLE), " "), merged);
    return as_changes(&o);
}

ce_strs ce_env_changes(ce_ctx *ctx, const ce_env *env, bool no_libs)
{
    overlay o = {.arena = ctx->arena};
    undo(&o);
    if (env) {
        ce_variables merged = ce_variables_merge(o.arena, ce_session_variables(ctx, env),
                                                 ce_os_list_separator(), no_libs);
        ce_demote_rival_headers(o.arena, env, get(&o, "CPATH"), &merged);
        for (size_t i = 0; i < merged.len; i++)
            apply(&o, &merged.at[i]);
        record(&o, (ce_strs){0}, merged);
    }
    ce_strs changes = {0};
    for (size_t i = 0; i < o.changed.len; i++)
        if (!ce_streq(o.changed.at[i].value, ce_os_getenv(o.arena, o.changed.at[i].name)))
            CE_PUSH(o.arena, changes, as_change(o.arena, &o.changed.at[i]));
    return changes;
}

const char *ce_changed_value(ce_arena *arena, ce_strs changes, const char *name)
{
    const char *value = ce_os_getenv(arena, name);
    size_t length = strlen(name);
    for (size_t i = 0; i < changes.len; i++)
        if (ce_starts_with(changes.at[i], name) && strcspn(changes.at[i], "=") == length)
            value = changes.at[i][length] ? changes.at[i] + length + 1 : NULL;
    return value;
}
