#include "project/files/shell_words.h"

enum { LONGEST_VALUE = 4096, MOST_EXPANDED = 4 * 1024 * 1024, DEEPEST = 8 };

typedef struct {
    ce_shell_variables *variables;
    const char *at;
    size_t line;
    bool commands;
} lexer;

void ce_shell_variable_set(ce_shell_variables *variables, const char *name, const char *value)
{
    variables->names.arena = variables->arena;
    ce_map_put(&variables->names, name, variables->values.len);
    CE_PUSH(variables->arena, variables->values,
            value && strlen(value) <= LONGEST_VALUE ? value : NULL);
}

const char *ce_shell_variable(const ce_shell_variables *variables, const char *name)
{
    size_t index;
    return ce_map_get(&variables->names, name, &index) ? variables->values.at[index] : NULL;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (ce_is_alpha(text[length]) || ce_is_digit(text[length]) || text[length] == '_')
        length++;
    return length;
}

/* ${NAME%PATTERN}, ${NAME#PATTERN}, and their doubled forms, which remove the longest match. */
static const char *remove_match(ce_shell_variables *variables, const char *value, const char *how)
{
    ce_arena *arena = variables->arena;
    bool longest = how[0] == how[1];
    size_t length = strlen(value);
    variables->expanded += length * length;
    for (size_t i = 0; i <= length && variables->expanded < MOST_EXPANDED; i++) {
        size_t count = longest ? length - i : i;
        if (*how == '%' && ce_glob(how + 1 + longest, value + length - count))
            return ce_strndup(arena, value, length - count);
        if (*how == '#' && ce_glob(how + 1 + longest, ce_strndup(arena, value, count)))
            return value + count;
    }
    return value;
}

static const char *substitute(ce_arena *arena, const char *value, const char *how)
{
    bool all = how[1] == '/';
    ce_strs parts = ce_split_all(arena, ce_replace(arena, how + 1 + all, "\\", ""), '/');
    const char *to = parts.len > 1 ? parts.at[1] : "";
    const char *found = parts.len && *parts.at[0] ? strstr(value, parts.at[0]) : NULL;
    if (!found || strlen(value) * strlen(to) > LONGEST_VALUE * 16)
        return value;
    if (all)
        return ce_replace(arena, value, parts.at[0], to);
    return ce_format(arena, "%.*s%s%s", (int)(found - value), value, to,
                     found + strlen(parts.at[0]));
}

static const char *modify(ce_shell_variables *variables, const char *value, const char *how)
{
    const char *sign = how + (*how == ':');
    bool set = value && (*value || sign == how);
    if (*sign == '-' || *sign == '=')
        return set ? value : sign + 1;
    if (*sign == '+')
        return set ? sign + 1 : "";
    if (!value || !*how || *sign == '?')
        return value;
    if (*how == '%' || *how == '#')
        return strlen(how) < 64 ? remove_match(variables, value, how) : NULL;
    if (*how == '/')
        return substitute(variables->arena, value, how);
    int64_t start, count = LONGEST_VALUE;
    ce_strs parts = ce_split(variables->arena, how, ":");
    if (*how != ':' || !parts.len || !ce_parse_count(parts.at[0], &start) ||
        (parts.len > 1 && !ce_parse_count(parts.at[1], &count)))
        return NULL;
    value += CE_MIN((size_t)start, strlen(value));
    return ce_strndup(variables->arena, value, CE_MIN((size_t)count, strlen(value)));
}

/* The text after the bracket that closes the one at `at`. */
static const char *after_brackets(const char *at, char close)
{
    char open = *at;
    size_t depth = 1;
    for (at++; *at && depth; at++) {
        if (*at == close)
            depth--;
        else if (*at == open)
            depth++;
    }
    return at;
}

