/* Names for work in progress. They are unique among all the machines that share a folder, are
 * unlike any name that a person would choose, and tell which process made them. */
#pragma once

#include "base/arena.h"

/* "START~HOST-PID-SERIAL". Any thread may call it. */
char *ce_work_name(ce_arena *arena, const char *start);

/* The START of such a name, or NULL for any other name. */
char *ce_work_name_start(ce_arena *arena, const char *name);

/* Whether the name's process is known to have ended. Nothing is known of another machine's. */
bool ce_work_is_abandoned(const char *name);

/* The two below differ by system. */

/* Differs between any two places whose process numbers are unrelated. */
const char *ce_os_process_space(ce_arena *arena);
bool ce_os_process_has_ended(int64_t pid);
