#include "base/embedded.h"
#include "doctor/selftest/exercise.h"

enum { BLOCKS = 4, THREADS = 64, COUNT = BLOCKS * THREADS };

typedef struct {
    int (*size)(void *program, size_t *size);
    int (*get)(void *program, char *bytes);
} output;

typedef struct {
    int (*create)(void **program, const char *source, const char *name, int count,
                  const char **headers, const char **header_names);
    int (*compile)(void *program, int count, const char **options);
    output log, ptx, cubin;
    int (*load)(void **module, const void *image);
    int (*find)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                  void *stream, void **arguments, void **extra);
} calls;

static bool bind_calls(const ce_gpu_test *test, calls *api)
{
    const ce_library_function compiler[] = {
        {.name = "nvrtcCreateProgram", .pointer = &api->create},
        {.name = "nvrtcCompileProgram", .pointer = &api->compile},
        {.name = "nvrtcGetProgramLogSize", .pointer = &api->log.size},
        {.name = "nvrtcGetProgramLog", .pointer = &api->log.get},
        {.name = "nvrtcGetPTXSize", .pointer = &api->ptx.size},
        {.name = "nvrtcGetPTX", .pointer = &api->ptx.get},
        {.name = "nvrtcGetCUBINSize", .pointer = &api->cubin.size, .optional = true},
        {.name = "nvrtcGetCUBIN", .pointer = &api->cubin.get, .optional = true},
    };
    const ce_library_function driver[] = {
        {.name = "cuModuleLoadData", .pointer = &api->load},
        {.name = "cuModuleGetFunction", .pointer = &api->find},
        {.name = "cuLaunchKernel", .pointer = &api->launch},
    };
    return ce_gpu_test_bind(test, test->library, compiler, CE_COUNT(compiler)) &&
           ce_gpu_test_bind(test, test->driver.library, driver, CE_COUNT(driver));
}

static char *read_output(ce_arena *arena, output from, void *program)
{
    size_t size = 0;
    if (from.size(program, &size) != 0)
        return NULL;
    char *bytes = ce_alloc(arena, size + 1);
    return from.get(program, bytes) == 0 ? bytes : NULL;
}

/* Machine code where this NVRTC can make it, since that asks less of the driver than PTX does. */
static const char *compile(const ce_gpu_test *test, const calls *api, const char *ptx_target,
                           const char *sass_target)
{
    bool sass = api->cubin.size && api->cubin.get && !ce_streq(sass_target, "-");
    const char *option = sass ? ce_format(test->arena, "--gpu-architecture=sm_%s", sass_target)
                              : ce_format(test->arena, "--gpu-architecture=compute_%s", ptx_target);
    void *program = NULL;
    ce_gpu_test_step(test, CE_STEP_COMPILE);
    int status = api->create(&program, ce_embedded("doctor/selftest/templates/kernel.cu"),
                             "kernel.cu", 0, NULL, NULL);
    if (status == 0)
        status = api->compile(program, 1, &option);
    const char *image = NULL;
    if (status == 0)
        image = read_output(test->arena, sass ? api->cubin : api->ptx, program);
    if (!image)
        ce_gpu_test_fail(test, CE_STEP_COMPILE, status,
                         program ? read_output(test->arena, api->log, program) : NULL);
    return image;
}

bool ce_exercise_nvrtc(const ce_gpu_test *test, const char *ptx_target, const char *sass_target)
{
    calls api = {0};
    const char *image =
        bind_calls(test, &api) ? compile(test, &api, ptx_target, sass_target) : NULL;
    if (!image)
        return false;
    int values[COUNT], expected[COUNT];
    for (int i = 0; i < COUNT; i++) {
        values[i] = COUNT - i;
        expected[i] = values[i] * 3 + i;
    }
    void *module = NULL, *kernel = NULL, *memory = NULL, *arguments[] = {&memory};
    ce_gpu_test_step(test, CE_STEP_DRIVER);
    return ce_gpu_test_driver(test, api.load(&module, image)) &&
           ce_gpu_test_driver(test, api.find(&kernel, module, "scale_and_count")) &&
           ce_gpu_test_upload(test, values, sizeof values, &memory) &&
           ce_gpu_test_driver(
               test, api.launch(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL)) &&
           ce_gpu_test_expect(test, memory, expected, sizeof expected);
}
