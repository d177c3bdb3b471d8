#include "unit.h"

#include "requirement/requirement.h"
#include "requirement/specifier.h"

static void versions_sort_as_python_sorts_them(void **state)
{
    ce_strs order = ce_split(*state,
                             "0.9 1.0.dev1 1.0a1.dev2 1.0a1 1.0b2 1.0rc1 1.0 1.0.post1.dev1 "
                             "1.0.post1 1.0.1 1.9 1.10 2024.1 1!0.1",
                             " ");
    for (size_t i = 0; i < order.len; i++)
        for (size_t j = 0; j < order.len; j++)
            assert_int_equal(ce_py_version_compare(order.at[i], order.at[j]), (i > j) - (i < j));
    assert_int_equal(ce_py_version_compare("v2.7.0+cu128", "2.7"), 0);
    assert_false(ce_py_version_valid("2.x"));
}

static void specifiers(void **state)
{
    static const struct {
        const char *specifiers, *version;
        bool allowed;
    } cases[] = {
        {"==2.4", "2.4.0", true},     {"==2.4", "2.4.1", false},   {"==2.4.*", "2.4.1", true},
        {"==2.4.*", "2.40", false},   {"!=2.4.*", "2.4.1", false}, {"~=1.4.2", "1.4.9", true},
        {"~=1.4.2", "1.5", false},    {"~=1.4", "1.9", true},      {"<2", "2.0rc1", false},
        {">1.0", "1.0.post1", false}, {">=1,<2", "1.26.4", true},  {"<=2.7", "2.7+cu1", true},
    };
    for (size_t i = 0; i < CE_COUNT(cases); i++)
        if (ce_specifiers_allow(ce_split(*state, cases[i].specifiers, ","), cases[i].version) !=
            cases[i].allowed)
            fail_msg("%s with %s", cases[i].specifiers, cases[i].version);
}

/* Whenever a search finds a version in the range that passes, the shortcut must too. */
static void ranges_meet_specifiers(void **state)
{
    static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">=", "~="};
    ce_arena *arena = *state;
    uint64_t seed = 4;
    for (int round = 0; round < 1000; round++) {
        ce_strs list = {0};
        for (int i = 0; i < 2; i++) {
            uint32_t sign = unit_random(&seed, CE_COUNT(signs)), minor = unit_random(&seed, 6);
            const char *ending = sign < 2 && unit_random(&seed, 2) ? ".*" : "";
            CE_PUSH(arena, list, ce_format(arena, "%s1.%u%s", signs[sign], minor, ending));
        }
        bool found = false;
        for (int i = 0; i < 6; i++)
            found |= ce_specifiers_allow(list, ce_format(arena, "1.%d.%d", 2 + i / 2, i % 2));
        if (ce_specifiers_meet(arena, list, "1.2", "1.4") != found)
            fail_msg("%s", ce_join(arena, list, ","));
    }
}

static void requirements(void **state)
{
    static const char *const cases[][2] = {
        {"Jax [CUDA12_pip, k8s] (>= 0.4, <0.5) ; os_name == 'nt'", "jax[cuda12-pip,k8s]>=0.4,<0.5"},
        {"tensorflow=2.4", "tensorflow==2.4.*"},
        {"torch @ https://a.example/torch-2.7.0%2Bcu128-cp311-cp311-win_amd64.whl#sha256=0",
         "torch==2.7.0+cu128"},
        {"C:\\wheels\\cupy_cuda110-12.3.0-cp38-cp38-win_amd64.whl", "cupy-cuda110==12.3.0"},
        {"torch @ file:///build/torch", "torch"},
    };
    ce_requirement parsed;
    for (size_t i = 0; i < CE_COUNT(cases); i++) {
        assert_ok(ce_requirement_parse(*state, cases[i][0], &parsed));
        assert_string_equal(ce_requirement_text(*state, &parsed), cases[i][1]);
    }
    ce_strs bad = CE_STRS(*state, "", "--upgrade", "a b", "a==", "a[b", "a[$(b)]", "a=>1");
    for (size_t i = 0; i < bad.len; i++)
        assert_fails(ce_requirement_parse(*state, bad.at[i], &parsed), CE_BAD_INPUT);
}

