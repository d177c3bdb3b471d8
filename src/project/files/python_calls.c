/* Values, and what Python's own functions and operators make of them. */
#include "base/path.h"
#include "machine/machine.h"
#include "platform/os.h"
#include "project/files/python_script.h"

enum { MOST_WORK = 4000000 };

bool ce_py_spend(ce_py_script *s, size_t amount)
{
    s->work += amount;
    return s->work < MOST_WORK;
}

ce_py_value *ce_py_new(ce_py_script *s, ce_py_kind kind, const char *text, size_t line)
{
    ce_py_value *value = CE_NEW(s->arena, ce_py_value);
    *value = (ce_py_value){.kind = kind, .text = text, .line = line};
    ce_py_spend(s, 4 + (text ? strlen(text) / 8 : 0));
    return value;
}

ce_py_value *ce_py_unknown(ce_py_script *s)
{
    return ce_py_new(s, CE_PY_UNKNOWN, NULL, 0);
}

ce_py_value *ce_py_item_of(ce_py_script *s, const ce_py_value *dict, const char *key)
{
    for (size_t i = dict->items.len; i-- > 0 && ce_py_spend(s, 1);)
        if (ce_streq(dict->items.at[i].key, key))
            return dict->items.at[i].value;
    return NULL;
}

ce_py_kind ce_py_truth(const ce_py_value *value)
{
    if (value->kind == CE_PY_TEXT)
        return *value->text ? CE_PY_TRUE : CE_PY_FALSE;
    return value->kind == CE_PY_TRUE || value->kind == CE_PY_FALSE ? value->kind : CE_PY_UNKNOWN;
}

void ce_py_extend(ce_py_script *s, ce_py_value *list, ce_py_value *more, bool doubtful)
{
    size_t count = more->items.len;
    if (more->kind != CE_PY_LIST && more->kind != CE_PY_DICT)
        CE_PUSH(s->arena, list->items, (ce_py_item){.value = more, .doubtful = doubtful});
    for (size_t i = 0; i < count && ce_py_spend(s, 4); i++) {
        ce_py_item item = more->items.at[i];
        item.doubtful |= doubtful;
        CE_PUSH(s->arena, list->items, item);
    }
}

static bool names_a_list_file(const ce_py_value *value)
{
    return value->kind == CE_PY_TEXT &&
           (ce_ends_with_case(value->text, ".txt") || ce_ends_with_case(value->text, ".in"));
}

ce_py_value *ce_py_lines_in(ce_py_script *s, ce_py_value *value)
{
    for (size_t i = 0; i <= value->items.len && ce_py_spend(s, 1); i++) {
        ce_py_value *one = i ? value->items.at[i - 1].value : value;
        if (one->kind == CE_PY_LINES)
            return one;
        if (names_a_list_file(one))
            return ce_py_new(s, CE_PY_LINES, one->text, one->line);
    }
    return NULL;
}

/* A start that is unknown is taken for the script's own folder. */
ce_py_value *ce_py_join_path(ce_py_script *s, ce_py_value *left, ce_py_value *right)
{
    if (right->kind != CE_PY_TEXT)
        return ce_py_unknown(s);
    const char *start = left->kind == CE_PY_TEXT ? left->text : "";
    return ce_py_new(s, CE_PY_TEXT, ce_path(s->arena, start, right->text + (*right->text == '/')),
                     right->line);
}

ce_py_value *ce_py_add(ce_py_script *s, ce_py_value *left, ce_py_value *right)
{
    if (left->kind == CE_PY_TEXT_START)
        return left;
    if (left->kind == CE_PY_TEXT) {
        bool known = right->kind == CE_PY_TEXT || right->kind == CE_PY_TEXT_START;
        return ce_py_new(s, known ? right->kind : CE_PY_TEXT_START,
                         ce_format(s->arena, "%s%s", left->text, known ? right->text : ""),
                         left->line);
    }
    if (right->kind == CE_PY_TEXT)
        return names_a_list_file(right) ? ce_py_join_path(s, left, right) : ce_py_unknown(s);
    if (left->kind < CE_PY_LINES && right->kind < CE_PY_LINES)
        return ce_py_unknown(s);
    ce_py_value *sum = ce_py_new(s, CE_PY_LIST, NULL, left->line);
    ce_py_extend(s, sum, left, false);
    ce_py_extend(s, sum, right, false);
    return sum;
}

ce_py_value *ce_py_builtin(ce_py_script *s, const char *name)
{
    static const char *const texts[][3] = {{"__name__", "__main__", "__main__"},
                                           {"sys.platform", "linux", "win32"},
                                           {"os.name", "posix", "nt"},
                                           {"platform.system", "Linux", "Windows"}};
    for (size_t i = 0; i < CE_COUNT(texts); i++)
        if (ce_streq(name, texts[i][0]) && (s->platform || !i))
            return ce_py_new(s, CE_PY_TEXT,
                             texts[i][i && ce_platform_is_windows(s->platform) ? 2 : 1], 0);
    if (ce_streq(name, "True"))
        return ce_py_new(s, CE_PY_TRUE, NULL, 0);
    bool no = ce_streq(name, "False") || ce_streq(name, "None");
    return ce_py_new(s, no ? CE_PY_FALSE : CE_PY_UNKNOWN, NULL, 0);
}

