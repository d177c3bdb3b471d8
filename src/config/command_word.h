/* Paths inside the commands that hints offer. */
#pragma once

#include "base/arena.h"

/* The text as one word for this system's shells, in quotes if it needs them. */
const char *ce_command_word(ce_arena *arena, const char *text);
