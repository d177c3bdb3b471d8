/* A matrix product with cuBLAS and a convolution with cuDNN. The inputs are small positive
 * integers, so the results are exact in any order of summing and even in TF32. */
#include "doctor/selftest/exercise.h"

enum { SIDE = 16, AREA = SIDE * SIDE, FILTER = 3, OUT = SIDE - FILTER + 1 };
enum { CUBLAS_PLAIN = 0, CUBLAS_NOT_INITIALIZED = 1, CUBLAS_ARCH_MISMATCH = 8 };
enum { CUDNN_NCHW = 0, CUDNN_FLOAT = 0, CUDNN_CROSS_CORRELATION = 1, CUDNN_IMPLICIT_GEMM = 0 };

static const float one = 1, zero = 0;

static void fill(float *values, int count, int period)
{
    for (int i = 0; i < count; i++)
        values[i] = (float)(1 + i % period);
}

static bool cublas_ok(const ce_gpu_test *test, int status)
{
    const char *name = status == CUBLAS_ARCH_MISMATCH ? "CUBLAS_STATUS_ARCH_MISMATCH" : NULL;
    if (status == CUBLAS_NOT_INITIALIZED)
        name = "CUBLAS_STATUS_NOT_INITIALIZED";
    return status == 0 || ce_gpu_test_fail(test, CE_STEP_COMPUTE, status, name);
}

bool ce_exercise_cublas(const ce_gpu_test *test)
{
    int (*create)(void **handle) = NULL;
    int (*multiply)(void *handle, int op_a, int op_b, int m, int n, int k, const float *alpha,
                    const void *a, int lda, const void *b, int ldb, const float *beta, void *c,
                    int ldc) = NULL;
    const ce_library_function bindings[] = {{.name = "cublasCreate_v2", .pointer = &create},
                                            {.name = "cublasSgemm_v2", .pointer = &multiply}};
    float a[AREA], b[AREA], c[AREA] = {0}, expected[AREA] = {0};
    fill(a, AREA, 7);
    fill(b, AREA, 5);
    for (int i = 0; i < AREA; i++) /* column by column */
        for (int k = 0; k < SIDE; k++)
            expected[i] += a[k * SIDE + i % SIDE] * b[i / SIDE * SIDE + k];
    void *handle = NULL, *gpu_a = NULL, *gpu_b = NULL, *gpu_c = NULL;
    ce_gpu_test_step(test, CE_STEP_COMPUTE);
    return ce_gpu_test_bind(test, test->library, bindings, CE_COUNT(bindings)) &&
           ce_gpu_test_upload(test, a, sizeof a, &gpu_a) &&
           ce_gpu_test_upload(test, b, sizeof b, &gpu_b) &&
           ce_gpu_test_upload(test, c, sizeof c, &gpu_c) && cublas_ok(test, create(&handle)) &&
           cublas_ok(test, multiply(handle, CUBLAS_PLAIN, CUBLAS_PLAIN, SIDE, SIDE, SIDE, &one,
                                    gpu_a, SIDE, gpu_b, SIDE, &zero, gpu_c, SIDE)) &&
           ce_gpu_test_expect(test, gpu_c, expected, sizeof expected);
}

/* These calls have kept their form from cuDNN 6 on. cuDNN 5 reads one argument less. */
typedef struct {
    const ce_gpu_test *test;
    const char *(*error_text)(int status);
    int (*create)(void **handle);
    int (*new_tensor)(void **tensor);
    int (*new_filter)(void **filter);
    int (*new_convolution)(void **convolution);
    int (*set_tensor)(void *tensor, int format, int type, int n, int c, int h, int w);
    int (*set_filter)(void *filter, int type, int format, int k, int c, int h, int w);
    int (*set_convolution)(void *convolution, int pad_h, int pad_w, int stride_h, int stride_w,
                           int dilation_h, int dilation_w, int mode, int type);
    int (*convolve)(void *handle, const float *alpha, void *in_shape, const void *in,
                    void *filter_shape, const void *filter, void *convolution, int algorithm,
                    void *workspace, size_t workspace_size, const float *beta, void *out_shape,
                    void *out);
} cudnn_api;

