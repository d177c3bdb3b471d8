"""Real build tools on a real environment, with another real toolkit in their way."""

import os
import shutil
import subprocess
import sys

import pytest

from support import packages, target

pytestmark = [pytest.mark.real, pytest.mark.linux("these are Linux packages")]

VERSIONS = """
#include <cuda_runtime.h>
#include <nvvm.h>
#include <stdio.h>
int main(void) {
    int library, major, minor;
    cudaRuntimeGetVersion(&library);
    nvvmVersion(&major, &minor);
    printf("%d %d", CUDART_VERSION, library);
}
"""
CMAKE = """
cmake_minimum_required(VERSION 3.18)
project(p C)
find_package(CUDAToolkit REQUIRED)
find_library(NVVM nvvm)
find_path(NVVM_HEADERS nvvm.h)
add_executable(p p.c)
target_include_directories(p PRIVATE ${NVVM_HEADERS})
target_link_libraries(p CUDA::cudart ${NVVM} ${MORE})
"""
MESON = """
project('p', 'c')
nvvm = meson.get_compiler('c').find_library('nvvm')
executable('p', 'p.c', dependencies: [dependency('cudart'), nvvm])
"""
BUILDS = {
    "gcc": "gcc p.c -lcudart -lnvvm -Wl,--as-needed -lcuda -o gcc/p",
    "g++": "g++ p.c -lcudart -lnvvm -o g++/p",
    "clang": "clang p.c -lcudart -lnvvm -o clang/p",
    "pkg-config": "gcc p.c $(pkg-config --cflags --libs cudart) -lnvvm -o pkg-config/p",
    "cmake": "cmake -B cmake && cmake --build cmake",
    "meson": "meson setup meson && meson compile -C meson",
}


def install(cudaenv, *args):
    packages.stock(cudaenv, *args)
    cudaenv("install", *args, "--source", "conda", timeout=600)


@pytest.fixture(autouse=True)
def two_toolkits(cudaenv):
    """12.9 is the environment. 13.2 lies outside the home, and the user's variables lead to it."""
    cudaenv.use_machine("595.45.04")
    cudaenv.env["CUDAENV_HOME"] = cudaenv.root / "system"
    install(cudaenv, "13.2", "--profile", "minimal", "--with", "nvjitlink")
    other = cudaenv.root / "system/envs/13.2/targets/x86_64-linux"
    cudaenv.env |= {"CPATH": other / "include", "CMAKE_PREFIX_PATH": other}
    cudaenv.env |= dict.fromkeys(("LIBRARY_PATH", "LD_LIBRARY_PATH"), other / "lib")
    cudaenv.home = cudaenv.env["CUDAENV_HOME"] = cudaenv.root / "home"
    install(cudaenv, "12.9", "--profile", "minimal")
    for name, text in (("p.c", VERSIONS), ("CMakeLists.txt", CMAKE), ("meson.build", MESON)):
        (cudaenv.cwd / name).write_text(text)


def test_each_build_tool_takes_the_environments_files(cudaenv):
    tools = target.CACHE / "python/meson"
    if not (tools / "bin/meson").exists():
        subprocess.run([sys.executable, "-m", "venv", tools], check=True)
        subprocess.run([tools / "bin/pip", "install", "--quiet", "meson", "ninja"], check=True)
    cudaenv.env["PATH"] = f"{cudaenv.env['PATH']}{os.pathsep}{tools / 'bin'}"
    for tool, command in BUILDS.items():
        if tool == "clang" and not shutil.which(tool):
            continue
        (cudaenv.cwd / tool).mkdir()
        cudaenv("run", "--", "sh", "-c", command)
        assert cudaenv("run", "--", f"{tool}/p").out == "12090 12090", tool
        assert cudaenv("run", "--", *cudaenv.command, "why", tool).out.endswith("No fault found.\n")
    assert subprocess.check_output([cudaenv.cwd / "cmake/p"], env={}) == b"12090 12090"


def test_a_library_from_outside_is_named_until_it_is_added(cudaenv):
    build = "rm -rf b && cmake -B b -DMORE='-Wl,--no-as-needed;nvJitLink' && cmake --build b"
    nvcc = "nvcc -arch=sm_86 -x cu p.c -lnvvm -Xlinker --no-as-needed -lnvJitLink -o static"

    def findings(status):
        cudaenv("run", "--", "sh", "-c", f"{build} && {nvcc}")
        return [cudaenv.json("why", each, status=status)["findings"] for each in ("b", "static")]

    cudaenv.env["LD_LIBRARY_PATH"] = ":".join(
        map(str, [cudaenv.prefix("12.9") / "nvvm/lib64", cudaenv.env["LD_LIBRARY_PATH"]])
    )
    for [finding] in findings(1):
        assert finding["fix"] == "cudaenv add nvjitlink"
        assert finding["evidence"].startswith(str(cudaenv.root / "system"))
    packages.stock(cudaenv, "12.9", "--with", "nvjitlink")
    cudaenv("add", "nvjitlink")
    cudaenv.env["LD_LIBRARY_PATH"] += f":{cudaenv.prefix('12.9') / 'lib64'}"
    assert findings(0) == [[], []]
