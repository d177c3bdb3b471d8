#include "project/files/python_script.h"

static const ce_py_token *token(const ce_py_script *s, size_t index)
{
    return &s->tokens.at[index];
}

static ce_py_span between(size_t at, size_t end)
{
    return (ce_py_span){.at = CE_MIN(at, end), .end = end};
}

size_t ce_py_find(ce_py_script *s, ce_py_span span, const char *word)
{
    size_t at = span.at;
    while (at < span.end && !ce_py_is(token(s, at), word))
        at = ce_py_spend(s, at % 4 == 0) ? token(s, at)->next : span.end;
    return CE_MIN(at, span.end);
}

static ce_py_value *truth(ce_py_script *s, bool holds)
{
    return ce_py_new(s, holds ? CE_PY_TRUE : CE_PY_FALSE, NULL, 0);
}

static ce_py_value *negate(ce_py_script *s, const ce_py_value *value)
{
    ce_py_kind kind = ce_py_truth(value);
    return kind == CE_PY_UNKNOWN ? ce_py_unknown(s) : truth(s, kind == CE_PY_FALSE);
}

/* Only `[line.strip() for line in lines if ...]` and its kin are known: they give the lines. */
static ce_py_value *comprehension(ce_py_script *s, ce_py_span span, size_t keyword)
{
    size_t in = ce_py_find(s, between(keyword, span.end), "in");
    ce_py_span rest = between(in + 1, span.end);
    rest.end = CE_MIN(ce_py_find(s, rest, "if"), ce_py_find(s, rest, "for"));
    ce_py_value *source = ce_py_evaluate(s, rest);
    bool same = in == keyword + 2 && ce_streq(token(s, span.at)->text, token(s, in - 1)->text);
    return same || source->kind == CE_PY_LINES ? source : ce_py_unknown(s);
}

ce_py_value *ce_py_items(ce_py_script *s, ce_py_span span, ce_py_kind kind)
{
    ce_py_value *list = ce_py_new(s, kind, NULL, token(s, span.at)->line);
    size_t keyword = ce_py_find(s, span, "for");
    if (keyword < span.end) {
        CE_PUSH(s->arena, list->items, (ce_py_item){.value = comprehension(s, span, keyword)});
        return list;
    }
    for (size_t at = span.at, end; at < span.end; at = end + 1) {
        end = ce_py_find(s, between(at, span.end), ",");
        if (ce_py_is(token(s, at), "*") || ce_py_is(token(s, at), "**")) {
            ce_py_extend(s, list, ce_py_evaluate(s, between(at + 1, end)), false);
            continue;
        }
        ce_py_item item = {0};
        size_t colon = ce_py_find(s, between(at, end), ":");
        size_t equals = ce_py_find(s, between(at, end), "=");
        if (equals < end) {
            item.key = token(s, at)->text;
            at = equals + 1;
        } else if (colon < end && kind == CE_PY_DICT) {
            item.key = ce_py_evaluate(s, between(at, colon))->text;
            at = colon + 1;
        }
        item.value = ce_py_evaluate(s, between(at, end));
        CE_PUSH(s->arena, list->items, item);
    }
    return list;
}

static ce_py_value *string(ce_py_script *s, const ce_py_token *from)
{
    const char *rest = from->text;
    size_t length = from->formatted ? strcspn(rest, "{") : strlen(rest);
    ce_py_value *value = ce_py_new(s, CE_PY_TEXT, ce_strndup(s->arena, rest, length), from->line);
    for (rest += length; *rest && ce_py_spend(s, 1); rest += length) {
        bool field = *rest == '{';
        length = strcspn(rest, field ? "}" : "{");
        const char *piece = ce_strndup(s->arena, rest + field, length - field);
        ce_py_value *more =
            field ? ce_py_variable(s, piece) : ce_py_new(s, CE_PY_TEXT, piece, from->line);
        length += field && rest[length];
        /* An unknown start is a folder, as in f"{here}/requirements.txt". */
        if (field && ce_streq(value->text, "") && (!more || more->kind != CE_PY_TEXT))
            value = ce_py_unknown(s);
        else
            value = ce_py_add(s, value, more ? more : ce_py_unknown(s));
    }
    return value;
}

