#include "prefix/variable.h"

static const char *const actions[] = {
    [CE_VARIABLE_SET] = "set",         [CE_VARIABLE_DEFAULT] = "default",
    [CE_VARIABLE_PREPEND] = "prepend", [CE_VARIABLE_LIBRARY] = "library",
    [CE_VARIABLE_FLAG] = "flag",
};

const char *ce_variable_action_name(ce_variable_action action)
{
    return actions[action];
}

bool ce_is_variable_name(const char *name)
{
    if (ce_is_empty(name) || ce_is_digit(*name))
        return false;
    for (const char *c = name; *c; c++)
        if (!ce_is_alpha(*c) && !ce_is_digit(*c) && *c != '_')
            return false;
    return true;
}

bool ce_names_flag_file(const char *name, const char *value)
{
    return ce_streq(name, CE_XLA_FLAGS) && !ce_is_empty(value) && *value != '-' && *value != ' ';
}

void ce_variables_add(ce_arena *arena, ce_variables *list, ce_variable variable)
{
    for (size_t i = 0; i < list->len; i++)
        if (ce_streq(list->at[i].name, variable.name) &&
            ce_streq(list->at[i].value, variable.value))
            return;
    CE_PUSH(arena, *list, variable);
}

json_t *ce_variables_to_json(ce_variables list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list.len; i++) {
        json_t *item = ce_json_add_object(array);
        ce_json_set(item, "name", list.at[i].name);
        ce_json_set(item, "value", list.at[i].value);
        ce_json_set(item, "action", actions[list.at[i].action]);
    }
    return array;
}

static bool read_action(const char *name, ce_variable_action *out)
{
    for (size_t i = 0; i < CE_COUNT(actions); i++) {
        if (ce_streq(actions[i], name)) {
            *out = (ce_variable_action)i;
            return true;
        }
    }
    return false;
}

ce_error *ce_variables_from_json(ce_arena *arena, const json_t *array, ce_variables *out)
{
    *out = (ce_variables){0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        ce_variable variable = {.name = ce_json_get(item, "name"),
                                .value = ce_json_get(item, "value")};
        if (!ce_is_variable_name(variable.name) || !variable.value ||
            !read_action(ce_json_get(item, "action"), &variable.action))
            return ce_fail(CE_BAD_INPUT, "\"variables\" is missing or not valid");
        CE_PUSH(arena, *out, variable);
    }
    return NULL;
}
