"""NVIDIA's real wheels. Its index is stood in for by a server on loopback, or by the user's pip."""

import subprocess
from fnmatch import fnmatch

import pytest

from support import packages
from support.server import Server

pytestmark = pytest.mark.linux("these are Linux wheels")

KERNEL = """
#include <cstdio>
#include <cuda.h>
#include <thrust/pair.h>
__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
int main(int argc, char **) {
    twice<<<1, 1>>>(nullptr);
    printf("%d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}
"""
DRIVER = """
#include <cuda.h>
#include <stdio.h>
int main() {
    CUdeviceptr memory;
    printf("%d %d", cuInit(0) == CUDA_ERROR_STUB_LIBRARY, cuMemAllocAsync(&memory, 1, 0) != 0);
}
"""
LIBRARIES = """
#include <cstdio>
#include <cublas_v2.h>
#include <cudnn.h>
int main() {
    int major = 0;
    cublasGetProperty(MAJOR_VERSION, &major);
    printf("%d %d", major, cudnnGetVersion() == CUDNN_VERSION);
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(kernel LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(Thrust REQUIRED CONFIG HINTS "${CUDAToolkit_LIBRARY_DIR}/cmake")
add_executable(kernel kernel.cu)
target_link_libraries(kernel CUDA::cudart CUDA::nvrtc)
add_executable(driver driver.cpp)
target_link_libraries(driver CUDA::cuda_driver)
"""


@pytest.fixture(autouse=True)
def home_that_nvcc_accepts(cudaenv):
    cudaenv.home = cudaenv.env["CUDAENV_HOME"] = cudaenv.root / "Zoë cuda"
    cudaenv.use_machine("999.1")


def builds_programs(cudaenv, name):
    files = {"kernel.cu": KERNEL, "driver.cpp": DRIVER, "CMakeLists.txt": PROJECT}
    for file, text in files.items():
        (cudaenv.cwd / file).write_text(text)
    cudaenv("run", name, "--", "nvcc", "kernel.cu", "-o", "kernel")
    assert cudaenv("run", name, "--", "./kernel").out == name
    cudaenv("run", name, "--", "cmake", "-B", "build")
    cudaenv("run", name, "--", "cmake", "--build", "build")
    assert cudaenv("run", name, "--", "build/kernel").out == name
    cache = (cudaenv.cwd / "build/CMakeCache.txt").read_text()
    assert f"CUDA_CUDART:FILEPATH={cudaenv.prefix(name)}/" in cache

    cudaenv("run", name, "--", "nvcc", "-default-stream=per-thread", "driver.cpp", "-lcuda")
    (cudaenv.cwd / "libcuda.so.1").symlink_to(cudaenv.prefix(name) / "lib64/stubs/libcuda.so")
    loader = {"LD_LIBRARY_PATH": str(cudaenv.cwd)}
    assert subprocess.check_output([cudaenv.cwd / "a.out"], env=loader) == b"1 1"
    cudaenv("verify", name)


def sources_of(plan, component):
    return {each["source"] for each in plan["artifacts"] if each["component"] == component}


@pytest.mark.packages
def test_the_users_pip_fetches_the_newest_nvcc_and_it_builds(cudaenv):
    command = ("install", "13", "--profile", "minimal", "--source", "wheels")
    plan = cudaenv.json(*command, env=packages.users_pip(cudaenv), timeout=600)
    assert {each["source"] for each in plan["artifacts"]} == {"wheels"}
    builds_programs(cudaenv, plan["name"])


