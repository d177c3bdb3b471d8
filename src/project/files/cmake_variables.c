#include "machine/machine.h"
#include "project/files/cmake_script.h"
#include "project/files/reading.h"

enum { LONGEST_VALUE = 16 * 1024, MOST_EXPANDED = 32 * 1024 * 1024, DEEPEST = 16 };

const ce_cmake_setting *ce_cmake_get(const ce_cmake_variables *v, const char *name)
{
    size_t place;
    return ce_map_get(&v->names, name, &place) && place ? &v->settings.at[place - 1] : NULL;
}

void ce_cmake_set(ce_cmake_variables *v, const char *name, const char *value, ce_origin origin)
{
    ce_cmake_setting setting = {.name = name,
                                .value = value && strlen(value) < LONGEST_VALUE ? value : NULL,
                                .origin = origin};
    v->names.arena = v->arena;
    ce_map_get(&v->names, name, &setting.hides);
    CE_PUSH(v->arena, v->settings, setting);
    ce_map_put(&v->names, name, v->settings.len);
}

void ce_cmake_forget(ce_cmake_variables *v, size_t count)
{
    for (; v->settings.len > count; v->settings.len--)
        ce_map_put(&v->names, v->settings.at[v->settings.len - 1].name,
                   v->settings.at[v->settings.len - 1].hides);
}

static const char *value_of(ce_cmake_variables *v, const char *name)
{
    const ce_cmake_setting *setting = ce_cmake_get(v, name);
    if (!setting || !setting->value || v->expanded > MOST_EXPANDED)
        return "$";
    v->expanded += 8 * strlen(setting->value);
    return setting->value;
}

/* Copies the text with its variables expanded: all of it, or inside a name up to the "}". */
static const char *expand(ce_cmake_variables *v, const char **text, int depth)
{
    ce_buf out = {.arena = v->arena};
    while (**text && !(depth && **text == '}')) {
        if (!ce_starts_with(*text, "${") || depth == DEEPEST) {
            ce_buf_add_char(&out, *(*text)++);
            continue;
        }
        *text += 2;
        ce_buf_add(&out, value_of(v, expand(v, text, depth + 1)));
        *text += **text == '}';
    }
    return ce_buf_text(&out);
}

ce_strs ce_cmake_expand(ce_cmake_variables *v, ce_strs arguments)
{
    ce_strs words = {0};
    for (size_t i = 0; i < arguments.len; i++) {
        const char *text = arguments.at[i];
        ce_strs_append(v->arena, &words, ce_split(v->arena, expand(v, &text, 0), ";"));
    }
    return words;
}

static ce_strs slice(ce_strs list, size_t first, size_t end)
{
    return first < end ? (ce_strs){.at = list.at + first, .len = end - first} : (ce_strs){0};
}

static size_t place_of(ce_strs list, const char *word)
{
    size_t at = 0;
    while (at < list.len && !ce_streq(list.at[at], word))
        at++;
    return at;
}

static const char *joined(ce_cmake_variables *v, ce_strs arguments)
{
    return ce_join(v->arena, ce_cmake_expand(v, arguments), ";");
}

/* Whoever asks cudaenv about a project will turn on its switch for CUDA. */
static bool is_cuda_switch(const char *name)
{
    static const char *const others[] = {"*DISABLE*", "NO_*",     "*_NO_*",         "*WITHOUT*",
                                         "*MULTI*",   "*STATIC*", "*_WITH_*_WITH_*"};
    static const char *const switches[] = {
        "*_CUDA", "CUDA",         "*CUDA_ENABLE*",      "*CUDA_SUPPORT",
        "*_GPU",  "*CUDA*_FOUND", "CMAKE_CUDA_COMPILER"};
    for (size_t i = 0; i < CE_COUNT(others); i++)
        if (ce_glob(others[i], name))
            return false;
    for (size_t i = 0; i < CE_COUNT(switches); i++)
        if (ce_glob(switches[i], name))
            return true;
    return false;
}

/* What is added only sometimes is left out, and any other such change leaves the value unknown. */
static void set(ce_cmake_variables *v, const ce_cmake_command *command, bool sure)
{
    ce_strs all = command->arguments;
    const char *name = all.at[0];
    size_t cache = place_of(all, "CACHE");
    bool adds = strstr(ce_join(v->arena, all, " "), ce_format(v->arena, "${%s}", name));
    bool is_default = cache < all.len && !ce_strs_has(all, "FORCE");
    if (ce_strs_has(all, "PARENT_SCOPE") || (adds && !sure) ||
        (is_default && ce_cmake_get(v, name)))
        return;
    bool is_option = cache + 1 < all.len && ce_streq(all.at[cache + 1], "BOOL");
    bool known = sure && (!is_default || is_option);
    ce_cmake_set(v, name, known ? joined(v, slice(all, 1, cache)) : NULL, command->origin);
}

