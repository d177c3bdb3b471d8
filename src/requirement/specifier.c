#include "requirement/specifier.h"

#include "base/version.h"

enum { MOST_PARTS = 8, MOST_DIGITS = 15 };

/* In the order in which versions of one release sort. */
typedef enum { STAGE_DEV, STAGE_ALPHA, STAGE_BETA, STAGE_CANDIDATE, STAGE_FINAL } stage;

typedef struct {
    int64_t epoch, release[MOST_PARTS];
    int parts;
    stage stage;
    int64_t pre, post, dev; /* `post` is -1 and `dev` the largest number when absent */
    bool valid, wildcard;
} version;

static int64_t read_number(const char **at)
{
    int64_t number = 0;
    for (int digits = 0; ce_is_digit(**at) && digits < MOST_DIGITS; digits++)
        number = number * 10 + (*(*at)++ - '0');
    return number;
}

static bool is_separator(char c)
{
    return c == '.' || c == '-' || c == '_';
}

/* Reads a suffix such as ".post2". */
static bool read_suffix(const char **at, const char *word, int64_t *number)
{
    const char *start = *at + is_separator(**at);
    if (!ce_starts_with_case(start, word))
        return false;
    *at = start + strlen(word);
    *at += is_separator(**at) && ce_is_digit((*at)[1]);
    *number = read_number(at);
    return true;
}

static void read_suffixes(const char **at, version *v)
{
    static const struct {
        const char *word;
        stage stage;
    } stages[] = {{"alpha", STAGE_ALPHA},  {"a", STAGE_ALPHA},           {"beta", STAGE_BETA},
                  {"b", STAGE_BETA},       {"preview", STAGE_CANDIDATE}, {"pre", STAGE_CANDIDATE},
                  {"rc", STAGE_CANDIDATE}, {"c", STAGE_CANDIDATE}};
    for (size_t i = 0; i < CE_COUNT(stages) && v->stage == STAGE_FINAL; i++)
        if (read_suffix(at, stages[i].word, &v->pre))
            v->stage = stages[i].stage;
    if (!read_suffix(at, "post", &v->post) && **at == '-' && ce_is_digit((*at)[1]))
        read_suffix(at, "", &v->post);
    if (read_suffix(at, "dev", &v->dev) && v->stage == STAGE_FINAL && v->post < 0)
        v->stage = STAGE_DEV;
}

static version parse(const char *at)
{
    version v = {.stage = STAGE_FINAL, .post = -1, .dev = INT64_MAX};
    at += ce_to_lower(*at) == 'v';
    if (at[strspn(at, "0123456789")] == '!') {
        v.epoch = read_number(&at);
        at++;
    }
    if (!ce_is_digit(*at))
        return v;
    v.release[v.parts++] = read_number(&at);
    while (*at == '.' && ce_is_digit(at[1]) && v.parts < MOST_PARTS) {
        at++;
        v.release[v.parts++] = read_number(&at);
    }
    v.wildcard = ce_streq(at, ".*");
    read_suffixes(&at, &v);
    if (*at == '+' && at[1])
        for (at++; ce_is_alpha(*at) || ce_is_digit(*at) || is_separator(*at);)
            at++;
    v.valid = !*at;
    return v;
}

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_release(const version *a, const version *b, int parts)
{
    int result = order(a->epoch, b->epoch);
    for (int i = 0; i < parts && !result; i++)
        result = order(a->release[i], b->release[i]);
    return result;
}

static int compare(const version *a, const version *b)
{
    const int results[] = {compare_release(a, b, MOST_PARTS), order(a->stage, b->stage),
                           order(a->pre, b->pre), order(a->post, b->post), order(a->dev, b->dev)};
    for (size_t i = 0; i < CE_COUNT(results); i++)
        if (results[i])
            return results[i];
    return 0;
}

int ce_py_version_compare(const char *a, const char *b)
{
    version left = parse(a), right = parse(b);
    return compare(&left, &right);
}

bool ce_py_version_valid(const char *text)
{
    return text && parse(text).valid;
}

