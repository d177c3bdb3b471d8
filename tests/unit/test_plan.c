#include "base/hash.h"
#include "plan/plan.h"
#include "unit.h"

/* A receipt's plan with single quotes, and with its keys in the order in which 0.1.0 hashed them.
 */
static json_t *stored_plan(ce_arena *arena, const char *extras, const char *local_extras)
{
    const char *text =
        ce_format(arena,
                  "{'name': 'a', 'toolkit': '11.8.0', 'platform': 'linux-x86_64', 'source': "
                  "'nvidia', 'libraries': {}, 'parts': [], 'arch': [], 'own_libraries': false, "
                  "'artifacts': [], 'extras': {%s}, 'variables': [], 'local_extras': {%s}}",
                  extras, local_extras);
    json_t *json = NULL;
    assert_ok(ce_json_parse(arena, ce_replace(arena, text, "'", "\""), &json));
    return json;
}

static void every_choice_keeps_its_stored_fingerprint(void **state)
{
    static const struct {
        const char *extras, *local_extras;
    } cases[] = {
        {.extras = "", .local_extras = ""},
        {.extras = "'python': {}", .local_extras = "'compiler': {}"},
        {.extras = "'zlibwapi': 'Library/bin/zlibwapi.dll', 'python': {}", .local_extras = ""},
        {.extras = "'compat': {'required': false}",
         .local_extras = "'compiler': {'kind': 'gcc', 'version': '11.3.0'}"},
        {.extras = "'gcc': {'version': '11.4.0'}, 'compat': {'required': true}",
         .local_extras = ""},
        {.extras = "'python': {'tag': 'cp312', 'version': '3.12', 'glibc': '2.36', 'bindings': {"
                   "'cupy': {'prebuilt': false, 'choices': ['cupy-cuda11x']}, "
                   "'pycuda': {'choices': ['numpy'], 'prebuilt': true}}, 'pinned': true}",
         .local_extras = "'compiler': {'kind': 'clang', 'version': '14.0.6', 'path': '/bin/c'}, "
                         "'python': {'program': '/bin/python', 'packages': '0f'}"},
    };
    for (size_t i = 0; i < CE_COUNT(cases); i++) {
        const json_t *json = stored_plan(*state, cases[i].extras, cases[i].local_extras);
        const char *text = ce_json_text(*state, json);
        ce_plan plan;
        assert_ok(ce_plan_from_json(*state, json, CE_PLAN_LOCAL, &plan, NULL));
        assert_string_equal(ce_plan_fingerprint(*state, &plan),
                            ce_hash_bytes(*state, CE_SHA256, text, strlen(text)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_choice_keeps_its_stored_fingerprint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
