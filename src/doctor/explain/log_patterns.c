#include "doctor/explain/log_patterns.h"

#include "base/map.h"

/* The end of the escape, class, group or braces that start at `at`. */
static const char *skip_item(const char *at)
{
    if (*at == '\\')
        return at[1] ? at + 2 : at + 1;
    char opener = *at;
    if (!strchr("([{", opener))
        return at + 1;
    char closer = '}';
    if (opener != '{')
        closer = opener == '(' ? ')' : ']';
    for (at++; *at && *at != closer;) {
        bool nested = opener == '(' || *at == '\\';
        at = nested ? skip_item(at) : at + 1;
    }
    return *at ? at + 1 : at;
}

static bool is_optional(const char *after)
{
    return *after == '?' || *after == '*' || (after[0] == '{' && ce_is_digit(after[1]));
}

/* Every match contains at least one of these plain texts. */
typedef struct {
    ce_strs texts;
    size_t shortest;
} clause;

typedef CE_VEC(clause) clauses;

static clause strongest(clauses all)
{
    clause best = {0};
    for (size_t i = 0; i < all.len; i++)
        if (all.at[i].shortest > best.shortest)
            best = all.at[i];
    return best;
}

static void add_required(ce_arena *arena, ce_log_terms terms, const char *pattern, clauses *out);

/* A group's or a term's own pattern. NULL for a class, an escape or a look-around. */
static const char *inside(ce_arena *arena, ce_log_terms terms, const char *at, const char *end)
{
    for (size_t i = 0; *at == '{' && i < terms.len; i++) {
        const char *name = terms.at[i].name;
        if (at + strlen(name) + 2 == end && ce_starts_with(at + 1, name))
            return terms.at[i].regex;
    }
    bool named = ce_starts_with(at, "(?<") && ce_is_alpha(at[3]);
    const char *start = named || ce_starts_with(at, "(?:") ? strpbrk(at, ">:") : NULL;
    return start && start + 1 < end ? ce_strndup(arena, start + 1, (size_t)(end - start) - 2)
                                    : NULL;
}

static void add_sequence(ce_arena *arena, ce_log_terms terms, const char *at, clauses *out)
{
    ce_buf run = {.arena = arena};
    for (const char *next; *at; at = next) {
        next = skip_item(at);
        bool plain = *at == '\\' ? !ce_is_alpha(at[1]) : !strchr("([{.?*+^$", *at);
        if (plain && !is_optional(next)) {
            if (!strchr(" _", next[-1]))
                ce_buf_add_char(&run, next[-1]);
            if (*next)
                continue;
        }
        if (run.len >= CE_SHORTEST_KEYWORD)
            CE_PUSH(arena, *out,
                    (clause){.texts = CE_STRS(arena, ce_strndup(arena, run.data, run.len)),
                             .shortest = run.len});
        run.len = 0;
        const char *inner = is_optional(next) ? NULL : inside(arena, terms, at, next);
        if (inner)
            add_required(arena, terms, inner, out);
    }
}

static void add_required(ce_arena *arena, ce_log_terms terms, const char *pattern, clauses *out)
{
    clause any = {.shortest = SIZE_MAX};
    for (const char *start = pattern, *end = start;; start = ++end) {
        while (*end && *end != '|')
            end = skip_item(end);
        if (start == pattern && !*end) {
            add_sequence(arena, terms, pattern, out);
            return;
        }
        clauses own = {0};
        add_sequence(arena, terms, ce_strndup(arena, start, (size_t)(end - start)), &own);
        clause best = strongest(own);
        any.shortest = CE_MIN(any.shortest, best.shortest);
        for (size_t i = 0; i < best.texts.len; i++)
            CE_PUSH(arena, any.texts, best.texts.at[i]);
        if (!*end)
            break;
    }
    if (any.shortest)
        CE_PUSH(arena, *out, any);
}

static ce_indexes keywords_of(ce_arena *arena, ce_log_patterns *all, ce_map *known, clause c)
{
    ce_indexes found = {0};
    for (size_t i = 0; i < c.texts.len; i++) {
        size_t index = all->anchored.len;
        if (!ce_map_get(known, c.texts.at[i], &index)) {
            ce_map_put(known, c.texts.at[i], index);
            ce_keywords_add(all->keywords, c.texts.at[i], index);
            CE_PUSH(arena, all->anchored, (ce_indexes){0});
        }
        CE_PUSH(arena, found, index);
    }
    return found;
}

/* False when the pattern has no plain text to look for. */
static bool add_pattern(ce_arena *arena, ce_log_patterns *all, ce_map *known,
                        ce_log_pattern pattern)
{
    clauses required = {0};
    add_required(arena, all->manifest.terms, pattern.source, &required);
    for (size_t i = 0; i < required.len; i++)
        CE_PUSH(arena, pattern.clauses, keywords_of(arena, all, known, required.at[i]));
    ce_indexes anchors = keywords_of(arena, all, known, strongest(required));
    for (size_t i = 0; i < anchors.len; i++)
        CE_PUSH(arena, all->anchored.at[anchors.at[i]], all->patterns.len);
    CE_PUSH(arena, all->patterns, pattern);
    return anchors.len;
}

ce_error *ce_log_patterns_load(ce_ctx *ctx, ce_log_patterns *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_log_patterns){.keywords = ce_keywords_new(arena)};
    CE_TRY(ce_log_rules_load(ctx, &out->manifest));
    ce_map known = {.arena = arena};
    for (size_t i = 0; i < out->manifest.patterns.len; i++) {
        const ce_log_rule_pattern *row = &out->manifest.patterns.at[i];
        ce_log_pattern pattern = {.rule = row->rule, .source = row->regex};
        if (!add_pattern(arena, out, &known, pattern))
            return ce_fail(CE_BAD_INPUT, "the manifest's pattern %s has no plain text",
                           pattern.source);
    }
    return NULL;
}

ce_error *ce_log_pattern_compile(ce_arena *arena, const ce_log_patterns *all,
                                 ce_log_pattern *pattern)
{
    const char *text = pattern->source;
    for (size_t i = 0; i < all->manifest.terms.len; i++) {
        const ce_log_term *term = &all->manifest.terms.at[i];
        const char *name = ce_format(arena, "{%s}", term->name);
        if (strstr(text, name))
            text = ce_replace(arena, text, name, ce_format(arena, "(?:%s)", term->regex));
    }
    /* A space in a pattern is optional, because joining a wrapped line may lose it. The quantifier
     * is possessive, so that backtracking over the space cannot defeat a look-ahead after it. */
    return ce_regex_compile(arena, ce_replace(arena, text, " ", "[\\s_]?+"), &pattern->regex);
}
