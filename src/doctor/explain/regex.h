/* Regular expressions on bytes, through PCRE2. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct ce_regex ce_regex;

typedef struct {
    size_t start, end;
} ce_range;

/* The arena owns the result. A group's name may repeat. */
ce_error *ce_regex_compile(ce_arena *arena, const char *pattern, ce_regex **out);

/* The first match that lies in `within`; look-behinds see what comes before it. The effort is
 * limited, and a search that passes the limit finds nothing. */
bool ce_regex_find(ce_regex *regex, const char *text, ce_range within, ce_range *match);

/* The named groups, and where the latest match set each. */
size_t ce_regex_group_count(const ce_regex *regex);
bool ce_regex_group(const ce_regex *regex, size_t index, const char **name, ce_range *range);
