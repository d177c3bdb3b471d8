#include "project/files/python_tokens.h"

#include "project/files/reading.h"

typedef CE_VEC(size_t) indexes;

typedef struct {
    ce_arena *arena;
    const char *path, *at;
    size_t line, indent, line_start;
    indexes brackets, blocks;
    ce_py_tokens *out;
} lexer;

static ce_error *refuse(const lexer *l, size_t line, const char *problem)
{
    ce_error *err = ce_hint(ce_fail(CE_BAD_INPUT, "%s", problem), "Python could not run it either");
    return ce_error_at(l->arena, err, (ce_origin){.file = l->path, .line = line});
}

static void end_blocks(lexer *l, size_t indent)
{
    while (l->blocks.len && l->out->at[l->blocks.at[l->blocks.len - 1]].indent >= indent)
        l->out->at[l->blocks.at[--l->blocks.len]].block_end = l->out->len;
}

static ce_py_token *add(lexer *l, ce_py_token_kind kind, const char *text)
{
    size_t index = l->out->len;
    if (index == l->line_start) {
        end_blocks(l, l->indent);
        CE_PUSH(l->arena, l->blocks, index);
    }
    CE_PUSH(
        l->arena, *l->out,
        (ce_py_token){
            .kind = kind, .text = text, .line = l->line, .indent = l->indent, .next = index + 1});
    return &l->out->at[index];
}

static void end_line(lexer *l)
{
    if (l->out->len == l->line_start)
        return;
    add(l, CE_PY_LINE_END, "\n");
    l->out->at[l->line_start].line_end = l->out->len - 1;
    l->line_start = l->out->len;
}

static ce_error *read_string(lexer *l, const char *prefix)
{
    char quote = *l->at;
    size_t width = l->at[1] == quote && l->at[2] == quote ? 3 : 1, first = l->line, braces = 0;
    bool raw = strpbrk(prefix, "rR"), formatted = strpbrk(prefix, "fF");
    ce_buf value = {.arena = l->arena};
    for (l->at += width;; l->at++) {
        char c = *l->at;
        if (!c || (c == '\n' && width == 1))
            return refuse(l, first, "a string is not closed");
        if (c == quote && (width == 1 ? !braces : l->at[1] == quote && l->at[2] == quote))
            break;
        /* Since Python 3.12, an f-string's own quote may stand between its braces. */
        if (formatted && c == '{' && !braces && l->at[1] == '{')
            l->at++;
        else if (formatted && (c == '{' || (c == '}' && braces)))
            braces += c == '{' ? 1 : (size_t)-1;
        bool escaped = c == '\\' && l->at[1];
        if (escaped && raw)
            ce_buf_add_char(&value, c);
        if (escaped)
            c = *++l->at;
        l->line += c == '\n';
        if (escaped && !raw && (c == 'n' || c == 't'))
            ce_buf_add_char(&value, c == 'n' ? '\n' : '\t');
        else if (!escaped || c != '\n')
            ce_buf_add_char(&value, c);
    }
    l->at += width;
    ce_py_token *token = add(l, CE_PY_STRING, ce_buf_text(&value));
    token->line = first;
    token->formatted = formatted;
    return NULL;
}

static bool is_name_char(char c)
{
    return ce_is_alpha(c) || ce_is_digit(c) || c == '_' || (unsigned char)c >= 0x80;
}

static ce_error *read_name(lexer *l)
{
    const char *start = l->at;
    while (is_name_char(*l->at))
        l->at++;
    const char *name = ce_strndup(l->arena, start, (size_t)(l->at - start));
    if ((*l->at == '"' || *l->at == '\'') && !name[strspn(name, "rRbBuUfF")])
        return read_string(l, name);
    add(l, CE_PY_NAME, name);
    return NULL;
}

static ce_error *read_sign(lexer *l)
{
    char c = *l->at;
    bool two = (l->at[1] == '=' && strchr("=!<>+-*/|&%:", c)) || (c == '*' && l->at[1] == '*');
    add(l, CE_PY_SIGN, ce_strndup(l->arena, l->at, two ? 2 : 1));
    l->at += two ? 2 : 1;
    if (strchr("([{", c))
        CE_PUSH(l->arena, l->brackets, l->out->len - 1);
    if (!strchr(")]}", c))
        return NULL;
    ce_py_token *open = l->brackets.len ? &l->out->at[l->brackets.at[--l->brackets.len]] : NULL;
    if (!open || strchr("()[]{}", *open->text)[1] != c)
        return refuse(l, l->line, ce_format(l->arena, "\"%c\" closes nothing", c));
    open->next = l->out->len;
    return NULL;
}

ce_error *ce_py_tokenize(ce_arena *arena, const char *path, const char *text, ce_py_tokens *out)
{
    *out = (ce_py_tokens){0};
    lexer l = {.arena = arena, .path = path, .at = text, .line = 1, .out = out};
    while (*l.at) {
        char c = *l.at;
        if (c == '\n' || (c == '\\' && l.at[1] == '\n')) {
            if (c == '\n' && !l.brackets.len)
                end_line(&l);
            l.at += c == '\n' ? 1 : 2;
            l.line++;
            l.indent = 0;
            for (; *l.at == ' ' || *l.at == '\t'; l.at++)
                l.indent += *l.at == ' ' ? 1 : 8;
        } else if (c == '#') {
            l.at += strcspn(l.at, "\n");
        } else if (ce_is_space(c)) {
            l.at++;
        } else if (c == '"' || c == '\'') {
            CE_TRY(read_string(&l, ""));
        } else {
            CE_TRY(is_name_char(c) ? read_name(&l) : read_sign(&l));
        }
    }
    if (l.brackets.len)
        return refuse(&l, out->at[l.brackets.at[l.brackets.len - 1]].line,
                      "a bracket is not closed");
    end_line(&l);
    end_blocks(&l, 0);
    return NULL;
}