/* A switch such as BUILD_EXTENSIONS is off, unless the user has set it or a build will. */
ce_py_value *ce_py_environment(ce_py_script *s, const ce_py_value *name, ce_py_value *fallback)
{
    static const char *const set_for_builds[] = {"*HOME*", "*PATH*",     "*_ARCH*", "*ROOT*",
                                                 "*NVCC*", "FORCE_CUDA", "CUDACXX"};
    bool unset = name->kind == CE_PY_TEXT && *name->text && !ce_os_getenv(s->arena, name->text);
    for (size_t i = 0; unset && i < CE_COUNT(set_for_builds); i++)
        unset = !ce_glob(set_for_builds[i], name->text);
    if (!unset)
        return ce_py_unknown(s);
    return fallback ? fallback : ce_py_new(s, CE_PY_FALSE, NULL, 0);
}

static bool is_one_of(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

static ce_py_value *call_on_text(ce_py_script *s, const char *method, ce_py_value *text,
                                 const ce_py_value *first)
{
    if (is_one_of(method, "strip split splitlines resolve absolute as_posix"))
        return text;
    if (ce_streq(method, "lower"))
        return ce_py_new(s, CE_PY_TEXT, ce_lower(s->arena, text->text), text->line);
    if (ce_streq(method, "format"))
        return ce_py_new(s, CE_PY_TEXT_START,
                         ce_strndup(s->arena, text->text, strcspn(text->text, "{")), text->line);
    if (ce_streq(method, "startswith") && first && first->kind == CE_PY_TEXT)
        return ce_py_new(s, ce_starts_with(text->text, first->text) ? CE_PY_TRUE : CE_PY_FALSE,
                         NULL, 0);
    return NULL;
}

static ce_py_value *call_on_list(ce_py_script *s, const char *method, ce_py_value *list,
                                 ce_py_value *arguments)
{
    size_t count = arguments->items.len;
    ce_py_value *last = count ? arguments->items.at[count - 1].value : NULL;
    if (last && is_one_of(method, "append insert add"))
        CE_PUSH(s->arena, list->items, (ce_py_item){.value = last, .doubtful = s->doubtful});
    if (last && is_one_of(method, "extend update"))
        ce_py_extend(s, list, arguments->items.at[0].key ? arguments : last, s->doubtful);
    for (size_t i = 0; last && last->kind == CE_PY_TEXT && ce_streq(method, "remove") &&
                       !s->doubtful && i < list->items.len && ce_py_spend(s, 1);
         i++)
        if (ce_streq(list->items.at[i].value->text, last->text))
            list->items.at[i].value = ce_py_new(s, CE_PY_FALSE, NULL, 0);
    return is_one_of(method, "copy values") ? ce_py_add(s, list, ce_py_new(s, CE_PY_LIST, NULL, 0))
                                            : ce_py_unknown(s);
}

ce_py_value *ce_py_call(ce_py_script *s, const char *name, ce_py_value *object,
                        ce_py_value *arguments)
{
    const char *method = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    ce_py_value *first = arguments->items.len ? arguments->items.at[0].value : NULL, *result;
    size_t def;
    if (ce_map_get(&s->functions, name, &def))
        return ce_py_call_own(s, def, arguments);
    if (ce_streq(method, "setup") &&
        (!s->setup || (!s->doubtful && !ce_py_item_of(s, s->setup, "name"))))
        s->setup = arguments;
    if (object->kind == CE_PY_LIST || object->kind == CE_PY_DICT)
        return call_on_list(s, method, object, arguments);
    if (object->kind == CE_PY_TEXT && (result = call_on_text(s, method, object, first)))
        return result;
    if (is_one_of(name, "dict OrderedDict"))
        return arguments;
    if (first && is_one_of(name, "os.getenv os.environ.get getenv environ.get"))
        return ce_py_environment(s, first,
                                 arguments->items.len > 1 ? arguments->items.at[1].value : NULL);
    if (first && is_one_of(method, "list tuple set sorted str abspath realpath normpath"))
        return first;
    if (first && is_one_of(method, "join joinpath Path") && !ce_py_lines_in(s, object) &&
        first->kind != CE_PY_LINES) {
        result = object;
        for (size_t i = 0; i < arguments->items.len && ce_py_spend(s, 1); i++)
            result = ce_py_join_path(s, result, arguments->items.at[i].value);
        return result;
    }
    if (is_one_of(method, "exists isfile is_file startswith endswith"))
        return ce_py_unknown(s);
    result = ce_py_lines_in(s, object);
    result = result ? result : ce_py_lines_in(s, arguments);
    if (result)
        s->last_opened = result;
    return result ? result : ce_py_builtin(s, name);
}