/* Expands the "$" at `*text`, and moves past it. */
static const char *expand(ce_shell_variables *variables, const char **text, int depth)
{
    ce_arena *arena = variables->arena;
    const char *start = *text, *name = start + 1 + (start[1] == '{');
    size_t length = name_length(name);
    if (start[1] == '(' || start[1] == '{')
        *text = after_brackets(start + 1, start[1] == '(' ? ')' : '}');
    else
        *text = name + length;
    if (!length || depth > DEEPEST || variables->expanded > MOST_EXPANDED)
        return "$";
    ce_buf how = {.arena = arena};
    for (const char *at = name + length; at + 1 < *text;) {
        if (*at == '$')
            ce_buf_add(&how, expand(variables, &at, depth + 1));
        else if (!strchr("\"'", *at++))
            ce_buf_add_char(&how, at[-1]);
    }
    name = ce_strndup(arena, name, length);
    const char *value = modify(variables, ce_shell_variable(variables, name), ce_buf_text(&how));
    variables->expanded += value ? strlen(value) : 0;
    return value ? value : ce_format(arena, "${%s}", name);
}

static void advance(lexer *l, const char *to)
{
    for (; l->at < to; l->at++)
        l->line += *l->at == '\n' || *l->at == CE_CONTINUED;
}

static void end_word(lexer *l, ce_buf *word, bool *started, size_t line, ce_shell_words *words)
{
    if (*started || word->len)
        CE_PUSH(word->arena, *words, (ce_shell_word){.text = ce_buf_text(word), .line = line});
    *word = (ce_buf){.arena = l->variables->arena};
    *started = false;
}

/* An unquoted variable with spaces in it gives several words, unless it is being assigned. */
static void read_word(lexer *l, ce_shell_words *words)
{
    ce_buf word = {.arena = l->variables->arena};
    size_t line = l->line;
    bool quoted = false, assigns = l->at[name_length(l->at)] == '=';
    for (char quote = 0, c; (c = *l->at);) {
        const char *next = l->at + 1;
        if (!quote && c != CE_CONTINUED && (ce_is_space(c) || (l->commands && strchr(";&|()", c))))
            break;
        if (c == quote || (!quote && (c == '"' || c == '\''))) {
            quote = (char)(quote ? 0 : c);
            quoted = true;
        } else if (c == '$' && quote != '\'') {
            next = l->at;
            for (const char *at = expand(l->variables, &next, 0); *at; at++) {
                if (ce_is_space(*at) && !quote && l->commands && !assigns)
                    end_word(l, &word, &quoted, line, words);
                else
                    ce_buf_add_char(&word, *at);
            }
        } else if (c == '`' && quote != '\'') {
            next = after_brackets(l->at, '`');
            ce_buf_add_char(&word, '$');
        } else if (c == '\\' && quote != '\'' && *next) {
            if (*next++ != '\n')
                ce_buf_add_char(&word, next[-1]);
        } else if (c != CE_CONTINUED) {
            ce_buf_add_char(&word, c);
        }
        advance(l, next);
    }
    end_word(l, &word, &quoted, line, words);
}

static ce_shell_words read_words(lexer *l)
{
    ce_shell_words words = {0};
    for (char c; (c = *l->at);) {
        if (l->commands && strchr(";&|()\n", c)) {
            bool doubled = (c == '&' || c == '|') && l->at[1] == c;
            const char *sign =
                doubled || c == '|' ? ce_strndup(l->variables->arena, l->at, doubled ? 2 : 1) : ";";
            CE_PUSH(l->variables->arena, words,
                    (ce_shell_word){.text = sign, .line = l->line, .separates = true});
            advance(l, l->at + (doubled ? 2 : 1));
            break;
        }
        if (ce_is_space(c) || c == CE_CONTINUED)
            advance(l, l->at + 1);
        else if (c == '#' && l->commands)
            advance(l, l->at + strcspn(l->at, "\n"));
        else
            read_word(l, &words);
    }
    return words;
}

ce_shell_words ce_shell_next_command(ce_shell_variables *variables, const char **text, size_t *line)
{
    lexer l = {.variables = variables, .at = *text, .line = *line, .commands = true};
    ce_shell_words words = read_words(&l);
    *text = l.at;
    *line = l.line;
    return words;
}

ce_shell_words ce_shell_split(ce_shell_variables *variables, const char *text, size_t line)
{
    return read_words(&(lexer){.variables = variables, .at = text, .line = line});
}
