#include "resolve/gpu_verdict.h"
#include "unit.h"

/* "8.6" is machine code, and "8.6/7.1" is PTX of ISA 7.1. */
static ce_device_targets parse_code(ce_arena *arena, const char *text)
{
    ce_device_targets targets = {0};
    ce_strs words = ce_split(arena, text, " ");
    for (size_t i = 0; i < words.len; i++) {
        ce_strs parts = ce_split(arena, words.at[i], "/");
        CE_PUSH(
            arena, targets,
            (ce_device_target){.target = parts.at[0], .isa = parts.len > 1 ? parts.at[1] : NULL});
    }
    return targets;
}

static void expect(const char *code, const char *cc, ce_gpu_outcome got, ce_gpu_outcome expected)
{
    if (got != expected)
        fail_msg("%s on %s: outcome %d, expected %d", code, cc, got, expected);
}

static const char *taken(ce_gpu_verdict verdict)
{
    return verdict.code.target ? verdict.code.target : "none";
}

static void code_in_a_binary(void **state)
{
    static const struct {
        const char *code, *cc, *newest_isa;
        ce_gpu_outcome outcome;
        const char *taken;
    } rows[] = {
        {"8.0 8.6 8.6/8.4", "8.9", NULL, CE_GPU_RUNS_SASS, "8.6"},
        {"8.6 8.6/8.4", "8.6", "8.0", CE_GPU_RUNS_SASS, "8.6"},
        {"7.0 7.0/8.4 8.0/8.4", "9.0", "8.4", CE_GPU_RUNS_PTX, "8.0"},
        {"7.0/7.0 8.0/8.4", "9.0", "8.0", CE_GPU_RUNS_PTX, "7.0"},
        {"7.0 7.0/8.4", "8.6", "8.0", CE_GPU_PTX_TOO_NEW, "7.0"},
        {"8.6 8.6/8.4", "8.0", NULL, CE_GPU_TOO_OLD, "none"},
        {"8.0 10.0", "9.0", NULL, CE_GPU_TOO_NEW, "none"},
        {"9.0a", "9.0", NULL, CE_GPU_RUNS_SASS, "9.0a"},
        {"9.0a 9.0a/8.4", "10.0", NULL, CE_GPU_TOO_NEW, "none"},
        {"10.0a", "10.3", NULL, CE_GPU_TOO_NEW, "none"},
        {"10.0f", "10.3", NULL, CE_GPU_RUNS_SASS, "10.0f"},
        {"10.0f/8.8", "10.3", NULL, CE_GPU_RUNS_PTX, "10.0f"},
        {"10.0f/8.8", "12.0", NULL, CE_GPU_TOO_NEW, "none"},
    };
    for (size_t i = 0; i < CE_COUNT(rows); i++) {
        ce_gpu_verdict verdict =
            ce_gpu_judge_code(parse_code(*state, rows[i].code), rows[i].cc, rows[i].newest_isa);
        expect(rows[i].code, rows[i].cc, verdict.outcome, rows[i].outcome);
        assert_string_equal(taken(verdict), rows[i].taken);
    }
}

static void what_a_toolkit_builds(void **state)
{
    static const struct {
        const char *cc;
        ce_gpu_outcome outcome;
        const char *taken;
    } rows[] = {
        {"3.0", CE_GPU_TOO_OLD, "none"},  {"3.5", CE_GPU_RUNS_SASS, "3.5"},
        {"6.1", CE_GPU_RUNS_PTX, "5.0"},  {"7.5", CE_GPU_RUNS_SASS, "7.5"},
        {"8.6", CE_GPU_RUNS_SASS, "8.0"}, {"12.0", CE_GPU_RUNS_PTX, "8.0"},
    };
    ce_toolkit toolkit = {.targets = ce_split(*state, "3.5 5.0 7.0 7.5 8.0", " ")};
    for (size_t i = 0; i < CE_COUNT(rows); i++) {
        ce_gpu_verdict verdict = ce_gpu_judge_toolkit(&toolkit, rows[i].cc);
        expect("the toolkit", rows[i].cc, verdict.outcome, rows[i].outcome);
        assert_string_equal(taken(verdict), rows[i].taken);
    }
}

static void a_list_of_targets(void **state)
{
    static const struct {
        const char *arch, *cc;
        ce_gpu_outcome outcome;
    } rows[] = {
        {"7.5 8.0", "8.6", CE_GPU_RUNS_SASS}, {"8.0+PTX", "8.6", CE_GPU_RUNS_SASS},
        {"8.0+PTX", "9.0", CE_GPU_RUNS_PTX},  {"8.0", "9.0", CE_GPU_TOO_NEW},
        {"9.0 7.0", "8.6", CE_GPU_TOO_NEW},   {"9.0a+PTX", "10.0", CE_GPU_TOO_NEW},
        {"9.0+PTX", "8.6", CE_GPU_TOO_OLD},
    };
    for (size_t i = 0; i < CE_COUNT(rows); i++)
        expect(rows[i].arch, rows[i].cc,
               ce_gpu_judge_arch(*state, ce_split(*state, rows[i].arch, " "), rows[i].cc),
               rows[i].outcome);
}

static void a_range_of_targets(void **state)
{
    (void)state;
    static const struct {
        const char *first, *last, *cc;
        ce_gpu_outcome outcome;
    } rows[] = {
        {"3.7", "8.6", "3.5", CE_GPU_TOO_OLD},   {"3.7", "8.6", "3.7", CE_GPU_RUNS_SASS},
        {"3.7", "8.6", "8.0", CE_GPU_RUNS_SASS}, {"3.7", "8.6", "8.9", CE_GPU_RUNS_SASS},
        {"3.7", "8.6", "9.0", CE_GPU_TOO_NEW},   {"3.7", NULL, "12.0", CE_GPU_RUNS_SASS},
        {NULL, "9.0", "10.0", CE_GPU_TOO_NEW},   {NULL, NULL, "2.0", CE_GPU_RUNS_SASS},
    };
    for (size_t i = 0; i < CE_COUNT(rows); i++)
        expect("the range", rows[i].cc, ce_gpu_judge_range(rows[i].first, rows[i].last, rows[i].cc),
               rows[i].outcome);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(code_in_a_binary),
        UNIT(what_a_toolkit_builds),
        UNIT(a_list_of_targets),
        UNIT(a_range_of_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
