/* YAML, through libyaml. */
#pragma once

#include "project/syntax/data.h"

/* Reads the first document. An alias shares its anchor's children, and counts with all of them
 * towards the limits of data.h. An error starts with the line's number. */
ce_error *ce_yaml_parse(ce_arena *arena, const char *text, const ce_data **root);
