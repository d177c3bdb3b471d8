#include "project/files/python_script.h"

static void follow_block(ce_py_script *s, ce_py_span span);

static ce_py_span between(size_t at, size_t end)
{
    return (ce_py_span){.at = CE_MIN(at, end), .end = end};
}

ce_py_value *ce_py_variable(ce_py_script *s, const char *name)
{
    size_t index;
    bool set = ce_map_get(s->locals, name, &index) || ce_map_get(&s->globals, name, &index);
    return set ? s->values.at[index] : NULL;
}

static void set_variable(ce_py_script *s, const char *name, ce_py_value *value)
{
    ce_map_put(s->locals, name, s->values.len);
    CE_PUSH(s->arena, s->values, value);
}

/* Under an undecided condition the first list stays, while a flag could now be either. */
static void assign_name(ce_py_script *s, const char *name, ce_py_value *value)
{
    size_t index;
    ce_py_value *old = ce_map_get(s->locals, name, &index) ? s->values.at[index] : NULL;
    if (s->doubtful && old && ce_py_truth(old) && ce_py_truth(old) != ce_py_truth(value) &&
        value->kind <= CE_PY_TEXT)
        value = ce_py_unknown(s);
    else if (s->doubtful && (value->kind == CE_PY_TRUE || value->kind == CE_PY_FALSE))
        value = old && old->kind >= CE_PY_LINES ? old : ce_py_unknown(s);
    else if (s->doubtful && old && (old->items.len || old->text))
        return;
    set_variable(s, name, value);
}

static void assign(ce_py_script *s, ce_py_span target, ce_py_value *value)
{
    const ce_py_token *tokens = s->tokens.at;
    if (ce_py_find(s, target, ",") < target.end) {
        for (size_t i = 0, at = target.at; at < target.end; i++, at += 2) {
            bool listed = value->kind == CE_PY_LIST && i < value->items.len;
            ce_py_value *rest = !i && value->kind == CE_PY_LINES ? value : ce_py_unknown(s);
            assign_name(s, tokens[at].text, listed ? value->items.at[i].value : rest);
        }
    } else if (target.end == target.at + 1 || ce_py_is(&tokens[target.at + 1], ":")) {
        assign_name(s, tokens[target.at].text, value);
    } else if (ce_py_is(&tokens[target.at + 1], "[")) {
        ce_py_value *dict = ce_py_variable(s, tokens[target.at].text);
        const char *key = ce_py_evaluate(s, between(target.at + 2, target.end - 1))->text;
        if (dict && dict->kind == CE_PY_DICT && key &&
            !(s->doubtful && ce_py_item_of(s, dict, key)))
            CE_PUSH(s->arena, dict->items, (ce_py_item){.key = key, .value = value});
    }
}

static void follow_simple(ce_py_script *s, ce_py_span span)
{
    size_t equals = ce_py_find(s, span, "="), plus = ce_py_find(s, span, "+=");
    if (ce_py_is(&s->tokens.at[span.at], "return")) {
        ce_py_value *value = ce_py_evaluate(s, between(span.at + 1, span.end));
        bool is_flag = value->kind == CE_PY_TRUE || value->kind == CE_PY_FALSE;
        bool says_less =
            value->kind < CE_PY_TEXT || (value->kind == CE_PY_LIST && !value->items.len);
        if (!s->returned || !says_less)
            s->returned = is_flag && s->doubtful ? ce_py_unknown(s) : value;
        s->has_returned = !s->doubtful;
    } else if (plus < span.end && plus > span.at) {
        ce_py_value *old = ce_py_evaluate(s, between(span.at, plus));
        ce_py_value *more = ce_py_evaluate(s, between(plus + 1, span.end));
        if (old->kind == CE_PY_LIST)
            ce_py_extend(s, old, more, s->doubtful);
        else
            assign(s, between(span.at, plus), ce_py_add(s, old, more));
    } else if (equals < span.end && equals > span.at) {
        assign(s, between(span.at, equals), ce_py_evaluate(s, between(equals + 1, span.end)));
    } else {
        ce_py_evaluate(s, span);
    }
}

static void follow_line(ce_py_script *s, ce_py_span span)
{
    for (size_t at = span.at, end; at < span.end && ce_py_spend(s, 1); at = end + 1) {
        end = ce_py_find(s, between(at, span.end), ";");
        follow_simple(s, between(at, end));
    }
}

/* The statements after the colon of the line that starts at `at`. */
static void follow_body(ce_py_script *s, size_t at, bool doubtful)
{
    const ce_py_token *first = &s->tokens.at[at];
    size_t colon = ce_py_find(s, between(at, first->line_end), ":");
    bool before = s->doubtful;
    s->doubtful |= doubtful;
    follow_line(s, between(colon + 1, first->line_end));
    follow_block(s, between(first->line_end + 1, first->block_end));
    s->doubtful = before;
}

/* `taken` says whether an earlier branch of the same statement was. */
static void follow_branch(ce_py_script *s, size_t at, ce_py_span header, ce_py_kind *taken)
{
    ce_py_token *first = &s->tokens.at[at];
    if (ce_py_is(first, "if"))
        *taken = CE_PY_FALSE;
    ce_py_kind holds =
        ce_py_is(first, "else") ? CE_PY_TRUE : ce_py_truth(ce_py_evaluate(s, header));
    if (*taken == CE_PY_TRUE || holds == CE_PY_FALSE) {
        first->failed = true;
        return;
    }
    first->entered = true;
    follow_body(s, at, holds == CE_PY_UNKNOWN || *taken == CE_PY_UNKNOWN);
    *taken = holds;
}

