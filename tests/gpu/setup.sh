#!/usr/bin/env bash
# Runs `setup` and `add` on this machine's GPU, with no network.
# Usage: setup.sh CUDAENV PYTHON TOOLKIT
# PYTHON has PyTorch and the build tools, and TOOLKIT is a CUDA that suits it.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cudaenv=$(realpath "$1") python=$2 toolkit=$3
export CUDAENV_HOME=$work/home CUDAENV_MIRROR=$work/mirror PIP_NO_INDEX=1
mkdir "$work/mirror" "$work/project"
cd "$work/project"

site='import sysconfig; print(sysconfig.get_path("purelib"))'
"$python" -m venv --without-pip .venv
ln -s "$("$python" -c "$site")"/* "$(.venv/bin/python -c "$site")"
# Other frameworks would need a toolkit to be downloaded.
rm -f .venv/lib/*/site-packages/{cupy,jax,numba,_numba}*
echo torch >requirements.txt

"$cudaenv" setup --yes --installer pip | tee ../said
grep -q 'computed the right result on the GPU' ../said
"$cudaenv" setup --installer pip | grep 'Already set up'

mkdir twice
cat >twice/setup.py <<'SOURCE'
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(name="twice", ext_modules=[CUDAExtension("twice", ["twice.cu"])],
      cmdclass={"build_ext": BuildExtension})
SOURCE
cat >twice/twice.cu <<'SOURCE'
#include <torch/extension.h>
__global__ void kernel(float *x) { x[threadIdx.x] *= 2; }
PYBIND11_MODULE(twice, m) {
    m.def("run", [](torch::Tensor x) { kernel<<<1, x.numel()>>>(x.data_ptr<float>()); });
}
SOURCE
"$cudaenv" adopt "$toolkit" --name adopted
"$cudaenv" add ./twice --name adopted --installer pip
cd /
env -i LD_LIBRARY_PATH="${LD_LIBRARY_PATH-}" "$work/project/.venv/bin/python" -c '
import torch, twice
x = torch.tensor([1.0, 2.0], device="cuda")
twice.run(x)
assert x.tolist() == [2.0, 4.0], x
print("the kernel ran")'