void ce_cmake_assign(ce_cmake_variables *v, const ce_cmake_command *command, ce_cmake_reach reach)
{
    ce_strs all = command->arguments;
    bool sure = reach == CE_CMAKE_ALWAYS, is_list = ce_streq(command->name, "list");
    if (!all.len || reach > CE_CMAKE_MAYBE)
        return;
    if (ce_streq(command->name, "set") || ce_streq(command->name, "unset")) {
        set(v, command, sure);
    } else if (ce_ends_with(command->name, "option") && !ce_cmake_get(v, all.at[0])) {
        ce_cmake_set(v, all.at[0], all.len > 2 ? joined(v, slice(all, 2, 3)) : "OFF",
                     command->origin);
    } else if (all.len > 1 && (is_list || ce_streq(command->name, "string"))) {
        const char *verb = all.at[0], *name = all.at[1];
        bool adds = ce_ends_with(verb, "PEND");
        if (adds && sure)
            ce_cmake_set(
                v, name,
                ce_format(v->arena, "%s;%s", value_of(v, name), joined(v, slice(all, 2, all.len))),
                command->origin);
        else if (is_list && (ce_streq(verb, "REMOVE_ITEM") || ce_streq(verb, "FILTER") ||
                             ce_streq(verb, "REMOVE_AT")))
            ce_cmake_set(v, name, NULL, command->origin);
    }
}

typedef struct {
    ce_cmake_reach holds, fails;
} odds;

typedef struct {
    ce_cmake_variables *variables;
    ce_strs words;
    size_t at;
    int depth;
} condition;

static const odds undecided = {.holds = CE_CMAKE_MAYBE, .fails = CE_CMAKE_MAYBE};

static odds decided(bool holds, ce_cmake_reach other)
{
    return (odds){.holds = holds ? CE_CMAKE_ALWAYS : other,
                  .fails = holds ? other : CE_CMAKE_ALWAYS};
}

static odds test_name(ce_cmake_variables *v, const char *name)
{
    static const char *const falses[] = {"", "0", "OFF", "NO", "FALSE", "N"};
    static const char *const trues[] = {"1", "ON", "YES", "TRUE", "Y"};
    if (ce_glob("${*}", name))
        name = ce_strndup(v->arena, name + 2, strlen(name) - 3);
    bool windows = ce_streq(name, "WIN32") || ce_streq(name, "MSVC");
    if (ce_streq(name, "APPLE") || ce_streq(name, "ANDROID") || ce_streq(name, "EMSCRIPTEN"))
        return decided(false, CE_CMAKE_NEVER);
    if (v->platform && (windows || ce_streq(name, "UNIX")))
        return decided(windows == ce_platform_is_windows(v->platform), CE_CMAKE_NEVER);
    if (is_cuda_switch(name))
        return decided(true, CE_CMAKE_OPTIONAL);
    const char *value = ce_cmake_get(v, name) ? value_of(v, name) : name;
    for (size_t i = 0; i < CE_COUNT(falses); i++)
        if (ce_streq_case(value, falses[i]))
            return decided(false, CE_CMAKE_OPTIONAL);
    for (size_t i = 0; i < CE_COUNT(trues); i++)
        if (ce_streq_case(value, trues[i]))
            return decided(true, CE_CMAKE_OPTIONAL);
    return undecided;
}

static bool is_next(const condition *c, const char *word)
{
    return c->at < c->words.len && ce_streq(c->words.at[c->at], word);
}

static bool take(condition *c, const char *word)
{
    bool found = is_next(c, word);
    c->at += found;
    return found;
}

static odds read_all(condition *c);

static odds read_term(condition *c)
{
    bool negated = false;
    while (take(c, "NOT"))
        negated = !negated;
    odds result = undecided;
    if (c->depth < DEEPEST && take(c, "(")) {
        c->depth++;
        result = read_all(c);
        c->depth--;
        take(c, ")");
    } else {
        size_t first = c->at;
        while (c->at < c->words.len && !is_next(c, "AND") && !is_next(c, "OR") && !is_next(c, ")"))
            c->at++;
        if (c->at == first + 1)
            result = test_name(c->variables, c->words.at[first]);
    }
    return negated ? (odds){.holds = result.fails, .fails = result.holds} : result;
}

/* CMake gives AND no precedence over OR. */
static odds read_all(condition *c)
{
    odds result = read_term(c);
    for (bool both; (both = take(c, "AND")) || take(c, "OR");) {
        odds more = read_term(c);
        result.holds = both ? CE_MAX(result.holds, more.holds) : CE_MIN(result.holds, more.holds);
        result.fails = both ? CE_MIN(result.fails, more.fails) : CE_MAX(result.fails, more.fails);
    }
    return result;
}

ce_cmake_reach ce_cmake_condition(ce_cmake_variables *v, ce_strs arguments,
                                  ce_cmake_reach *otherwise)
{
    odds result = read_all(&(condition){.variables = v, .words = arguments});
    *otherwise = result.fails;
    return result.holds;
}