static ce_py_value *atom(ce_py_script *s, ce_py_span span, size_t *next)
{
    const ce_py_token *first = token(s, span.at);
    ce_py_span inside = between(span.at + 1, first->next - 1);
    *next = first->next;
    if (first->kind == CE_PY_STRING) {
        ce_py_value *value = string(s, first);
        for (; *next < span.end && token(s, *next)->kind == CE_PY_STRING && ce_py_spend(s, 1);
             ++*next)
            value = ce_py_add(s, value, string(s, token(s, *next)));
        return value;
    }
    if (ce_py_is(first, "(") && inside.at < inside.end)
        return ce_py_evaluate(s, inside);
    if (ce_py_is(first, "(") || ce_py_is(first, "[") || ce_py_is(first, "{")) {
        ce_py_value *list = ce_py_items(s, inside, *first->text == '{' ? CE_PY_DICT : CE_PY_LIST);
        bool lines = list->items.len == 1 && !list->items.at[0].key &&
                     list->items.at[0].value->kind == CE_PY_LINES;
        return lines ? list->items.at[0].value : list;
    }
    ce_py_value *value = ce_py_variable(s, first->text);
    return value ? value : ce_py_builtin(s, first->text);
}

/* Many projects copy Hugging Face's table `deps`, which a regular expression makes from `_deps`. */
static ce_py_value *listed_as(ce_py_script *s, ce_py_value *key)
{
    const ce_py_value *list = ce_py_variable(s, "_deps");
    size_t length = strlen(key->text);
    for (size_t i = 0; list && i < list->items.len && ce_py_spend(s, 1); i++) {
        ce_py_value *one = list->items.at[i].value;
        if (one->kind == CE_PY_TEXT && ce_starts_with(one->text, key->text) &&
            strchr("<>=!~[ @;", one->text[length]))
            return one;
    }
    return key;
}

static ce_py_value *subscript(ce_py_script *s, const char *name, ce_py_value *object,
                              ce_py_value *key)
{
    ce_py_value *found = key->kind == CE_PY_TEXT ? ce_py_item_of(s, object, key->text) : NULL;
    if (!found && key->kind == CE_PY_TEXT && ce_streq(name, "deps"))
        return listed_as(s, key);
    if (!found && object->kind == CE_PY_LINES)
        return object;
    return found ? found : ce_py_unknown(s);
}

/* An atom with its attributes, calls and subscripts. */
static ce_py_value *primary(ce_py_script *s, ce_py_span span)
{
    if (span.at == span.end)
        return ce_py_unknown(s);
    size_t at;
    const char *name = token(s, span.at)->kind == CE_PY_NAME ? token(s, span.at)->text : "";
    ce_py_value *value = atom(s, span, &at), *object = ce_py_unknown(s);
    for (; at < span.end && ce_py_spend(s, 1 + strlen(name) / 8); at = token(s, at)->next) {
        ce_py_span inside = between(at + 1, token(s, at)->next - 1);
        if (ce_py_is(token(s, at), ".") && at + 1 < span.end) {
            name = ce_format(s->arena, "%s.%s", name, token(s, ++at)->text);
            object = value;
            value = object->kind == CE_PY_LINES ? object : ce_py_builtin(s, name);
            continue;
        }
        if (ce_py_is(token(s, at), "("))
            value = ce_py_call(s, name, object, ce_py_items(s, inside, CE_PY_DICT));
        else if (ce_py_is(token(s, at), "["))
            value = subscript(s, name, value, ce_py_evaluate(s, inside));
        else if (ce_py_is(token(s, at), "%") && value->kind == CE_PY_TEXT)
            return ce_py_new(s, CE_PY_TEXT_START,
                             ce_strndup(s->arena, value->text, strcspn(value->text, "%")),
                             value->line);
        else
            return ce_py_unknown(s);
        name = "";
    }
    return value;
}

/* Terms with "+" between them, or with "/" between the pieces of a path. */
static ce_py_value *sum(ce_py_script *s, ce_py_span span, bool path)
{
    ce_py_value *total = NULL;
    for (size_t at = span.at, end; at <= span.end; at = end + 1) {
        end = ce_py_find(s, between(at, span.end), path ? "/" : "+");
        ce_py_value *term = path ? primary(s, between(at, end)) : sum(s, between(at, end), true);
        total = total ? (path ? ce_py_join_path : ce_py_add)(s, total, term) : term;
        if (!ce_py_spend(s, 1))
            break;
    }
    return total;
}