static bool bind_cudnn(cudnn_api *api)
{
    const ce_library_function bindings[] = {
        {.name = "cudnnGetErrorString", .pointer = &api->error_text},
        {.name = "cudnnCreate", .pointer = &api->create},
        {.name = "cudnnCreateTensorDescriptor", .pointer = &api->new_tensor},
        {.name = "cudnnCreateFilterDescriptor", .pointer = &api->new_filter},
        {.name = "cudnnCreateConvolutionDescriptor", .pointer = &api->new_convolution},
        {.name = "cudnnSetTensor4dDescriptor", .pointer = &api->set_tensor},
        {.name = "cudnnSetFilter4dDescriptor", .pointer = &api->set_filter},
        {.name = "cudnnSetConvolution2dDescriptor", .pointer = &api->set_convolution},
        {.name = "cudnnConvolutionForward", .pointer = &api->convolve},
    };
    return ce_gpu_test_bind(api->test, api->test->library, bindings, CE_COUNT(bindings));
}

static bool cudnn_ok(const cudnn_api *api, int status)
{
    return status == 0 ||
           ce_gpu_test_fail(api->test, CE_STEP_COMPUTE, status, api->error_text(status));
}

static bool describe_square(const cudnn_api *api, int side, void **tensor)
{
    return cudnn_ok(api, api->new_tensor(tensor)) &&
           cudnn_ok(api, api->set_tensor(*tensor, CUDNN_NCHW, CUDNN_FLOAT, 1, 1, side, side));
}

static bool convolve(const cudnn_api *api, const void *image, const void *filter, void *result)
{
    void *handle = NULL, *image_shape = NULL, *result_shape = NULL, *filter_shape = NULL;
    void *convolution = NULL;
    return cudnn_ok(api, api->create(&handle)) && describe_square(api, SIDE, &image_shape) &&
           describe_square(api, OUT, &result_shape) &&
           cudnn_ok(api, api->new_filter(&filter_shape)) &&
           cudnn_ok(api,
                    api->set_filter(filter_shape, CUDNN_FLOAT, CUDNN_NCHW, 1, 1, FILTER, FILTER)) &&
           cudnn_ok(api, api->new_convolution(&convolution)) &&
           cudnn_ok(api, api->set_convolution(convolution, 0, 0, 1, 1, 1, 1,
                                              CUDNN_CROSS_CORRELATION, CUDNN_FLOAT)) &&
           cudnn_ok(api, api->convolve(handle, &one, image_shape, image, filter_shape, filter,
                                       convolution, CUDNN_IMPLICIT_GEMM, NULL, 0, &zero,
                                       result_shape, result));
}

bool ce_exercise_cudnn(const ce_gpu_test *test)
{
    float image[AREA], filter[FILTER * FILTER], result[OUT * OUT] = {0}, expected[OUT * OUT] = {0};
    fill(image, AREA, 7);
    fill(filter, FILTER * FILTER, 4);
    for (int i = 0; i < OUT * OUT; i++)
        for (int k = 0; k < FILTER * FILTER; k++)
            expected[i] += filter[k] * image[(i / OUT + k / FILTER) * SIDE + i % OUT + k % FILTER];
    cudnn_api api = {.test = test};
    void *gpu_image = NULL, *gpu_filter = NULL, *gpu_result = NULL;
    ce_gpu_test_step(test, CE_STEP_COMPUTE);
    return bind_cudnn(&api) && ce_gpu_test_upload(test, image, sizeof image, &gpu_image) &&
           ce_gpu_test_upload(test, filter, sizeof filter, &gpu_filter) &&
           ce_gpu_test_upload(test, result, sizeof result, &gpu_result) &&
           convolve(&api, gpu_image, gpu_filter, gpu_result) &&
           ce_gpu_test_expect(test, gpu_result, expected, sizeof expected);
}
