#include "project/entries.h"
#include "unit.h"

#include <stdlib.h>

static const char *const sample = "# a project\n"
                                  "cuda = 12.10 # stays text\n"
                                  "\"name\" = 'C:\\new'\n"
                                  "with = [\n  \"a\\u00e9\\t\", # one\n  'b',\n]\n"
                                  "text = \"\"\"\nx\\\n   y\"\"\"\"\n"
                                  "bindings = { cupy = true, a.b = '''it's''' }\n"
                                  "[ libraries ]\n"
                                  "cudnn = \"9\"";

static const char *describe(ce_arena *arena, const char *text)
{
    ce_project_entries toml = {0};
    ce_error *err = ce_project_entries_parse(arena, text, &toml);
    ce_buf out = {.arena = arena};
    if (err)
        ce_buf_add(&out, err->message);
    ce_error_free(err);
    for (size_t i = 0; i < toml.len; i++)
        ce_buf_format(&out, "%zu:%s=%s%s ", toml.at[i].line, toml.at[i].key,
                      toml.at[i].is_array ? "[" : "", ce_join(arena, toml.at[i].values, "|"));
    return ce_buf_text(&out);
}

static void reads_every_form(void **state)
{
    assert_string_equal(describe(*state, sample),
                        "2:cuda=12.10 3:name=C:\\new 4:with=[a\xC3\xA9\t|b 8:text=xy\" "
                        "11:bindings.cupy=true 11:bindings.a.b=it's 13:libraries.cudnn=9 ");
    assert_string_equal(describe(*state, "a = []\nb = ''"), "1:a=[ 2:b= ");
    assert_string_equal(describe(*state, "a = \"\\u20ac\\U0001F600\" # caf\xE9"),
                        "1:a=\xE2\x82\xAC\xF0\x9F\x98\x80 ");
}

/* TOML forbids each of these, but released versions took them. */
static void keeps_what_earlier_releases_allowed(void **state)
{
    static const char *const cases[][2] = {
        {"a = 12.6.3\nb = [08, 9.]", "1:a=12.6.3 2:b=[08|9. "},
        {"a\xC2\xA0=\xC2\xA0'x\x01' # \x7F", "1:a=x\x01 "},
        {"t = {\n a = 1, # one\n}\nt.b = 2", "2:t.a=1 4:t.b=2 "},
        {"t.a = 1\nc = 2\n[t]\nb = 3", "1:t.a=1 2:c=2 4:t.b=3 "},
        {"t = ['x']\nt.a = 1", "1:t=[x 2:t.a=1 "},
        {"'''a''' = '''x''''''", "1:a=x''' "},
    };
    for (size_t i = 0; i < CE_COUNT(cases); i++)
        assert_string_equal(describe(*state, cases[i][0]), cases[i][1]);
}

static void names_the_line_and_the_cause(void **state)
{
    static const char *const cases[][2] = {
        {"a = 1\na = 2", "line 2: a is already set on line 1"},
        {"[t]\n[t]", "line 2: t is already set on line 1"},
        {"\na = \"x\nb = 1", "line 2: a string is left open"},
        {"a = '''x\n\n", "line 1: a string is left open"},
        {"a = [1,\n2", "line 1: an array is left open"},
        {"a = [1\n2]", "line 2: expected a comma or ]"},
        {"a = [[1]]", "line 1: an array may hold only"},
        {"a = minimal", "line 1: write \"minimal\" in quotes"},
        {"a = \"C:\\Users\"", "line 1: an escape lacks digits"},
        {"a = \"\\ud800\"", "line 1: an escape names no character"},
        {"a = \"\\", "line 1: an unknown escape"},
        {"\na = 'caf\xE9'", "line 2: a string is not UTF-8"},
        {"a = 1 b = 2", "line 1: expected the end of the line"},
        {"a: 1", "line 1: expected = after the key"},
        {"[[a]]", "line 1: a project file has no"},
        {"a = \"\\u0000\"", "line 1: an escape names no character"},
        {"a.b = 1\n'a.b' = 2", "line 2: a.b is already set on line 1"},
    };
    for (size_t i = 0; i < CE_COUNT(cases); i++)
        assert_string_equal(ce_strndup(*state, describe(*state, cases[i][0]), strlen(cases[i][1])),
                            cases[i][1]);
}

/* The text ends its heap block, so a sanitizer sees any read past it. */
static void check_mutation(uint64_t *seed, size_t *accepted)
{
    static const char alphabet[] = "\"'\\[]{}=,.#\n uU0a\xE2\x80\xC2";
    size_t length = 1 + unit_random(seed, (uint32_t)strlen(sample)), lines = 1;
    char *text = memcpy(ce_calloc(length + 1), sample, length);
    for (uint32_t edits = unit_random(seed, 4); edits > 0; edits--)
        text[unit_random(seed, (uint32_t)length)] =
            alphabet[unit_random(seed, sizeof alphabet - 1)];
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\n';
    ce_arena *arena = ce_arena_new();
    ce_project_entries toml = {0};
    ce_error *err = ce_project_entries_parse(arena, text, &toml);
    if (err)
        assert_in_range(strtoul(err->message + strlen("line "), NULL, 10), 1, lines);
    for (size_t i = 0; i < toml.len; i++) {
        assert_in_range(toml.at[i].line, 1, lines);
        assert_true(toml.at[i].is_array || toml.at[i].values.len == 1);
    }
    *accepted += ce_ok(err);
    ce_arena_free(arena);
    free(text);
}

static void survives_mutations(void **state)
{
    (void)state;
    uint64_t seed = 8;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++)
        check_mutation(&seed, &accepted);
    assert_in_range(accepted, 1000, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(reads_every_form), UNIT(names_the_line_and_the_cause),
                                       UNIT(keeps_what_earlier_releases_allowed),
                                       UNIT(survives_mutations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
