/* Follows kernel.cu. Runs it on the GPU that the argument numbers, and prints "passed", "wrong",
 * or "error", the runtime's number and its words. C++98, for the oldest toolkits; the standard
 * headers are here because they are what an unfit host compiler fails on. */
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        std::printf("error %d %s\n", (int)status, cudaGetErrorString(status));
        std::exit(1);
    }
}

int main(int argc, char **argv)
{
    const int blocks = 4, threads = 64, count = blocks * threads;
    std::vector<int> values(count);
    for (int i = 0; i < count; i++)
        values[i] = count - i;
    int *device = 0;
    check(cudaSetDevice(argc > 1 ? std::atoi(argv[1]) : 0));
    check(cudaMalloc((void **)&device, count * sizeof(int)));
    check(cudaMemcpy(device, &values[0], count * sizeof(int), cudaMemcpyHostToDevice));
    scale_and_count<<<blocks, threads>>>(device);
    check(cudaGetLastError());
    check(cudaMemcpy(&values[0], device, count * sizeof(int), cudaMemcpyDeviceToHost));
    bool right = true;
    for (int i = 0; i < count; i++)
        right = right && values[i] == (count - i) * 3 + i;
    std::puts(right ? "passed" : "wrong");
    return !right;
}
