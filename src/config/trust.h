/* Files that nobody named, and that another user could have planted. Such a file counts only if it
 * is no stranger's (see platform/owner.h), or if `trusted-folders` covers its folder. A refusal is
 * CE_DENIED, with the command that trusts the folder. */
#pragma once

#include "config/settings.h"

/* For an absolute path to a file that is there. */
ce_error *ce_trust_check(ce_arena *arena, const ce_settings *settings, const char *path);

/* ce_read_text() with that check, made on the very file that is read. */
ce_error *ce_trust_read_text(ce_arena *arena, const ce_settings *settings, const char *path,
                             size_t limit, char **text);