static char *release_text(ce_arena *arena, const version *v)
{
    ce_buf text = {.arena = arena};
    for (int i = 0; i < v->parts; i++)
        ce_buf_format(&text, "%s%lld", i ? "." : "", (long long)v->release[i]);
    return ce_buf_text(&text);
}

char *ce_py_release(ce_arena *arena, const char *text)
{
    version v = parse(text);
    return release_text(arena, &v);
}

const char *ce_specifier_version(const char *specifier)
{
    return specifier + strspn(specifier, "<>=!~");
}

static bool has_operator(const char *specifier, const char *name)
{
    return ce_starts_with(specifier, name) &&
           ce_specifier_version(specifier) == specifier + strlen(name);
}

bool ce_specifier_valid(const char *specifier)
{
    static const char *const operators[] = {"==", "!=", "<=", ">=", "<", ">", "~=", "==="};
    version v = parse(ce_specifier_version(specifier));
    for (size_t i = 0; i < CE_COUNT(operators); i++)
        if (has_operator(specifier, operators[i]))
            return v.valid || v.wildcard;
    return false;
}

static bool allows(const char *specifier, const version *have)
{
    version bound = parse(ce_specifier_version(specifier));
    int side = bound.wildcard ? compare_release(have, &bound, bound.parts) : compare(have, &bound);
    bool same_release = compare_release(have, &bound, MOST_PARTS) == 0;
    bool have_early = have->stage != STAGE_FINAL || have->dev != INT64_MAX;
    bool bound_early = bound.stage != STAGE_FINAL || bound.dev != INT64_MAX;
    if (has_operator(specifier, "!="))
        return side != 0;
    if (has_operator(specifier, "<="))
        return side <= 0;
    if (has_operator(specifier, ">="))
        return side >= 0;
    /* 2.0rc1 is not below 2.0, and 2.0.post1 is not above it. */
    if (has_operator(specifier, "<"))
        return side < 0 && !(same_release && have_early && !bound_early);
    if (has_operator(specifier, ">"))
        return side > 0 && !(same_release && have->post >= 0 && bound.post < 0);
    if (has_operator(specifier, "~="))
        return side >= 0 && compare_release(have, &bound, bound.parts - 1) == 0;
    return side == 0;
}

bool ce_specifiers_allow(ce_strs specifiers, const char *text)
{
    version have = parse(text);
    for (size_t i = 0; i < specifiers.len; i++)
        if (!allows(specifiers.at[i], &have))
            return false;
    return true;
}

const char *ce_specifiers_pinned(ce_arena *arena, ce_strs specifiers)
{
    for (size_t i = 0; i < specifiers.len; i++)
        if (ce_starts_with(specifiers.at[i], "=="))
            return ce_py_release(arena, ce_specifier_version(specifiers.at[i]));
    return NULL;
}

/* If any version of the range passes, then so does the range's start, a bound, or the version just
 * above one of those. */
bool ce_specifiers_meet(ce_arena *arena, ce_strs specifiers, const char *first, const char *last)
{
    ce_strs tries = CE_STRS(arena, first);
    for (size_t i = 0; i < specifiers.len; i++)
        CE_PUSH(arena, tries, ce_specifier_version(specifiers.at[i]));
    for (size_t i = 0; i < tries.len; i++) {
        version v = parse(tries.at[i]);
        const char *release = release_text(arena, &v);
        const char *near[] = {v.wildcard ? release : tries.at[i],
                              ce_format(arena, "%s.0.0.1", release), NULL};
        v.release[CE_MAX(v.parts, 1) - 1]++;
        near[2] = release_text(arena, &v);
        for (size_t j = 0; j < CE_COUNT(near); j++)
            if (ce_version_between(ce_py_release(arena, near[j]), first, last) &&
                ce_specifiers_allow(specifiers, near[j]))
                return true;
    }
    return false;
}

ce_strs ce_specifiers_range(ce_arena *arena, const char *first, const char *last)
{
    if (ce_streq(first, last))
        return CE_STRS(arena, ce_format(arena, "==%s.*", first));
    version next = parse(last);
    next.release[CE_MAX(next.parts, 1) - 1]++;
    return CE_STRS(arena, ce_format(arena, ">=%s", first),
                   ce_format(arena, "<%s", release_text(arena, &next)));
}
