#include "doctor/selftest/exercise.h"

void ce_bench_step(const ce_bench *bench, const char *step)
{
    ce_report(bench->reporter, json_pack("{ss}", "step", step));
}

bool ce_bench_fail(const ce_bench *bench, const char *step, int status, const char *text)
{
    json_t *report = json_pack("{sssi}", "step", step, "status", status);
    ce_json_set_opt(report, "text", text);
    ce_report(bench->reporter, report);
    return false;
}

bool ce_bench_driver(const ce_bench *bench, int status)
{
    return status == 0 || ce_bench_fail(bench, CE_STEP_DRIVER, status,
                                        ce_driver_status_name(&bench->driver, status));
}

static bool loaded(const ce_bench *bench, const char *step, ce_error *err)
{
    if (err)
        ce_bench_fail(bench, step, 0, err->message);
    return ce_ok(err);
}

bool ce_bench_bind(const ce_bench *bench, ce_library *library, const ce_binding *bindings,
                   size_t count)
{
    const char *step = library == bench->library ? CE_STEP_LOAD : CE_STEP_DRIVER;
    return loaded(bench, step, ce_bind(library, bindings, count));
}

bool ce_bench_upload(const ce_bench *bench, const void *bytes, size_t size, void **memory)
{
    return ce_bench_driver(bench, bench->allocate(memory, size)) &&
           ce_bench_driver(bench, bench->upload(*memory, bytes, size));
}

bool ce_bench_expect(const ce_bench *bench, const void *memory, const void *expected, size_t size)
{
    void *result = ce_alloc(bench->arena, size);
    if (!ce_bench_driver(bench, bench->synchronize()) ||
        !ce_bench_driver(bench, bench->download(result, memory, size)))
        return false;
    return memcmp(result, expected, size) == 0 || ce_bench_fail(bench, CE_STEP_COMPARE, 0, NULL);
}

/* cuBLAS and cuDNN work in the primary context, so that is the one to allocate in. */
static bool open_gpu(ce_bench *bench, int ordinal)
{
    int (*retain)(void **context, int device) = NULL;
    int (*make_current)(void *context) = NULL;
    const ce_binding bindings[] = {
        {"cuDevicePrimaryCtxRetain", &retain}, {"cuCtxSetCurrent", &make_current},
        {"cuMemAlloc_v2", &bench->allocate},   {"cuMemcpyHtoD_v2", &bench->upload},
        {"cuMemcpyDtoH_v2", &bench->download}, {"cuCtxSynchronize", &bench->synchronize},
    };
    int device = 0;
    void *context = NULL;
    ce_bench_step(bench, CE_STEP_DRIVER);
    return loaded(bench, CE_STEP_DRIVER, ce_driver_api_load(&bench->driver)) &&
           ce_bench_bind(bench, bench->driver.library, bindings, CE_COUNT(bindings)) &&
           ce_bench_driver(bench, bench->driver.init(0)) &&
           ce_bench_driver(bench, bench->driver.device(&device, ordinal)) &&
           ce_bench_driver(bench, retain(&context, device)) &&
           ce_bench_driver(bench, make_current(context));
}

bool ce_exercise(const ce_reporter *reporter, ce_strs args)
{
    bool nvrtc = args.len == 5 && ce_streq(args.at[0], "nvrtc");
    bool cublas = args.len == 3 && ce_streq(args.at[0], "cublas");
    bool cudnn = args.len == 3 && ce_streq(args.at[0], "cudnn");
    int64_t ordinal = 0;
    if (!(nvrtc || cublas || cudnn) || !ce_parse_count(args.at[2], &ordinal))
        return false;
    ce_bench bench = {.reporter = reporter, .arena = reporter->arena};
    ce_bench_step(&bench, CE_STEP_LOAD);
    bool passed =
        loaded(&bench, CE_STEP_LOAD, ce_os_load_library(&bench.library, args.at[1], false)) &&
        open_gpu(&bench, (int)ordinal);
    if (passed && nvrtc)
        passed = ce_exercise_nvrtc(&bench, args.at[3], args.at[4]);
    else if (passed)
        passed = cublas ? ce_exercise_cublas(&bench) : ce_exercise_cudnn(&bench);
    if (passed)
        ce_report(reporter, json_pack("{sb}", "passed", true));
    return true;
}