static void follow_with(ce_py_script *s, ce_py_span header)
{
    for (size_t at = header.at, end; at < header.end && ce_py_spend(s, 1); at = end + 1) {
        end = ce_py_find(s, between(at, header.end), ",");
        size_t as = ce_py_find(s, between(at, end), "as");
        if (as + 1 < end)
            set_variable(s, s->tokens.at[as + 1].text, ce_py_evaluate(s, between(at, as)));
    }
}

/* The body is followed once, with a variable that stands for every line of a file. */
static void follow_for(ce_py_script *s, size_t at, ce_py_span header)
{
    size_t in = ce_py_find(s, header, "in");
    ce_py_value *source = ce_py_evaluate(s, between(in + 1, header.end));
    for (size_t i = header.at; i < in; i++)
        set_variable(s, s->tokens.at[i].text,
                     source->kind == CE_PY_LINES ? source : ce_py_unknown(s));
    follow_body(s, at, true);
}

static void follow_block(ce_py_script *s, ce_py_span span)
{
    if (s->depth >= CE_PY_DEEPEST)
        return;
    s->depth++;
    ce_py_kind taken = CE_PY_UNKNOWN;
    for (size_t at = span.at; at < span.end && !s->has_returned && ce_py_spend(s, 1);
         at = s->tokens.at[at].block_end) {
        const ce_py_token *first = &s->tokens.at[at];
        ce_py_span line = between(at, first->line_end);
        ce_py_span header = between(at + 1, ce_py_find(s, line, ":"));
        if (ce_py_is(first, "if") || ce_py_is(first, "elif") || ce_py_is(first, "else")) {
            follow_branch(s, at, header, &taken);
            continue;
        }
        taken = CE_PY_UNKNOWN;
        if (ce_py_is(first, "def")) {
            ce_map_put(&s->functions, first[1].text, at);
        } else if (ce_py_is(first, "for")) {
            follow_for(s, at, header);
        } else if (ce_py_is(first, "with")) {
            follow_with(s, header);
            follow_body(s, at, false);
        } else if (ce_py_is(first, "try") || ce_py_is(first, "finally")) {
            follow_body(s, at, false);
        } else if (ce_py_is(first, "except") || ce_py_is(first, "while")) {
            follow_body(s, at, true);
        } else if (!ce_py_is(first, "class")) {
            follow_line(s, line);
        }
    }
    s->depth--;
}

/* Binds the parameters, and gives their values. */
static ce_py_value *bind(ce_py_script *s, ce_py_span parameters, const ce_py_value *arguments)
{
    ce_py_value *bound = ce_py_new(s, CE_PY_LIST, NULL, 0);
    for (size_t at = parameters.at, end; at < parameters.end && ce_py_spend(s, 1); at = end + 1) {
        end = ce_py_find(s, between(at, parameters.end), ",");
        size_t place = bound->items.len, equals = ce_py_find(s, between(at, end), "=");
        const char *name = s->tokens.at[at].text;
        ce_py_value *value = ce_py_item_of(s, arguments, name);
        if (*name == '*' && at + 1 < end) {
            value = ce_py_new(s, name[1] ? CE_PY_DICT : CE_PY_LIST, NULL, 0);
            for (size_t i = place; i < arguments->items.len && ce_py_spend(s, 4); i++)
                CE_PUSH(s->arena, value->items, arguments->items.at[i]);
            name = s->tokens.at[at + 1].text;
        } else if (place < arguments->items.len && !arguments->items.at[place].key) {
            value = arguments->items.at[place].value;
        }
        value = value ? value : ce_py_evaluate(s, between(equals + 1, end));
        set_variable(s, name, value);
        CE_PUSH(s->arena, bound->items, (ce_py_item){.value = value});
    }
    return bound;
}

static bool says_something(const ce_py_value *value, int depth)
{
    for (size_t i = 0; depth && i < CE_MIN(value->items.len, 16); i++)
        if (says_something(value->items.at[i].value, depth - 1))
            return true;
    return value->text != NULL;
}

ce_py_value *ce_py_call_own(ce_py_script *s, size_t def, ce_py_value *arguments)
{
    if (s->depth >= CE_PY_DEEPEST / 2 || def + 2 >= s->tokens.at[def].line_end)
        return ce_py_unknown(s);
    ce_map locals = {.arena = s->arena}, *outer = s->locals;
    ce_py_value *returned = s->returned;
    bool doubtful = s->doubtful;
    ce_py_spend(s, 64);
    s->depth++;
    s->locals = &locals;
    s->returned = s->last_opened = NULL;
    s->doubtful = false;
    ce_py_value *bound = bind(s, between(def + 3, s->tokens.at[def + 2].next - 1), arguments);
    follow_body(s, def, false);
    ce_py_value *result = s->returned ? s->returned : ce_py_unknown(s);
    s->depth--;
    s->locals = outer;
    s->returned = returned;
    s->doubtful = doubtful;
    s->has_returned = false;
    if (says_something(result, 2) || ce_py_truth(result))
        return result;
    /* A parser too involved to follow still gives the lines of the file that it was handed. */
    ce_py_value *lines = ce_py_lines_in(s, bound);
    lines = lines ? lines : s->last_opened;
    return lines ? lines : result;
}

void ce_py_follow(ce_py_script *s)
{
    s->globals.arena = s->functions.arena = s->arena;
    s->locals = &s->globals;
    follow_block(s, between(0, s->tokens.len));
}