@pytest.mark.real
@pytest.mark.parametrize("route", ["loopback", "pip"])
@pytest.mark.parametrize(("version", "compiler"), [("13", "wheels"), ("12.9", "conda")])
def test_the_default_profile_builds(cudaenv, version, compiler, route):
    packages.stock_wheels(cudaenv, version)
    with Server(packages.WHEELS) as index:
        variables = {"CUDAENV_WHEELS_URL": index.url}
        if route == "pip":
            variables = packages.users_pip(cudaenv) | {"CUDAENV_WHEELS_URL": None}
        plan = cudaenv.json("install", version, env=variables, timeout=1800)
    assert bool(index.requests) == (route == "loopback")
    assert sources_of(plan, "nvcc") == {compiler}
    assert sources_of(plan, "cublas") == sources_of(plan, "cudnn") == {"wheels"}
    builds_programs(cudaenv, plan["name"])
    (cudaenv.cwd / "libraries.cu").write_text(LIBRARIES)
    cudaenv("run", plan["name"], "--", "nvcc", "libraries.cu", "-lcublas", "-lcudnn")
    assert cudaenv("run", plan["name"], "--", "./a.out").out == f"{version[:2]} 1"


# Every difference that is allowed between the two prefixes, each with its reason.
ONLY_FROM_CONDA = {
    "each package has its licence under its own name": "licenses/*/LICENSE nvvm/LICENSE",
    "no wheel of this release has the binary utilities, which the next source supplies": (
        "bin/cu++filt bin/cuobjdump bin/nvdisasm bin/nvprune include/nv_decode.h lib/libcufilt.a"
    ),
    "no wheel has this header": "include/nvfunctional include/crt/nvfunctional",
    "no wheel has the Fortran sample sources": "src/*fortran*",
    "no wheel has the static stub of NVML": "lib/stubs/libnvidia-ml.a",
    "the wheel does not tell the version in these names; the sonames are there": (
        "*/libcupti.so.2025.4.1 lib/libnvtx3interop.so.1.1.0 nvvm/lib64/libnvvm.so.4.0.0"
    ),
}
ONLY_FROM_WHEELS = {
    "each package has its licence under its own name": "licenses/*/License.txt",
    "conda-forge has its own OpenCL loader": "lib/libOpenCL.so* lib/pkgconfig/OpenCL*.pc",
    "the conda packages in use lack these": "lib/libculibos.a lib/stubs/libnvJitLink.so",
}
# The same for the functions of the generated stubs.
ONLY_IN_NVIDIAS_STUBS = {
    "no header of the wheels declares them": (
        "cudbg* cuDriverGetGpuCodeIsaVersion nvmlInternalGetExportTable"
    ),
    "macros give them other names": "nvmlGetBlacklistDevice*",
}
ONLY_IN_GENERATED_STUBS = {
    "the headers name them, but not for Linux on x86-64": (
        "cuWGLGetDevice cuEventCreateFromEGLSync cuGetProcAddress_v2_ptsz"
    ),
}


def files_of(prefix):
    paths = (path for path in prefix.rglob("*") if not path.is_dir())
    names = {str(path.relative_to(prefix)) for path in paths}
    return {name.replace("targets/x86_64-linux/", "") for name in names}


def exports(library):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines() if " T " in line}


def check_differences(extra, allowed):
    patterns = [pattern for group in allowed.values() for pattern in group.split()]
    assert sorted(name for name in extra if not any(fnmatch(name, p) for p in patterns)) == []
    assert [p for p in patterns if not any(fnmatch(name, p) for name in extra)] == []


@pytest.mark.real
def test_a_prefix_from_wheels_has_the_files_of_one_from_conda_forge(cudaenv):
    prefixes = {}
    for source in ("wheels", "conda"):
        cudaenv.env["CUDAENV_SOURCES"] = source
        command = ("13.1.1", "--name", source, "--with", "cudnn=9.17.0")
        packages.stock_wheels(cudaenv, *command)
        cudaenv("install", *command, timeout=1800)
        prefixes[source] = cudaenv.prefix(source)
    wheels, conda = files_of(prefixes["wheels"]), files_of(prefixes["conda"])
    check_differences(conda - wheels, ONLY_FROM_CONDA)
    check_differences(wheels - conda, ONLY_FROM_WHEELS)
    generated, nvidias = (
        exports(prefix / "lib64/stubs/libcuda.so") | exports(prefix / "lib64/stubs/libnvidia-ml.so")
        for prefix in prefixes.values()
    )
    check_differences(nvidias - generated, ONLY_IN_NVIDIAS_STUBS)
    check_differences(generated - nvidias, ONLY_IN_GENERATED_STUBS)
