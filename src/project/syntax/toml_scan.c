#include "project/syntax/toml_scan.h"

#include "base/text.h"

#include <stdlib.h>

enum { LAST_CHARACTER = 0x10FFFF, DATE_LENGTH = 10, MOST_CLOSING_QUOTES = 5 };

ce_error *ce_toml_check_bytes(const char *text, size_t length, ce_toml_dialect dialect)
{
    size_t line = 1;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c >= ' ' && c < 0x7F)
            continue;
        line += c == '\n';
        if (c == '\n' || c == '\t' || (c == '\r' && text[i + 1] == '\n') ||
            (c && dialect == CE_TOML_LENIENT))
            continue;
        if (c < 0x80)
            return ce_toml_fail(line, "a control character; delete it, or write it as an escape");
        size_t bytes = ce_utf8_next(text + i, length - i, NULL);
        if (!bytes)
            return ce_toml_fail(line, "the text is not UTF-8; save the file as UTF-8");
        i += bytes - 1;
    }
    return NULL;
}

bool ce_toml_take_line_end(ce_toml_scanner *s)
{
    s->at += s->at[0] == '\r' && s->at[1] == '\n';
    s->line += *s->at == '\n';
    return ce_toml_take(s, '\n');
}

/* Text pasted from a web page brings no-break spaces. */
void ce_toml_skip_spaces(ce_toml_scanner *s)
{
    for (;;) {
        if (*s->at == ' ' || *s->at == '\t')
            s->at++;
        else if (s->dialect == CE_TOML_LENIENT && ce_starts_with(s->at, "\xC2\xA0"))
            s->at += 2;
        else
            return;
    }
}

void ce_toml_skip_comment(ce_toml_scanner *s)
{
    ce_toml_skip_spaces(s);
    if (*s->at == '#')
        s->at += strcspn(s->at, "\n");
}

void ce_toml_skip_lines(ce_toml_scanner *s)
{
    do
        ce_toml_skip_comment(s);
    while (ce_toml_take_line_end(s));
}

static ce_error *read_code_point(ce_toml_scanner *s, size_t count)
{
    char digits[9] = "";
    for (size_t i = 0; i < count; i++) {
        digits[i] = ce_to_lower(*s->at);
        if (!ce_is_hex(digits, i + 1))
            return ce_toml_fail(s->line,
                                "an escape lacks digits; write a Windows path in 'single quotes'");
        s->at++;
    }
    unsigned long code = strtoul(digits, NULL, 16);
    if (code > LAST_CHARACTER || (code >= 0xD800 && code <= 0xDFFF) ||
        (!code && s->dialect == CE_TOML_LENIENT))
        return ce_toml_fail(s->line, "an escape names no character");
    if (code)
        ce_utf8_add(&s->scratch, (uint32_t)code);
    else
        ce_buf_add(&s->scratch, "\xC0\x80");
    return NULL;
}

static ce_error *read_escape(ce_toml_scanner *s, bool multiline)
{
    static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
    if (multiline && s->at[strspn(s->at, " \t\r")] == '\n') {
        do
            ce_toml_skip_spaces(s);
        while (ce_toml_take_line_end(s));
        return NULL;
    }
    if (ce_toml_take(s, 'u'))
        return read_code_point(s, 4);
    if (ce_toml_take(s, 'U'))
        return read_code_point(s, 8);
    const char *letter = *s->at ? strchr(letters, *s->at) : NULL;
    if (!letter)
        return ce_toml_fail(s->line, "an unknown escape; write a Windows path in 'single quotes'");
    ce_buf_add_char(&s->scratch, meanings[letter - letters]);
    s->at++;
    return NULL;
}

static bool at_three_quotes(const ce_toml_scanner *s)
{
    return (*s->at == '"' || *s->at == '\'') && s->at[1] == *s->at && s->at[2] == *s->at;
}

/* Whether these quotes end a multi-line string. Those before the last three belong to it. */
static bool take_closing_quotes(ce_toml_scanner *s)
{
    size_t count = strspn(s->at, *s->at == '"' ? "\"" : "'");
    if (s->dialect != CE_TOML_LENIENT)
        count = CE_MIN(count, MOST_CLOSING_QUOTES);
    ce_buf_add_bytes(&s->scratch, s->at, count < 3 ? count : count - 3);
    s->at += count;
    return count >= 3;
}

static ce_error *read_string(ce_toml_scanner *s, const char **out)
{
    char quote = *s->at;
    size_t line = s->line;
    bool multiline = at_three_quotes(s);
    s->at += multiline ? 3 : 1;
    if (multiline)
        ce_toml_take_line_end(s);
    s->scratch.len = 0;
    for (bool closed = false; !closed;) {
        size_t plain = strcspn(s->at, quote == '"' ? "\"\\\r\n" : "'\r\n");
        ce_buf_add_bytes(&s->scratch, s->at, plain);
        s->at += plain;
        if (*s->at == quote)
            closed = multiline ? take_closing_quotes(s) : ce_toml_take(s, quote);
        else if (ce_toml_take(s, '\\'))
            CE_TRY(read_escape(s, multiline));
        else if (multiline && ce_toml_take_line_end(s))
            ce_buf_add_char(&s->scratch, '\n');
        else
            return ce_toml_fail(line, "a string is left open");
    }
    *out = ce_strndup(s->arena, ce_buf_text(&s->scratch), s->scratch.len);
    if (s->dialect == CE_TOML_LENIENT && !ce_is_utf8(*out))
        return ce_toml_fail(line, "a string is not UTF-8; save the file as UTF-8");
    return NULL;
}

static void skip_word(ce_toml_scanner *s, const char *also)
{
    while (ce_is_alpha(*s->at) || ce_is_digit(*s->at) || (*s->at && strchr(also, *s->at)))
        s->at++;
}

ce_error *ce_toml_read_key(ce_toml_scanner *s, const char **key)
{
    if (at_three_quotes(s) && s->dialect != CE_TOML_LENIENT)
        return ce_toml_fail(s->line, "a key cannot have triple quotes");
    if (*s->at == '"' || *s->at == '\'')
        return read_string(s, key);
    const char *start = s->at;
    skip_word(s, "_-");
    *key = ce_strndup(s->arena, start, (size_t)(s->at - start));
    return **key ? NULL : ce_toml_fail(s->line, "expected a key, as in `name = \"value\"`");
}

ce_error *ce_toml_read_scalar(ce_toml_scanner *s, ce_data *node)
{
    node->kind = CE_DATA_STRING;
    if (*s->at == '"' || *s->at == '\'')
        return read_string(s, &node->text);
    if (ce_starts_with(s->at, "\xE2\x80"))
        return ce_toml_fail(s->line, "typographic quotes; use plain \" instead");
    const char *start = s->at;
    skip_word(s, "._-+:");
    /* A space may stand between a date and its time. */
    if (s->at - start == DATE_LENGTH && start[4] == '-' && *s->at == ' ' && ce_is_digit(s->at[1])) {
        s->at++;
        skip_word(s, "._-+:");
    }
    const char *text = node->text = ce_strndup(s->arena, start, (size_t)(s->at - start));
    if (!*text)
        return ce_toml_fail(s->line, "expected a value");
    ce_data_kind kind = ce_toml_bare_kind(text);
    if (kind != CE_DATA_NULL)
        node->kind = kind;
    else if (s->dialect != CE_TOML_LENIENT || !ce_is_digit(*text) ||
             text[strspn(text, "0123456789.")])
        return ce_toml_fail(s->line, ce_format(s->arena, "write \"%.60s\" in quotes", text));
    return NULL;
}
