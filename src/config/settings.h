/* Settings: a variable wins over the user's file, which wins over the site's. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef enum {
    CE_SETTING_HOME,
    CE_SETTING_MACHINE,
    CE_SETTING_SOURCES,
    CE_SETTING_MIRROR,
    CE_SETTING_WHEELS_URL,
    CE_SETTING_CONDA_URL,
    CE_SETTING_SITE_HOME,
    CE_SETTING_KEEP_ARCHIVES,
    CE_SETTING_PROXY,
    CE_SETTING_CA_FILE,
    CE_SETTING_JOBS,
    CE_SETTING_TRUSTED_FOLDERS,
    CE_SETTING_COUNT
} ce_setting_id;

/* Values are checked and normalised: paths and folders are absolute, a switch is "on" or "off",
 * and a URL has no final slash. `value` is NULL when nothing sets it; `home` always has one. */
typedef struct {
    const char *value;
    const char *origin; /* a variable's name, a file's path, or CE_DEFAULT_ORIGIN */
} ce_setting;

#define CE_DEFAULT_ORIGIN "default"

typedef struct {
    ce_setting of[CE_SETTING_COUNT];
} ce_settings;

/* On failure, `out` still holds every value that could be read. */
ce_error *ce_settings_load(ce_arena *arena, ce_settings *out);

typedef enum {
    CE_VALUE_PATH,
    CE_VALUE_FOLDERS,
    CE_VALUE_PLACE, /* a URL or a folder */
    CE_VALUE_PROXY,
    CE_VALUE_SOURCES,
    CE_VALUE_SWITCH,
    CE_VALUE_COUNT,
} ce_value_kind;

typedef struct {
    const char *key, *variable;
    ce_value_kind kind;
    const char *fallback; /* in words, what applies when nothing sets it */
} ce_setting_info;

extern const ce_setting_info ce_setting_infos[CE_SETTING_COUNT];

/* Ignores case, and takes "_" for "-". The error suggests a key. */
ce_error *ce_setting_find(ce_arena *arena, const char *key, ce_setting_id *out);

/* Checks and normalises a value. A relative path starts at `base`, or with NULL at the current
 * folder. An error never repeats a value that may hold a password. */
ce_error *ce_setting_parse(ce_arena *arena, ce_setting_id id, const char *text, const char *base,
                           const char **out);

/* A list of folders has PATH's separator, or a comma before a full path. NULL is an empty one. */
ce_strs ce_folders_split(ce_arena *arena, const char *list);
const char *ce_folders_join(ce_arena *arena, ce_strs folders);

/* Call before writing in the home. One that was chosen, and so may serve as a site's, gets files
 * that everyone can read, whatever the umask. */
ce_error *ce_settings_share_home(const ce_settings *settings);
