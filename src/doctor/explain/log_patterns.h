/* The manifest's patterns for logs, indexed by the plain text that each needs. */
#pragma once

#include "doctor/explain/keywords.h"
#include "doctor/explain/regex.h"
#include "manifest/log_rules.h"

typedef CE_VEC(size_t) ce_indexes;

typedef struct {
    size_t rule;
    CE_VEC(ce_indexes) clauses; /* every match holds a keyword of each */
    const char *source;
    ce_regex *regex; /* compiled when it is first needed */
} ce_log_pattern;

typedef struct {
    ce_log_rules manifest;
    CE_VEC(ce_log_pattern) patterns;
    ce_keywords *keywords;
    CE_VEC(ce_indexes) anchored; /* for each keyword, the patterns to look for around it */
} ce_log_patterns;

ce_error *ce_log_patterns_load(ce_ctx *ctx, ce_log_patterns *out);
ce_error *ce_log_pattern_compile(ce_arena *arena, const ce_log_patterns *all,
                                 ce_log_pattern *pattern);
