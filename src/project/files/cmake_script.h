/* CMake's language: commands, variables and conditions, as far as they can be known unrun. */
#pragma once

#include "base/map.h"
#include "project/declared.h"

typedef struct {
    const char *name;  /* in lower case */
    ce_strs arguments; /* without quotes, and with the brackets of a condition as words */
    ce_origin origin;
} ce_cmake_command;

typedef CE_VEC(ce_cmake_command) ce_cmake_commands;

ce_error *ce_cmake_parse(ce_arena *arena, const char *path, const char *text,
                         ce_cmake_commands *out);

/* How likely a plain build with CUDA turned on is to reach a command, from most to least. */
typedef enum {
    CE_CMAKE_ALWAYS,
    CE_CMAKE_MAYBE,
    CE_CMAKE_OPTIONAL, /* only with an option that is off by default */
    CE_CMAKE_NEVER,    /* only on another platform */
} ce_cmake_reach;

typedef struct {
    const char *name, *value; /* the value is NULL when it is unknown */
    ce_origin origin;
    size_t hides; /* one more than the index of the earlier setting of that name, or 0 */
} ce_cmake_setting;

typedef struct {
    ce_arena *arena;
    const char *platform; /* or NULL */
    ce_map names;         /* to one more than an index of `settings` */
    CE_VEC(ce_cmake_setting) settings;
    size_t expanded; /* bytes so far; past a limit, every variable is unknown */
} ce_cmake_variables;

const ce_cmake_setting *ce_cmake_get(const ce_cmake_variables *variables, const char *name);
void ce_cmake_set(ce_cmake_variables *variables, const char *name, const char *value,
                  ce_origin origin);
/* Undoes the settings after the first `count`, as the end of a subdirectory does. */
void ce_cmake_forget(ce_cmake_variables *variables, size_t count);
/* Expands variables and splits lists. What is unknown becomes "$". */
ce_strs ce_cmake_expand(ce_cmake_variables *variables, ce_strs arguments);
/* Follows a command that changes a variable, such as set(), list() and option(). */
void ce_cmake_assign(ce_cmake_variables *variables, const ce_cmake_command *command,
                     ce_cmake_reach reach);
/* How likely the branch of an if() is to be taken, and its alternative. */
ce_cmake_reach ce_cmake_condition(ce_cmake_variables *variables, ce_strs arguments,
                                  ce_cmake_reach *otherwise);
