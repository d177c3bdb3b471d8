/* Finds any of many phrases in one pass, ignoring white space, underscores and ASCII letter case.
 */
#pragma once

#include "base/str.h"

enum { CE_SHORTEST_KEYWORD = 3 };

typedef struct ce_keywords ce_keywords;

typedef struct {
    size_t start, end;
    size_t value;
    uint32_t next; /* where the search resumes */
} ce_keyword_hit;

ce_keywords *ce_keywords_new(ce_arena *arena);
/* False when the phrase is too short without its white space. */
bool ce_keywords_add(ce_keywords *keywords, const char *phrase, size_t value);

/* Steps to the next occurrence in a terminated text; start with a zeroed hit. Of the phrases that
 * start in one place, the longest comes first. */
bool ce_keywords_next(const ce_keywords *keywords, const char *text, ce_keyword_hit *hit);
