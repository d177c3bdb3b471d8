#include "doctor/explain/log_patterns.h"
#include "doctor/finding.h"
#include "unit.h"

static void every_pattern_compiles_and_fills_its_summary(void **state)
{
    ce_ctx ctx = {.arena = *state};
    ce_log_patterns all;
    assert_ok(ce_log_patterns_load(&ctx, &all));
    assert_true(all.patterns.len > all.manifest.rules.len);
    for (size_t i = 0; i < all.patterns.len; i++) {
        ce_log_pattern *pattern = &all.patterns.at[i];
        assert_ok(ce_log_pattern_compile(ctx.arena, &all, pattern));
        const char *summary = all.manifest.rules.at[pattern->rule].summary;
        for (const char *at = summary; at && (at = strchr(at, '{')) != NULL; at++) {
            const char *group = ce_format(ctx.arena, "(?<%.*s>", (int)strcspn(at + 1, "}"), at + 1);
            if (!strstr(pattern->source, group))
                fail_msg("%s lacks the group that its summary names", pattern->source);
        }
    }
}

static void every_plain_rule_has_a_known_cause(void **state)
{
    ce_ctx ctx = {.arena = *state};
    ce_log_rules all;
    assert_ok(ce_log_rules_load(&ctx, &all));
    for (size_t i = 0; i < all.rules.len; i++) {
        const char *cause = all.rules.at[i].cause;
        if (cause || ce_streq(all.rules.at[i].kind, "plain"))
            assert_string_equal(ce_cause_name(ce_cause_named(cause)), cause ? cause : "");
    }
}

static void keywords_ignore_case_and_white_space_and_give_the_longest_first(void **state)
{
    ce_keywords *keywords = ce_keywords_new(*state);
    assert_false(ce_keywords_add(keywords, "a b", 0));
    assert_true(ce_keywords_add(keywords, "no kernel", 1));
    assert_true(ce_keywords_add(keywords, "no kernel image", 2));
    const char *text = "x: NO ker\nnel image, no kerne";
    ce_keyword_hit hit = {0};
    for (size_t expected = 2; expected > 0; expected--) {
        assert_true(ce_keywords_next(keywords, text, &hit));
        assert_int_equal(hit.value, expected);
        assert_int_equal(hit.start, 3);
    }
    assert_false(ce_keywords_next(keywords, text, &hit));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_pattern_compiles_and_fills_its_summary),
        UNIT(every_plain_rule_has_a_known_cause),
        UNIT(keywords_ignore_case_and_white_space_and_give_the_longest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
