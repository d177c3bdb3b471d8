extern "C" __global__ void scale_and_count(int *values)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = values[i] * 3 + i;
}
