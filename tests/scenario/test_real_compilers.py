"""Real toolkits and real compilers build a C++ CUDA program with no flag from the user.

These expect Debian 12, whose g++ 12 CUDA 11.8 refuses.
"""

import subprocess

import pytest

from support import packages
from support.real_runfile import real_repository, real_runfile
from support.server import Server

pytestmark = [pytest.mark.real, pytest.mark.linux("they run Linux toolkits")]

KERNEL = """
#include <cmath>
#include <iostream>
#include <memory>
#include <string>
#include <thread>
#include <vector>
std::string greeting();
__global__ void wave(double *p) { p[0] = sinpi(p[0]) + cospif(p[1]) + rsqrt(p[2]) + rsqrtf(p[3]); }
int main(int argc, char **) {
    auto words = std::make_shared<std::vector<std::string>>();
    std::thread([&] { words->push_back(greeting()); }).join();
    if (argc > 1) wave<<<1, 1>>>(nullptr);
    int version = 0;
    try { words->at(1); } catch (const std::out_of_range &) { version = CUDART_VERSION; }
    std::cout << words->at(0) << ' ' << version << ' ' << rsqrt(0.25 * argc) << std::endl;
}
"""
HOST = '#include <string>\nstd::string greeting() { return "hello"; }\n'
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(demo LANGUAGES C CXX CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(ZLIB REQUIRED)
add_executable(demo kernel.cu host.cpp)
target_link_libraries(demo PRIVATE CUDA::cudart ZLIB::ZLIB)
"""


@pytest.fixture(autouse=True)
def project(cudaenv, root):
    # nvcc passes its own path through a shell, which rules out the usual home's quotes.
    cudaenv.home = cudaenv.env["CUDAENV_HOME"] = root / "Zoë home"
    cudaenv.use_machine()
    for name, text in {"kernel.cu": KERNEL, "host.cpp": HOST, "CMakeLists.txt": PROJECT}.items():
        (cudaenv.cwd / name).write_text(text)


def install(cudaenv, *args, conda=True):
    args = (*args, "--profile", "minimal", "--name", "kit")
    if conda:
        cudaenv.env["CUDAENV_CONDA_URL"] = packages.CHANNEL
        plan = cudaenv.json("install", *args, "--dry-run")
        packages.fetch([each["path"] for each in plan["artifacts"] if each["source"] == "conda"])
    return cudaenv.json("install", *args, timeout=900)


def inside(cudaenv, *command, **options):
    return cudaenv("run", "kit", "--", *command, timeout=900, **options)


def builds(cudaenv, plan):
    major, minor = map(int, plan["toolkit"].split(".")[:2])
    expected = f"hello {major * 1000 + minor * 10} 2\n"
    inside(cudaenv, "nvcc", "kernel.cu", "host.cpp", "-o", "direct")
    assert subprocess.check_output([cudaenv.cwd / "direct"], text=True) == expected
    inside(cudaenv, "cmake", "-B", "build")
    assert "sm_86" in inside(cudaenv, "cmake", "--build", "build", "--verbose").out
    assert inside(cudaenv, "build/demo").out == expected


def compiler_source(plan):
    return {each["source"] for each in plan["artifacts"] if each["component"] == "gcc"}


@pytest.mark.parametrize("source", ["conda", "debian", "clang"])
def test_the_runfile_of_11_8(cudaenv, source):
    if source == "debian":
        cudaenv.env["APT_CONFIG"] = None
    plan = install(cudaenv, "--from", real_runfile(), "--allow-unverified", conda=source == "conda")
    assert compiler_source(plan) == {source} - {"clang"}
    builds(cudaenv, plan)
    assert inside(cudaenv, "gcc", "-dumpversion").out == "12\n"
    assert str(cudaenv.home) not in subprocess.check_output(
        ["ldd", cudaenv.cwd / "direct"], text=True
    )
    cudaenv("verify", "kit")


def test_nvcc_11_8_from_an_apt_repository(cudaenv):
    with Server(real_repository()) as server:
        cudaenv.env["CUDAENV_MIRROR"] = server.url
        plan = install(cudaenv, "11.3", "--source", "debs")
    assert {each["source"] for each in plan["artifacts"] if "folder" not in each} == {"debs"}
    builds(cudaenv, plan | {"toolkit": "11.8"})
    cudaenv("verify", "kit")


@pytest.mark.parametrize("version", ["12.0", "12.4", "12.9", "13"])
def test_conda_forges_toolkits(cudaenv, version):
    cudaenv.use_machine("620.70.06")
    plan = install(cudaenv, version, "--source", "conda")
    assert not compiler_source(plan)
    builds(cudaenv, plan)


@pytest.mark.parametrize("major", range(7, 15))
def test_each_managed_gxx(cudaenv, major):
    old = ("--from", real_runfile(), "--allow-unverified")
    toolkit = old if major <= 11 else ("12.9", "--source", "conda")
    builds(cudaenv, install(cudaenv, *toolkit, "--with", f"gcc={major}"))
    assert f"--gnu_version={major}0" in inside(cudaenv, "nvcc", "-dryrun", "kernel.cu").err


@pytest.mark.parametrize("version", ["12.4", "12.9"])
@pytest.mark.parametrize("suite", ["trixie", "sid"])
def test_newer_glibc_headers(cudaenv, root, version, suite):
    (deb,) = packages.debian(suite, "main", ["libc6-dev"])
    assert deb.name >= "libc6-dev_2.41"
    install(cudaenv, version, "--source", "conda")
    sysroot = root / suite
    subprocess.run(["dpkg-deb", "-x", deb, sysroot], check=True)
    later = ["/usr/include", "/usr/include/x86_64-linux-gnu"]  # the kernel's headers
    flags = ",".join([f"--sysroot={sysroot}", *(f"-idirafter,{path}" for path in later)])
    nvcc = ("nvcc", "-Xcompiler", flags)
    assert f"{sysroot}/usr/include/math.h" in inside(cudaenv, *nvcc, "-M", "kernel.cu").out
    inside(cudaenv, *nvcc, "-c", "kernel.cu")


@pytest.mark.parametrize("source", ["conda", "debian"])
def test_a_managed_gxx_from_a_sites_store(cudaenv, root, source):
    args = ("12.9", "--source", "conda", "--with", "gcc")
    if source == "debian":
        cudaenv.env["APT_CONFIG"] = None
        args = ("--from", real_runfile(), "--allow-unverified")
    own = cudaenv.home
    cudaenv.env["CUDAENV_HOME"] = cudaenv.env["CUDAENV_SITE_HOME"] = root / "site"
    install(cudaenv, *args, conda=source == "conda")
    cudaenv.env["CUDAENV_HOME"] = own
    plan = install(cudaenv, *args, conda=source == "conda")
    assert compiler_source(plan) == {source} and not list(own.glob("store/[!.]*"))
    builds(cudaenv, plan)
    cudaenv("verify", "kit")
