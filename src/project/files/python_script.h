/* Works out what it can of a Python script's values: strings, lists, dictionaries, and which file
 * some lines came from. Nothing is run, and whatever else the script computes is unknown. */
#pragma once

#include "base/map.h"
#include "project/files/python_tokens.h"

typedef enum {
    CE_PY_UNKNOWN,
    CE_PY_FALSE, /* None too */
    CE_PY_TRUE,
    CE_PY_TEXT,
    CE_PY_TEXT_START, /* a string of which only the start is known */
    CE_PY_LINES,      /* what was read from the file that `text` names */
    CE_PY_LIST,
    CE_PY_DICT,
} ce_py_kind;

typedef struct ce_py_value ce_py_value;

typedef struct {
    const char *key; /* in a dictionary, or of a named argument; the last of its name counts */
    ce_py_value *value;
    bool doubtful; /* it was added under a condition that could not be decided */
} ce_py_item;

struct ce_py_value {
    ce_py_kind kind;
    const char *text;
    size_t line;
    CE_VEC(ce_py_item) items;
};

/* The tokens from `at` up to `end`. */
typedef struct {
    size_t at, end;
} ce_py_span;

typedef struct {
    ce_arena *arena;
    ce_py_tokens tokens;
    const char *platform; /* or NULL */
    ce_py_value *setup;   /* the arguments of setup(), or NULL */
    size_t work;          /* see ce_py_spend() */

    ce_map globals, *locals; /* to indexes of `values` */
    ce_map functions;        /* to the index of the token "def" */
    CE_VEC(ce_py_value *) values;
    ce_py_value *returned, *last_opened;
    int depth;
    bool doubtful, has_returned;
} ce_py_script;

/* Follows the script. Fill in the first three members. */
void ce_py_follow(ce_py_script *script);
/* Counts work, and says whether to go on, so that no script takes long. */
bool ce_py_spend(ce_py_script *script, size_t amount);
/* The item under a key, or NULL. */
ce_py_value *ce_py_item_of(ce_py_script *script, const ce_py_value *dict, const char *key);

/* The rest is for python_statements.c, python_expressions.c and python_calls.c. */

enum { CE_PY_DEEPEST = 100 };

ce_py_value *ce_py_new(ce_py_script *script, ce_py_kind kind, const char *text, size_t line);
ce_py_value *ce_py_unknown(ce_py_script *script);
ce_py_value *ce_py_variable(ce_py_script *script, const char *name); /* NULL when it is not set */
/* The first such token outside brackets, or the span's end. */
size_t ce_py_find(ce_py_script *script, ce_py_span span, const char *word);
ce_py_value *ce_py_evaluate(ce_py_script *script, ce_py_span span);
/* What stands between commas, with the names of arguments or the keys of a dictionary. */
ce_py_value *ce_py_items(ce_py_script *script, ce_py_span span, ce_py_kind kind);
ce_py_kind ce_py_truth(const ce_py_value *value); /* unknown, false or true */
void ce_py_extend(ce_py_script *script, ce_py_value *list, ce_py_value *more, bool doubtful);
ce_py_value *ce_py_add(ce_py_script *script, ce_py_value *left, ce_py_value *right);
ce_py_value *ce_py_join_path(ce_py_script *script, ce_py_value *left, ce_py_value *right);
/* The lines of the requirements file that a value or one of its items names, or NULL. */
ce_py_value *ce_py_lines_in(ce_py_script *script, ce_py_value *value);
/* The value of a dotted name that is no variable, such as sys.platform. */
ce_py_value *ce_py_builtin(ce_py_script *script, const char *name);
ce_py_value *ce_py_environment(ce_py_script *script, const ce_py_value *name,
                               ce_py_value *fallback);
/* Calls a function by its dotted name, which for a method of `object` ends with the method's. */
ce_py_value *ce_py_call(ce_py_script *script, const char *name, ce_py_value *object,
                        ce_py_value *arguments);
ce_py_value *ce_py_call_own(ce_py_script *script, size_t def, ce_py_value *arguments);
