#include "project/files/cmake_script.h"
#include "project/files/reading.h"

typedef struct {
    ce_arena *arena;
    const char *at;
    ce_origin origin;
} lexer;

static ce_error *refuse(const lexer *l, ce_origin origin, const char *problem)
{
    return ce_error_at(
        l->arena, ce_hint(ce_fail(CE_BAD_INPUT, "%s", problem), "CMake could not read it either"),
        origin);
}

static void advance(lexer *l, const char *to)
{
    for (; l->at < to; l->at++)
        l->origin.line += *l->at == '\n';
}

/* The end of the [[text]] or [=[text]=] that starts here, or NULL when none does. */
static const char *bracket_end(const char *at)
{
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[1 + level] != '[')
        return NULL;
    for (at += level + 2; *at; at++)
        if (*at == ']' && strspn(at + 1, "=") == level && at[1 + level] == ']')
            return at + level + 2;
    return at;
}

static void skip_space(lexer *l)
{
    while (ce_is_space(*l->at) || *l->at == '#') {
        const char *end = *l->at == '#' ? bracket_end(l->at + 1) : l->at + 1;
        advance(l, end ? end : l->at + strcspn(l->at, "\n"));
    }
}

/* Gives NULL for a quote that is not closed. */
static const char *read_argument(lexer *l)
{
    const char *end = bracket_end(l->at);
    if (end) {
        advance(l, end);
        return "$";
    }
    ce_buf text = {.arena = l->arena};
    bool quoted = false;
    for (char c; (c = *l->at) && (quoted || !(ce_is_space(c) || strchr("()#", c)));
         advance(l, l->at + 1)) {
        if (c == '\\' && l->at[1]) {
            advance(l, l->at + 1);
            if (*l->at != '\n')
                ce_buf_add_char(&text, *l->at);
        } else if (c == '"') {
            quoted = !quoted;
        } else {
            ce_buf_add_char(&text, c);
        }
    }
    return quoted ? NULL : ce_buf_text(&text);
}

static ce_error *read_arguments(lexer *l, ce_cmake_command *command)
{
    for (size_t depth = 1;;) {
        skip_space(l);
        ce_origin origin = l->origin;
        if (!*l->at)
            return refuse(l, command->origin, "a bracket is not closed");
        if (*l->at == '(' || *l->at == ')') {
            bool opens = *l->at++ == '(';
            depth = opens ? depth + 1 : depth - 1;
            if (!depth)
                return NULL;
            CE_PUSH(l->arena, command->arguments, opens ? "(" : ")");
            continue;
        }
        const char *argument = read_argument(l);
        if (!argument)
            return refuse(l, origin, "a string is not closed");
        CE_PUSH(l->arena, command->arguments, argument);
    }
}

ce_error *ce_cmake_parse(ce_arena *arena, const char *path, const char *text,
                         ce_cmake_commands *out)
{
    *out = (ce_cmake_commands){0};
    lexer l = {.arena = arena, .at = text, .origin = {.file = path, .line = 1}};
    for (skip_space(&l); *l.at; skip_space(&l)) {
        const char *start = l.at;
        while (ce_is_alpha(*l.at) || ce_is_digit(*l.at) || *l.at == '_')
            l.at++;
        ce_cmake_command command = {
            .name = ce_lower(arena, ce_strndup(arena, start, (size_t)(l.at - start))),
            .origin = l.origin};
        l.at += strspn(l.at, " \t");
        if (!*command.name || *l.at != '(')
            return refuse(&l, l.origin, "a command such as project(...) was expected");
        l.at++;
        CE_TRY(read_arguments(&l, &command));
        CE_PUSH(arena, *out, command);
    }
    return NULL;
}
