#include "base/str.h"

#include <stdio.h>
#include <stdlib.h>

char ce_to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

bool ce_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool ce_is_alpha(char c)
{
    return ce_to_lower(c) >= 'a' && ce_to_lower(c) <= 'z';
}

bool ce_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

bool ce_is_empty(const char *text)
{
    return !text || !*text;
}

bool ce_is_hex(const char *text, size_t length)
{
    return text && strlen(text) == length && strspn(text, "0123456789abcdef") == length;
}

bool ce_streq(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool ce_streq_case(const char *a, const char *b)
{
    return a && b ? ce_starts_with_case(a, b) && !a[strlen(b)] : a == b;
}

bool ce_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ce_starts_with_case(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (ce_to_lower(*text) != ce_to_lower(*prefix))
            return false;
    return true;
}

bool ce_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && ce_streq(text + length - tail, suffix);
}

bool ce_ends_with_case(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && ce_streq_case(text + length - tail, suffix);
}

bool ce_glob(const char *pattern, const char *text)
{
    const char *after_star = NULL, *resume = NULL;
    while (*text) {
        if (*pattern == '*') {
            while (*pattern == '*')
                pattern++;
            if (!*pattern)
                return true;
            after_star = pattern;
            resume = text;
        } else if (*pattern == '?' || ce_to_lower(*pattern) == ce_to_lower(*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            char next = ce_to_lower(*pattern);
            for (resume++; *resume && next != '?' && ce_to_lower(*resume) != next;)
                resume++;
            text = resume;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

char *ce_lower(ce_arena *arena, const char *text)
{
    char *copy = ce_strndup(arena, text, strlen(text));
    for (char *c = copy; *c; c++)
        *c = ce_to_lower(*c);
    return copy;
}

char *ce_trim(ce_arena *arena, const char *text)
{
    while (ce_is_space(*text))
        text++;
    size_t length = strlen(text);
    while (length && ce_is_space(text[length - 1]))
        length--;
    return ce_strndup(arena, text, length);
}

char *ce_replace(ce_arena *arena, const char *text, const char *from, const char *to)
{
    ce_buf out = {.arena = arena};
    for (const char *hit; *from && (hit = strstr(text, from)); text = hit + strlen(from)) {
        ce_buf_add_bytes(&out, text, (size_t)(hit - text));
        ce_buf_add(&out, to);
    }
    ce_buf_add(&out, text);
    return ce_buf_text(&out);
}

bool ce_parse_count(const char *text, int64_t *out)
{
    if (ce_is_empty(text))
        return false;
    int64_t value = 0;
    for (; *text; text++) {
        if (!ce_is_digit(*text) || value > (INT64_MAX - (*text - '0')) / 10)
            return false;
        value = value * 10 + (*text - '0');
    }
    *out = value;
    return true;
}

ce_strs ce_split(ce_arena *arena, const char *text, const char *separators)
{
    ce_strs pieces = {0};
    while (text && *text) {
        size_t length = strcspn(text, separators);
        if (length)
            CE_PUSH(arena, pieces, ce_strndup(arena, text, length));
        text += length + (text[length] != '\0');
    }
    return pieces;
}

ce_strs ce_split_all(ce_arena *arena, const char *text, char separator)
{
    ce_strs pieces = {0};
    while (text) {
        const char *end = strchr(text, separator);
        CE_PUSH(arena, pieces, ce_strndup(arena, text, end ? (size_t)(end - text) : strlen(text)));
        text = end ? end + 1 : NULL;
    }
    return pieces;
}

static char *join(ce_arena *arena, ce_strs list, const char *separator, const char *last)
{
    ce_buf out = {.arena = arena};
    for (size_t i = 0; i < list.len; i++) {
        if (i)
            ce_buf_add(&out, i + 1 == list.len ? last : separator);
        ce_buf_add(&out, list.at[i]);
    }
    return ce_buf_text(&out);
}

char *ce_join(ce_arena *arena, ce_strs list, const char *separator)
{
    return join(arena, list, separator, separator);
}

char *ce_join_prose(ce_arena *arena, ce_strs list, const char *word)
{
    return join(arena, list, ", ", ce_format(arena, " %s ", word));
}

bool ce_strs_has(ce_strs list, const char *text)
{
    for (size_t i = 0; i < list.len; i++)
        if (ce_streq(list.at[i], text))
            return true;
    return false;
}

void ce_strs_add(ce_arena *arena, ce_strs *list, const char *text)
{
    if (!ce_strs_has(*list, text))
        CE_PUSH(arena, *list, text);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void ce_strs_append(ce_arena *arena, ce_strs *list, ce_strs more)
{
    for (size_t i = 0; i < more.len; i++)
        CE_PUSH(arena, *list, more.at[i]);
}

void ce_strs_sort(ce_strs list)
{
    if (list.len > 1)
        qsort((void *)list.at, list.len, sizeof *list.at, compare_strings);
}

ce_strs ce_strs_of(ce_arena *arena, ...)
{
    ce_strs list = {0};
    va_list args;
    va_start(args, arena);
    for (const char *text; (text = va_arg(args, const char *));)
        CE_PUSH(arena, list, text);
    va_end(args);
    return list;
}

enum { LONGEST_WORD = 48 };

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return SIZE_MAX;
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (ce_to_lower(a[i - 1]) != ce_to_lower(b[j - 1]));
            best = CE_MIN(best, CE_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = CE_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *ce_suggest(const char *typed, ce_strs candidates)
{
    const char *best = NULL;
    size_t length = strlen(typed), limit = length < 5 ? 2 : 3;
    for (size_t i = 0; i < candidates.len; i++) {
        size_t distance = edit_distance(typed, candidates.at[i]);
        if (distance > 1 && length >= 3 && ce_starts_with_case(candidates.at[i], typed))
            distance = 1;
        if (distance < limit) {
            best = candidates.at[i];
            limit = distance;
        }
    }
    return best;
}

char *ce_human_size(ce_arena *arena, int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < CE_COUNT(units); unit++)
        amount /= 1024;
    return ce_format(arena, "%.*f %s", unit && amount < 100, amount, units[unit]);
}

static char *reserve(ce_buf *buf, size_t more)
{
    if (buf->len + more >= buf->cap) {
        buf->cap = CE_MAX(buf->cap * 2, buf->len + more + 32);
        char *grown = ce_alloc(buf->arena, buf->cap);
        if (buf->len)
            memcpy(grown, buf->data, buf->len);
        buf->data = grown;
    }
    return buf->data + buf->len;
}

void ce_buf_reserve(ce_buf *buf, size_t more)
{
    reserve(buf, more);
}

void ce_buf_add_bytes(ce_buf *buf, const void *bytes, size_t length)
{
    if (length)
        memcpy(reserve(buf, length), bytes, length);
    buf->len += length;
}

void ce_buf_add(ce_buf *buf, const char *text)
{
    ce_buf_add_bytes(buf, text, strlen(text));
}

void ce_buf_add_char(ce_buf *buf, char c)
{
    ce_buf_add_bytes(buf, &c, 1);
}

void ce_buf_format(ce_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ce_buf_add(buf, ce_vformat(buf->arena, format, args));
    va_end(args);
}

char *ce_buf_text(ce_buf *buf)
{
    *reserve(buf, 0) = '\0';
    return buf->data;
}
