#include "base/path.h"
#include "base/version.h"
#include "context.h"
#include "prefix/place.h"
#include "resolve/resolve.h"

#define PICK(seed, array) (array)[unit_random(seed, CE_COUNT(array))]

static void code_serves_the_right_gpus(void **state)
{
    (void)state;
    assert_true(ce_sass_serves("8.6", "8.9") && !ce_sass_serves("8.9", "8.6"));
    assert_false(ce_sass_serves("10.0", "12.0") || ce_ptx_serves("9.0a", "10.0"));
    assert_true(ce_ptx_serves("8.0", "12.0") && ce_ptx_serves("10.0f", "10.3"));
    assert_false(ce_ptx_serves("10.0f", "12.0") || ce_sass_serves("10.0a", "10.3"));
}

static void typed_versions(void **state)
{
    static const char *const pairs[][2] = {{"cu92", "9.2"},       {"cu110", "11.0"},
                                           {"cu12", "12"},        {"CUDA11.8", "11.8"},
                                           {"v12.6.3", "12.6.3"}, {"Latest", "latest"}};
    for (size_t i = 0; i < CE_COUNT(pairs); i++)
        assert_string_equal(ce_version_typed(*state, pairs[i][0]), pairs[i][1]);
    assert_null(ce_version_typed(*state, "12.x"));
    assert_null(ce_version_typed(*state, "cu"));
}

static ce_machines random_machine(ce_arena *arena, ce_toolkits toolkits, uint64_t *seed)
{
    static const char *const platforms[] = {"linux-x86_64", "linux-sbsa", "windows-x86_64"};
    static const char *const gpus[] = {"1.1", "2.1", "3.0", "3.5", "5.2", "6.1",
                                       "7.0", "7.5", "8.6", "9.0", "12.0"};
    ce_machine machine = {.platform = PICK(seed, platforms), .driver = CE_DRIVER_PRESENT};
    machine.driver_version =
        ce_format(arena, "%u.%u", 330 + unit_random(seed, 300), unit_random(seed, 99));
    machine.driver_cuda = ce_driver_level(toolkits, &machine);
    for (uint32_t count = 1 + unit_random(seed, 2); count > 0; count--)
        CE_PUSH(arena, machine.gpus, (ce_gpu){.cc = PICK(seed, gpus)});
    ce_machines machines = {0};
    CE_PUSH(arena, machines, machine);
    return machines;
}

static void a_plan_always_runs_and_a_refusal_always_has_a_hint(void **state)
{
    ce_ctx *ctx = unit_context(*state);
    ce_toolkits toolkits;
    assert_ok(ce_toolkits_load(ctx, &toolkits));
    uint64_t seed = 4;
    int planned = 0, refused = 0;
    for (int round = 0; round < 150; round++) {
        ce_machines machines = random_machine(*state, toolkits, &seed);
        ce_request request = {.allow_unverified = true};
        if (round % 2)
            request.version = toolkits.at[unit_random(&seed, (uint32_t)toolkits.len)].cuda;
        ce_plan plan;
        ce_plan_input input = ce_plan_input_of(ctx, &request, machines);
        ce_error *err = ce_resolve(ctx, &input, &plan);
        if (err) {
            assert_int_equal(ce_code_status(err->code), 3);
            assert_non_null(err->hint);
            ce_error_free(err);
            refused++;
            continue;
        }
        ce_fit fit = ce_toolkit_fit(*state, ce_toolkit_find(toolkits, plan.toolkit), machines);
        assert_int_not_equal(fit.level, CE_FIT_NO);
        assert_true(plan.reasons.len && plan.arch.len &&
                    (fit.level == CE_FIT_FULL || plan.warnings.len));
        assert_true(!request.version || ce_version_in(plan.toolkit, request.version));
        planned++;
    }
    assert_true(planned > 20 && refused > 20);
}

static void a_mutated_plan_is_refused_or_stays_in_the_home(void **state)
{
    ce_ctx *ctx = unit_context(*state);
    ce_machines machines = {0};
    CE_PUSH(*state, machines, (ce_machine){.platform = "linux-x86_64"});
    ce_plan plan, again;
    ce_plan_input input =
        ce_plan_input_of(ctx, &(ce_request){.version = "11.0", .profile = "minimal"}, machines);
    assert_ok(ce_resolve(ctx, &input, &plan));
    json_t *json = ce_json_own(*state, ce_plan_to_json(&plan, CE_PLAN_LOCAL));
    assert_ok(ce_plan_from_json(*state, json, CE_PLAN_LOCAL, &again, NULL));
    assert_true(json_equal(json, ce_json_own(*state, ce_plan_to_json(&again, CE_PLAN_LOCAL))));
    const char *text = ce_json_text(*state, json);
    uint64_t seed = 5;
    for (int round = 0; round < 1500; round++) {
        if (!ce_ok(ce_json_parse(*state, unit_mutate(*state, text, &seed), &json)) ||
            !ce_ok(ce_plan_from_json(*state, json, CE_PLAN_LOCAL, &again, NULL)))
            continue;
        assert_true(ce_path_is_contained(again.name) && !strchr(again.name, '/'));
        for (size_t i = 0; i < again.artifacts.len; i++)
            assert_true(ce_path_is_contained(again.artifacts.at[i].path));
    }
}

static void any_member_is_placed_inside_the_prefix(void **state)
{
    static const char *const names[] = {"builds",
                                        "targets",
                                        "x86_64-linux",
                                        "lib",
                                        "lib64",
                                        "include",
                                        "bin",
                                        "nvvm",
                                        "extras",
                                        "CUPTI",
                                        "11.0",
                                        "libcublas.so.11",
                                        "x.dll",
                                        "nvcc",
                                        "LICENSE",
                                        "nsight-compute",
                                        "MSBuildExtensions"};
    static const char *const platforms[] = {"linux-x86_64", "windows-x86_64"};
    ce_ctx *ctx = unit_context(*state);
    uint64_t seed = 6;
    int placed = 0;
    for (int round = 0; round < 3000; round++) {
        ce_plan plan = {.toolkit = "11.0.3", .platform = PICK(&seed, platforms)};
        ce_place_rules rules;
        assert_ok(ce_place_rules_for(
            ctx, &plan, &(ce_artifact){.name = "installer", .component = "toolkit"}, &rules));
        const char *member = "";
        for (uint32_t depth = 1 + unit_random(&seed, 6); depth > 0; depth--)
            member = ce_path(*state, member, PICK(&seed, names));
        ce_place place;
        if (!ce_place_member(*state, &rules, member, &place))
            continue;
        assert_true(ce_path_is_contained(place.path) && strchr(place.path, '/'));
        placed++;
    }
    assert_true(placed > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(code_serves_the_right_gpus),
        UNIT(typed_versions),
        UNIT(a_plan_always_runs_and_a_refusal_always_has_a_hint),
        UNIT(a_mutated_plan_is_refused_or_stays_in_the_home),
        UNIT(any_member_is_placed_inside_the_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
