"""`ship` and `--for PROGRAM` on NVIDIA's real libraries."""

import filecmp
import shutil
import subprocess
from pathlib import Path

import pytest

from support import packages

pytestmark = [pytest.mark.linux("these are Linux packages"), pytest.mark.real]

MAIN = """
#include <fstream>
#include <iostream>
int main() {
    std::cout << work();
    std::cerr << std::ifstream("/proc/self/maps").rdbuf();
}
"""
# Each program's source, and what it prints.
PROGRAMS = {
    "cublas": (
        """
#include <cublas_v2.h>
__global__ void twice(float *x) { *x *= 2; }
int work() { int minor; cublasGetProperty(MINOR_VERSION, &minor); return minor; }
""",
        "9",
    ),
    "cudnn": (
        """
#include <cudnn.h>
int work() { return cudnnOpsVersionCheck() + cudnnCnnVersionCheck() + cudnnAdvVersionCheck(); }
""",
        "0",
    ),
    "nvrtc": (
        """
#include <nvrtc.h>
int work() {
    nvrtcProgram program;
    nvrtcCreateProgram(&program, "__global__ void k(float *x) { *x = sinf(*x); }", "k", 0, 0, 0);
    return nvrtcCompileProgram(program, 0, 0);
}
""",
        "0",
    ),
}
OPENED = {
    "cublas": "libcublasLt.so.12",
    "cudnn": "libcudnn_adv.so.9",
    "nvrtc": "libnvrtc-builtins.so.12.9",
}
REQUEST = ("12.9", "--profile", "minimal", "--with", "cublas,cudnn")


@pytest.fixture(autouse=True)
def home_that_nvcc_accepts(cudaenv):
    cudaenv.home = cudaenv.env["CUDAENV_HOME"] = cudaenv.root / "Zoë cuda"
    cudaenv.use_machine()


def run_bare(program):
    """Its output with no variable set, and the libraries that it loaded from outside /usr/lib."""
    ran = subprocess.run([program], env={}, capture_output=True, text=True, check=True)
    mapped = {Path(line.split(None, 5)[5]) for line in ran.stderr.splitlines() if "/" in line}
    return ran.stdout, {path for path in mapped if not path.is_relative_to("/usr/lib")}


@pytest.mark.parametrize("source", ["conda", "wheels"])
def test_programs_run_with_the_home_gone(cudaenv, source):
    (packages.stock if source == "conda" else packages.stock_wheels)(cudaenv, *REQUEST)
    cudaenv("install", *REQUEST, "--source", source, timeout=900)
    for name, (text, _) in PROGRAMS.items():
        (cudaenv.cwd / f"{name}.cu").write_text(text + MAIN)
        cudaenv("run", "--", "nvcc", "-arch=sm_86", f"{name}.cu", f"-l{name}", "-o", name)
    answer = cudaenv.json("ship", *PROGRAMS, "-o", "dist", timeout=900)
    dist, lib = cudaenv.cwd / "dist", cudaenv.prefix("12.9") / "lib64"
    shipped = {Path(file["path"]).name for file in answer["files"] if file["kind"] == "library"}
    assert {name for name in shipped if "cudnn" in name} == {
        path.name for path in lib.glob("libcudnn*.so.9")
    }
    for name in shipped:
        assert filecmp.cmp(lib / name, dist / "lib" / name, shallow=False)
    terms = [path.read_text(errors="replace") for path in dist.glob("licenses/*/*")]
    assert len(terms) == 3 and all("NVIDIA" in text for text in terms)
    assert answer["warnings"] == []
    needs = answer["needs"]
    assert (needs["driver"], needs["gpus"][0], needs["ptx_gpus"][0]) == ("525.60.13", "8.6", "9.0")
    assert "libz.so.1" in needs["system_libraries"]

    plan = cudaenv.json("install", "--for", "./cudnn", "--for", "./cublas", "--dry-run")
    assert plan["toolkit"].startswith("12.9") and plan["libraries"]["cudnn"].startswith("9.")

    shutil.rmtree(cudaenv.home)
    for name, (_, expected) in PROGRAMS.items():
        output, loaded = run_bare(dist / name)
        assert output == expected
        assert {path.parent for path in loaded} == {dist / "lib"}
        assert dist / "lib" / OPENED[name] in loaded


def test_a_linked_in_runtime_decides_the_driver(cudaenv):
    for version in ("12.9", "13.2"):
        request = (version, "--profile", "minimal", "--source", "conda")
        packages.stock(cudaenv, *request[:3])
        cudaenv("install", *request, timeout=900)
    (cudaenv.cwd / "app.cu").write_text("__global__ void k() {} int main() { k<<<1, 1>>>(); }")
    cudaenv("run", "13.2", "--", "nvcc", "-gencode=arch=compute_86,code=sm_86", "app.cu")
    ship = ("ship", "a.out", "-o", "dist", "--name", "12.9")
    assert cudaenv.json(*ship)["needs"]["driver"] == "580"
    assert "built with CUDA 13.2" in cudaenv(*ship, "--library", "nvrtc", status=3).text


def test_a_newer_gxx_brings_its_runtime(cudaenv):
    request = ("12.9", "--profile", "minimal", "--with", "gcc=14")
    packages.stock(cudaenv, *request)
    cudaenv("install", *request, "--source", "conda", timeout=900)
    (cudaenv.cwd / "app.cu").write_text("int work() { return __GNUC__; }" + MAIN)
    cudaenv("run", "--", "nvcc", "app.cu", "-o", "app")
    assert cudaenv.json("ship", "app", "-o", "dist")["warnings"] == []
    shutil.rmtree(cudaenv.home)
    output, loaded = run_bare(cudaenv.cwd / "dist/app")
    assert output == "14" and cudaenv.cwd / "dist/lib/libstdc++.so.6" in loaded
    assert list(cudaenv.cwd.glob("dist/licenses/libstdcxx/*"))
