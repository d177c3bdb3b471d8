/* sudo may keep the user's HOME. What root writes there, the user can neither change nor delete. */
#pragma once

#include "config/settings.h"

/* These fail for root alone, when the home or the user's settings file lies in a folder of another
 * user's. A home that CUDAENV_HOME or `site-home` names was meant, and always passes. */
ce_error *ce_sudo_check_home(ce_arena *arena, const ce_settings *settings);
ce_error *ce_sudo_check_settings(ce_arena *arena, const char *path);

/* When root's files in the user's own home or settings caused the error, makes its hint the command
 * that takes them back. Returns its argument. */
ce_error *ce_sudo_explain(ce_arena *arena, const ce_settings *settings, ce_error *error);