static ce_py_value *equal(ce_py_script *s, const ce_py_value *left, const ce_py_value *right)
{
    bool known = left->kind && left->kind <= CE_PY_TEXT && right->kind && right->kind <= CE_PY_TEXT;
    return known ? truth(s, left->kind == right->kind && ce_streq(left->text, right->text))
                 : ce_py_unknown(s);
}

static ce_py_value *contained(ce_py_script *s, ce_py_value *left, ce_py_span right)
{
    const char *last = right.at < right.end ? token(s, right.end - 1)->text : "";
    if (ce_streq(last, "environ"))
        return ce_py_environment(s, left, NULL);
    /* pip passes a build none of the project's own options. */
    if (ce_streq(last, "argv") && left->kind == CE_PY_TEXT && ce_starts_with(left->text, "--"))
        return truth(s, false);
    ce_py_value *list = sum(s, right, false);
    for (size_t i = 0; list->kind == CE_PY_LIST && i < list->items.len && ce_py_spend(s, 1); i++) {
        ce_py_value *same = equal(s, left, list->items.at[i].value);
        if (same->kind != CE_PY_FALSE)
            return list->items.at[i].doubtful ? ce_py_unknown(s) : same;
    }
    return list->kind == CE_PY_LIST && list->items.len ? truth(s, false) : ce_py_unknown(s);
}

static ce_py_value *comparison(ce_py_script *s, ce_py_span span)
{
    static const char *const signs[] = {"==", "!=", "is", "in"};
    if (span.at < span.end && ce_py_is(token(s, span.at), "not"))
        return negate(s, ce_py_evaluate(s, between(span.at + 1, span.end)));
    for (size_t i = 0; i < CE_COUNT(signs); i++) {
        size_t at = ce_py_find(s, span, signs[i]);
        if (at == span.end || at == span.at)
            continue;
        bool before = ce_py_is(token(s, at - 1), "not"), after = ce_py_is(token(s, at + 1), "not");
        ce_py_value *left = sum(s, between(span.at, at - before), false);
        ce_py_span right = between(at + 1 + after, span.end);
        ce_py_value *holds = ce_streq(signs[i], "in") ? contained(s, left, right)
                                                      : equal(s, left, sum(s, right, false));
        return before || after || *signs[i] == '!' ? negate(s, holds) : holds;
    }
    return sum(s, span, false);
}

static ce_py_value *logic(ce_py_script *s, ce_py_span span, size_t at, ce_py_kind decisive)
{
    ce_py_value *left = ce_py_evaluate(s, between(span.at, at));
    if (ce_py_truth(left) == decisive)
        return left;
    ce_py_value *right = ce_py_evaluate(s, between(at + 1, span.end));
    return ce_py_truth(left) || ce_py_truth(right) == decisive ? right : left;
}

static ce_py_value *expression(ce_py_script *s, ce_py_span span)
{
    size_t at = ce_py_find(s, span, "for");
    if (at < span.end)
        return comprehension(s, span, at);
    if (ce_py_find(s, span, ",") < span.end)
        return ce_py_items(s, span, CE_PY_LIST);
    if ((at = ce_py_find(s, span, "if")) < span.end) {
        size_t other = ce_py_find(s, between(at, span.end), "else");
        ce_py_kind holds = ce_py_truth(ce_py_evaluate(s, between(at + 1, other)));
        ce_py_value *value = ce_py_evaluate(s, holds == CE_PY_FALSE ? between(other + 1, span.end)
                                                                    : between(span.at, at));
        return holds || value->kind > CE_PY_TRUE ? value : ce_py_unknown(s);
    }
    if ((at = ce_py_find(s, span, "or")) < span.end)
        return logic(s, span, at, CE_PY_TRUE);
    if ((at = ce_py_find(s, span, "and")) < span.end)
        return logic(s, span, at, CE_PY_FALSE);
    return comparison(s, span);
}

ce_py_value *ce_py_evaluate(ce_py_script *s, ce_py_span span)
{
    if (span.at >= span.end || s->depth >= CE_PY_DEEPEST || !ce_py_spend(s, 1))
        return ce_py_unknown(s);
    s->depth++;
    ce_py_value *value = expression(s, span);
    s->depth--;
    return value;
}
