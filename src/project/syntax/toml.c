#include "project/syntax/toml.h"

#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>

enum { DEEPEST = 8, LONGEST_KEY = 200, LAST_CHARACTER = 0x10FFFF };

typedef struct {
    ce_arena *arena;
    const char *at;
    size_t line;
    ce_map defined; /* keys and table headers */
    ce_toml entries;
} parser;

static ce_error *fail(const parser *p, const char *cause)
{
    return ce_fail(CE_BAD_INPUT, "line %zu: %s", p->line, cause);
}

static bool take(parser *p, const char *text)
{
    if (!ce_starts_with(p->at, text))
        return false;
    p->at += strlen(text);
    p->line += *text == '\n';
    return true;
}

/* Text pasted from a web page brings no-break spaces. */
static void skip_spaces(parser *p)
{
    while (take(p, " ") || take(p, "\t") || take(p, "\xC2\xA0"))
        continue;
}

static void skip_comment(parser *p)
{
    skip_spaces(p);
    if (*p->at == '#')
        p->at += strcspn(p->at, "\n");
}

static void skip_lines(parser *p)
{
    do
        skip_comment(p);
    while (take(p, "\n"));
}

static ce_error *read_code_point(parser *p, size_t digits, ce_buf *out)
{
    if (strspn(p->at, "0123456789abcdefABCDEF") < digits)
        return fail(p, "an escape lacks digits; write a Windows path in 'single quotes'");
    unsigned long code = strtoul(ce_strndup(p->arena, p->at, digits), NULL, 16);
    if (!code || code > LAST_CHARACTER || (code >= 0xD800 && code <= 0xDFFF))
        return fail(p, "an escape names no character");
    p->at += digits;
    ce_utf8_add(out, (uint32_t)code);
    return NULL;
}

static ce_error *read_escape(parser *p, bool multiline, ce_buf *out)
{
    static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
    if (multiline && p->at[strspn(p->at, " \t")] == '\n') {
        do
            skip_spaces(p);
        while (take(p, "\n"));
        return NULL;
    }
    if (take(p, "u"))
        return read_code_point(p, 4, out);
    if (take(p, "U"))
        return read_code_point(p, 8, out);
    const char *letter = *p->at ? strchr(letters, *p->at) : NULL;
    if (!letter)
        return fail(p, "an unknown escape; write a Windows path in 'single quotes'");
    ce_buf_add_char(out, meanings[letter - letters]);
    p->at++;
    return NULL;
}

static ce_error *read_string(parser *p, const char **out)
{
    char quote = *p->at;
    const char *triple = quote == '"' ? "\"\"\"" : "'''";
    bool multiline = take(p, triple);
    const char *end = multiline ? triple : triple + 2;
    parser start = *p;
    take(p, multiline ? "\n" : end);
    ce_buf text = {.arena = p->arena};
    /* Quotes just before the closing three belong to the string. */
    while (!ce_starts_with(p->at, end) || (multiline && p->at[3] == quote)) {
        if (!*p->at || (*p->at == '\n' && !multiline))
            return fail(&start, "a string is left open");
        if (quote == '"' && take(p, "\\")) {
            CE_TRY(read_escape(p, multiline, &text));
            continue;
        }
        p->line += *p->at == '\n';
        ce_buf_add_char(&text, *p->at++);
    }
    take(p, end);
    *out = ce_buf_text(&text);
    return ce_is_utf8(*out) ? NULL : fail(&start, "a string is not UTF-8; save the file as UTF-8");
}

static bool at_quote(const parser *p)
{
    return *p->at == '"' || *p->at == '\'';
}

static const char *read_word(parser *p, const char *also)
{
    const char *start = p->at;
    while (ce_is_alpha(*p->at) || ce_is_digit(*p->at) || (*p->at && strchr(also, *p->at)))
        p->at++;
    return ce_strndup(p->arena, start, (size_t)(p->at - start));
}