static void markers(void **state)
{
    static const struct {
        const char *marker;
        bool holds;
    } cases[] = {
        {"python_version >= '3.9'", true},
        {"'3.9' > python_version", false},
        {"python_full_version < \"3.10.5\"", true},
        {"platform_system == 'Linux' or os_name == 'nt' and extra == 'none'", true},
        {"(platform_system == 'Linux' or os_name == 'nt') and extra == 'none'", false},
        {"extra == 'And_CUDA'", true},
        {"'arm' not in platform_machine and platform_machine in 'aarch64 ppc64le'", true},
        {"platform_release == 'unknown here'", true},
    };
    ce_marker_facts facts = {"3.10.4", "linux-sbsa", CE_STRS(*state, "and-cuda")};
    for (size_t i = 0; i < CE_COUNT(cases); i++) {
        bool holds;
        assert_ok(ce_marker_holds(*state, cases[i].marker, &facts, &holds));
        if (holds != cases[i].holds)
            fail_msg("%s", cases[i].marker);
    }
}

static void wheels_suit_interpreters(void **state)
{
    static const struct {
        const char *tags, *python, *platform;
        bool suits;
    } cases[] = {
        {"py2.py3-none-any", "cp38", "windows-x86_64", true},
        {"cp37-cp37m-manylinux1_x86_64", "cp37", "linux-x86_64", true},
        {"cp39-abi3-linux_aarch64", "cp311", "linux-sbsa", true},
        {"cp311-abi3-linux_x86_64", "cp39", "linux-x86_64", false},
        {"cp313-cp313-win_amd64", "cp313t", "windows-x86_64", false},
        {"cp38-cp38-win_amd64", "cp38", "linux-x86_64", false},
    };
    for (size_t i = 0; i < CE_COUNT(cases); i++) {
        ce_wheel_name name;
        assert_true(
            ce_wheel_name_parse(*state, ce_format(*state, "a-1-%s.whl", cases[i].tags), &name));
        if (ce_wheel_suits(*state, &name, cases[i].python, cases[i].platform) != cases[i].suits)
            fail_msg("%s", cases[i].tags);
    }
}

/* What goes to pip must read back the same, and never look like an option. */
static void random_text_is_read_or_refused(void **state)
{
    ce_arena *arena = *state;
    ce_strs pieces = ce_split(arena,
                              "a|torch|-|_|.|1|2.7|==|>=|~=|=|!|*|+cu1|[|]|,|;|(|)| |@|'|\"|rc|"
                              "extra|and|not|in|.whl|-py3-none-any|/|99999999999999999999",
                              "|");
    ce_marker_facts facts = {"3.11", "linux-x86_64"};
    uint64_t seed = 9;
    size_t accepted = 0;
    for (int round = 0; round < 30000; round++) {
        ce_buf text = {.arena = arena};
        for (uint32_t n = 1 + unit_random(&seed, 7); n > 0; n--)
            ce_buf_add(&text, pieces.at[unit_random(&seed, (uint32_t)pieces.len)]);
        ce_requirement first, second;
        bool holds;
        ce_error_free(ce_marker_holds(arena, ce_buf_text(&text), &facts, &holds));
        if (!ce_ok(ce_requirement_parse(arena, ce_buf_text(&text), &first)))
            continue;
        const char *written = ce_requirement_text(arena, &first);
        assert_true(ce_is_alpha(*written) || ce_is_digit(*written));
        assert_ok(ce_requirement_parse(arena, written, &second));
        assert_string_equal(ce_requirement_text(arena, &second), written);
        accepted++;
    }
    assert_true(accepted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(versions_sort_as_python_sorts_them),
        UNIT(specifiers),
        UNIT(ranges_meet_specifiers),
        UNIT(requirements),
        UNIT(markers),
        UNIT(wheels_suit_interpreters),
        UNIT(random_text_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
