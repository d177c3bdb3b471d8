/* A change that activation makes to one variable. */
#pragma once

#include "base/json.h"

typedef enum {
    CE_VARIABLE_SET,
    CE_VARIABLE_DEFAULT, /* unless the user has set it */
    CE_VARIABLE_PREPEND, /* one folder, in front of a PATH-like list */
    CE_VARIABLE_LIBRARY, /* the same, but left out by --no-libs */
    CE_VARIABLE_FLAG,    /* one word, added to a list joined by spaces */
} ce_variable_action;

typedef struct {
    const char *name;
    const char *value; /* "{prefix}" stands for the prefix */
    ce_variable_action action;
} ce_variable;

typedef CE_VEC(ce_variable) ce_variables;

const char *ce_variable_action_name(ce_variable_action action); /* "set", "prepend"... */

/* Whether every shell takes it as a variable's name. */
bool ce_is_variable_name(const char *name);

/* XLA takes the value of this variable for a file's name, unless it starts with a flag. A flag put
 * in front of such a name would hide the file, so the variable is then left alone. */
#define CE_XLA_FLAGS "XLA_FLAGS"
bool ce_names_flag_file(const char *name, const char *value);

/* Adds a variable, unless one with that name and value is there. */
void ce_variables_add(ce_arena *arena, ce_variables *list, ce_variable variable);

json_t *ce_variables_to_json(ce_variables list); /* a new reference */
ce_error *ce_variables_from_json(ce_arena *arena, const json_t *array, ce_variables *out);