static ce_error *read_key(parser *p, const char *table, const char **out)
{
    *out = table;
    do {
        skip_spaces(p);
        const char *piece = "";
        if (at_quote(p))
            CE_TRY(read_string(p, &piece));
        else
            piece = read_word(p, "_-");
        if (!*piece)
            return fail(p, "expected a key, as in `cuda = \"12.6\"`");
        *out = **out ? ce_format(p->arena, "%s.%s", *out, piece) : piece;
        if (strlen(*out) > LONGEST_KEY)
            return fail(p, "the key is too long");
        skip_spaces(p);
    } while (take(p, "."));
    return NULL;
}

static ce_error *define(parser *p, const char *key)
{
    size_t line = 0;
    if (ce_map_get(&p->defined, key, &line))
        return fail(p, ce_format(p->arena, "%s is already set on line %zu", key, line));
    ce_map_put(&p->defined, key, p->line);
    return NULL;
}

static ce_error *read_scalar(parser *p, ce_strs *values)
{
    const char *value = NULL;
    if (at_quote(p)) {
        CE_TRY(read_string(p, &value));
    } else if (*p->at == '[' || *p->at == '{') {
        return fail(p, "an array may hold only strings and numbers");
    } else if (ce_starts_with(p->at, "\xE2\x80")) {
        return fail(p, "typographic quotes; use plain \" instead");
    } else {
        value = read_word(p, "._-+");
        if (!*value)
            return fail(p, "expected a value");
        bool number = ce_is_digit(*value) && !value[strspn(value, "0123456789.")];
        if (!number && !ce_streq(value, "true") && !ce_streq(value, "false"))
            return fail(p, ce_format(p->arena, "write \"%.60s\" in quotes", value));
    }
    CE_PUSH(p->arena, *values, value);
    return NULL;
}

static ce_error *read_array(parser *p, ce_strs *values)
{
    parser start = *p;
    for (bool more = true;; more = take(p, ",")) {
        skip_lines(p);
        if (take(p, "]"))
            return NULL;
        if (!*p->at)
            return fail(&start, "an array is left open");
        if (!more)
            return fail(p, "expected a comma or ]");
        CE_TRY(read_scalar(p, values));
        skip_lines(p);
    }
}

static ce_error *read_pair(parser *p, const char *table, int depth);

static ce_error *read_inline_table(parser *p, const char *table, int depth)
{
    if (depth > DEEPEST)
        return fail(p, "tables are nested too deeply");
    for (bool more = true;; more = take(p, ",")) {
        skip_lines(p);
        if (take(p, "}"))
            return NULL;
        if (!more)
            return fail(p, "expected a comma or }");
        CE_TRY(read_pair(p, table, depth));
        skip_lines(p);
    }
}

static ce_error *read_pair(parser *p, const char *table, int depth)
{
    ce_toml_entry entry = {.line = p->line};
    CE_TRY(read_key(p, table, &entry.key));
    if (!take(p, "="))
        return fail(p, "expected = after the key");
    CE_TRY(define(p, entry.key));
    skip_spaces(p);
    if (take(p, "{"))
        return read_inline_table(p, entry.key, depth + 1);
    entry.is_array = take(p, "[");
    CE_TRY(entry.is_array ? read_array(p, &entry.values) : read_scalar(p, &entry.values));
    CE_PUSH(p->arena, p->entries, entry);
    return NULL;
}

static ce_error *read_header(parser *p, const char **table)
{
    if (*p->at == '[')
        return fail(p, "a project file has no [[arrays of tables]]");
    CE_TRY(read_key(p, "", table));
    return take(p, "]") ? define(p, *table) : fail(p, "expected ] after the table's name");
}

ce_error *ce_toml_parse(ce_arena *arena, const char *text, ce_toml *out)
{
    parser p = {.arena = arena, .at = text, .line = 1, .defined.arena = arena};
    const char *table = "";
    for (skip_lines(&p); *p.at; skip_lines(&p)) {
        CE_TRY(take(&p, "[") ? read_header(&p, &table) : read_pair(&p, table, 0));
        skip_comment(&p);
        if (*p.at && *p.at != '\n')
            return fail(&p, "expected the end of the line");
    }
    *out = p.entries;
    return NULL;
}
