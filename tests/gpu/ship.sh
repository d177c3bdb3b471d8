#!/usr/bin/env bash
# Ships a program that uses NVRTC, cuBLAS and cuDNN, deletes cudaenv and its home, and runs the
# program on this machine's GPU with no variable set.
# Usage: ship.sh CUDAENV COMMAND... where COMMAND makes the environment, as in `adopt /usr/local/cuda`.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$1" "$work/cudaenv"
shift
export CUDAENV_HOME=$work/home
"$work/cudaenv" "$@" --name shipped
cd "$work"

# It declares what it calls, so that an environment without headers can build it.
cat >program.c <<'SOURCE'
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
typedef void *handle;
int nvrtcCreateProgram(handle *, const char *, const char *, int, void *, void *);
int nvrtcCompileProgram(handle, int, const char **);
int nvrtcGetCUBINSize(handle, size_t *), nvrtcGetCUBIN(handle, char *);
int cudaMalloc(void *, size_t), cudaMemcpy(void *, const void *, size_t, int);
int cudaDeviceGetAttribute(int *, int, int);
int cublasCreate_v2(handle *);
int cublasSgemm_v2(handle, int, int, int, int, int, float *, float *, int, float *, int, float *,
                   float *, int);
int cudnnCreate(handle *), cudnnCreateTensorDescriptor(handle *);
int cudnnCreateFilterDescriptor(handle *), cudnnCreateConvolutionDescriptor(handle *);
int cudnnSetTensor4dDescriptor(handle, int, int, int, int, int, int);
int cudnnSetFilter4dDescriptor(handle, int, int, int, int, int, int);
int cudnnSetConvolution2dDescriptor(handle, int, int, int, int, int, int, int, int);
int cudnnConvolutionForward(handle, float *, handle, float *, handle, float *, handle, int, void *,
                            size_t, float *, handle, float *);
enum { TO_DEVICE = 1, TO_HOST = 2, MAJOR = 75, MINOR = 76, CROSS_CORRELATION = 1 };

#define CHECK(call) do { int e = (call); if (e) printf("%s: %d\n", #call, e), exit(1); } while (0)

static void expect(const char *what, float *device, float first, float last, int count)
{
    float got[4];
    CHECK(cudaMemcpy(got, device, count * sizeof *got, TO_HOST));
    printf("%s: %g and %g\n", what, got[0], got[count - 1]);
    CHECK(got[0] != first || got[count - 1] != last);
}

static void launch(float *x)
{
    const char *source = "extern \"C\" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }";
    handle driver = dlopen("libcuda.so.1", RTLD_NOW), program, module, kernel;
    int (*load)(handle *, void *) = dlsym(driver, "cuModuleLoadData");
    int (*find)(handle *, handle, const char *) = dlsym(driver, "cuModuleGetFunction");
    int (*start)(handle, int, int, int, int, int, int, int, void *, void **, void **) =
        dlsym(driver, "cuLaunchKernel");
    int major, minor;
    char arch[32];
    size_t size;
    CHECK(cudaDeviceGetAttribute(&major, MAJOR, 0) || cudaDeviceGetAttribute(&minor, MINOR, 0));
    sprintf(arch, "-arch=sm_%d%d", major, minor);
    CHECK(nvrtcCreateProgram(&program, source, "twice.cu", 0, NULL, NULL));
    CHECK(nvrtcCompileProgram(program, 1, (const char *[]){arch}));
    CHECK(nvrtcGetCUBINSize(program, &size));
    char *cubin = malloc(size);
    CHECK(nvrtcGetCUBIN(program, cubin));
    CHECK(load(&module, cubin));
    CHECK(find(&kernel, module, "twice"));
    CHECK(start(kernel, 1, 1, 1, 4, 1, 1, 0, NULL, (void *[]){&x}, NULL));
}

static void convolve(float *x, float *y)
{
    float one = 1, zero = 0;
    handle cudnn, in, out, filter, how;
    CHECK(cudnnCreate(&cudnn));
    CHECK(cudnnCreateTensorDescriptor(&in) || cudnnCreateTensorDescriptor(&out));
    CHECK(cudnnCreateFilterDescriptor(&filter) || cudnnCreateConvolutionDescriptor(&how));
    CHECK(cudnnSetTensor4dDescriptor(in, 0, 0, 1, 1, 2, 2));
    CHECK(cudnnSetTensor4dDescriptor(out, 0, 0, 1, 1, 1, 1));
    CHECK(cudnnSetFilter4dDescriptor(filter, 0, 0, 1, 1, 2, 2));
    CHECK(cudnnSetConvolution2dDescriptor(how, 0, 0, 1, 1, 1, 1, CROSS_CORRELATION, 0));
    CHECK(cudnnConvolutionForward(cudnn, &one, in, x, filter, x, how, 0, NULL, 0, &zero, out, y));
}

int main(void)
{
    float numbers[] = {1, 2, 3, 4}, one = 1, zero = 0, *x, *y;
    handle cublas;
    CHECK(cudaMalloc(&x, sizeof numbers));
    CHECK(cudaMalloc(&y, sizeof numbers));
    CHECK(cudaMemcpy(x, numbers, sizeof numbers, TO_DEVICE));
    launch(x);
    expect("NVRTC", x, 2, 8, 4);
    CHECK(cublasCreate_v2(&cublas));
    CHECK(cublasSgemm_v2(cublas, 0, 0, 2, 2, 2, &one, x, 2, x, 2, &zero, y, 2));
    expect("cuBLAS", y, 28, 88, 4);
    convolve(x, y);
    expect("cuDNN", y, 120, 120, 1);
    FILE *maps = fopen("/proc/self/maps", "r"), *copy = fopen("maps", "w");
    for (int c; (c = getc(maps)) != EOF;)
        putc(c, copy);
}
SOURCE

# The RPATH leads into the environment, and would beat LD_LIBRARY_PATH.
libraries=$(./cudaenv prefix shipped)/lib64
cc program.c -o program -L"$libraries" -Wl,--disable-new-dtags,-rpath,"$libraries" \
    -lnvrtc -lcublas -lcudnn -lcudart -ldl
./cudaenv ship program -o dist --name shipped
rm -rf cudaenv home program
mv dist "moved away"
env -i "$work/moved away/program"

grep -oE '/.*/lib(cu|nv)[^/]*$' maps | sort -u | tee loaded
grep -q "^$work/moved away/lib/libnvrtc-builtins" loaded
if grep -vE "^$work/moved away/lib/|/lib(cuda\.|cudadebugger|nvidia-)" loaded; then
    echo "These libraries came from outside the shipped folder."
    exit 1
fi
echo "All of the toolkit's libraries came from the shipped folder."
