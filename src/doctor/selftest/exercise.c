#include "doctor/selftest/exercise.h"

void ce_gpu_test_step(const ce_gpu_test *test, const char *step)
{
    ce_report(test->reporter, json_pack("{ss}", "step", step));
}

bool ce_gpu_test_fail(const ce_gpu_test *test, const char *step, int status, const char *text)
{
    json_t *report = json_pack("{sssi}", "step", step, "status", status);
    ce_json_set_opt(report, "text", text);
    ce_report(test->reporter, report);
    return false;
}

bool ce_gpu_test_driver(const ce_gpu_test *test, int status)
{
    return status == 0 || ce_gpu_test_fail(test, CE_STEP_DRIVER, status,
                                           ce_driver_status_name(&test->driver, status));
}

static bool loaded(const ce_gpu_test *test, const char *step, ce_error *err)
{
    if (err)
        ce_gpu_test_fail(test, step, 0, err->message);
    return ce_ok(err);
}

bool ce_gpu_test_bind(const ce_gpu_test *test, ce_library *library,
                      const ce_library_function *bindings, size_t count)
{
    const char *step = library == test->library ? CE_STEP_LOAD : CE_STEP_DRIVER;
    return loaded(test, step, ce_bind(library, bindings, count));
}

bool ce_gpu_test_upload(const ce_gpu_test *test, const void *bytes, size_t size, void **memory)
{
    return ce_gpu_test_driver(test, test->allocate(memory, size)) &&
           ce_gpu_test_driver(test, test->upload(*memory, bytes, size));
}

bool ce_gpu_test_expect(const ce_gpu_test *test, const void *memory, const void *expected,
                        size_t size)
{
    void *result = ce_alloc(test->arena, size);
    if (!ce_gpu_test_driver(test, test->synchronize()) ||
        !ce_gpu_test_driver(test, test->download(result, memory, size)))
        return false;
    return memcmp(result, expected, size) == 0 || ce_gpu_test_fail(test, CE_STEP_COMPARE, 0, NULL);
}

/* cuBLAS and cuDNN work in the primary context, so that is the one to allocate in. */
static bool open_gpu(ce_gpu_test *test, int ordinal)
{
    int (*retain)(void **context, int device) = NULL;
    int (*make_current)(void *context) = NULL;
    const ce_library_function bindings[] = {
        {.name = "cuDevicePrimaryCtxRetain", .pointer = &retain},
        {.name = "cuCtxSetCurrent", .pointer = &make_current},
        {.name = "cuMemAlloc_v2", .pointer = &test->allocate},
        {.name = "cuMemcpyHtoD_v2", .pointer = &test->upload},
        {.name = "cuMemcpyDtoH_v2", .pointer = &test->download},
        {.name = "cuCtxSynchronize", .pointer = &test->synchronize},
    };
    int device = 0;
    void *context = NULL;
    ce_gpu_test_step(test, CE_STEP_DRIVER);
    return loaded(test, CE_STEP_DRIVER, ce_driver_api_load(&test->driver)) &&
           ce_gpu_test_bind(test, test->driver.library, bindings, CE_COUNT(bindings)) &&
           ce_gpu_test_driver(test, test->driver.init(0)) &&
           ce_gpu_test_driver(test, test->driver.device(&device, ordinal)) &&
           ce_gpu_test_driver(test, retain(&context, device)) &&
           ce_gpu_test_driver(test, make_current(context));
}

bool ce_exercise(const ce_reporter *reporter, ce_strs args)
{
    bool nvrtc = args.len == 5 && ce_streq(args.at[0], "nvrtc");
    bool cublas = args.len == 3 && ce_streq(args.at[0], "cublas");
    bool cudnn = args.len == 3 && ce_streq(args.at[0], "cudnn");
    int64_t ordinal = 0;
    if (!(nvrtc || cublas || cudnn) || !ce_parse_count(args.at[2], &ordinal))
        return false;
    ce_gpu_test test = {.reporter = reporter, .arena = reporter->arena};
    ce_gpu_test_step(&test, CE_STEP_LOAD);
    bool passed =
        loaded(&test, CE_STEP_LOAD, ce_os_load_library(&test.library, args.at[1], false)) &&
        open_gpu(&test, (int)ordinal);
    if (passed && nvrtc)
        passed = ce_exercise_nvrtc(&test, args.at[3], args.at[4]);
    else if (passed)
        passed = cublas ? ce_exercise_cublas(&test) : ce_exercise_cudnn(&test);
    if (passed)
        ce_report(reporter, json_pack("{sb}", "passed", true));
    return true;
}
