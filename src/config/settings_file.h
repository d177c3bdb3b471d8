/* Settings files: lines of `key = value`, and comments. */
#pragma once

#include "config/settings.h"

typedef enum { CE_FILE_OF_SITE, CE_FILE_OF_USER } ce_settings_owner;

const char *ce_settings_path(ce_arena *arena, ce_settings_owner owner); /* NULL when unknown */

/* Lays the file's values over `settings`. An absent file has none. A faulty line is skipped, and
 * the first one is the error. On Windows the values that are there must trust the site's file. */
ce_error *ce_settings_read(ce_arena *arena, ce_settings_owner owner, ce_settings *settings);

/* Sets a key, or with NULL removes it, keeping every other line. `present` is what now applies. */
ce_error *ce_settings_write(ce_arena *arena, const ce_settings *present, ce_settings_owner owner,
                            ce_setting_id id, const char *value);
