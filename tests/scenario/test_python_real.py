"""Real frameworks and bindings with real toolkits, and no GPU.

Virtual environments and cudaenv's home stay in the cache between runs, since they take gigabytes
and a build of PyCUDA takes minutes. They need micromamba, and pip with an index.
"""

import json
import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

from support import target

pytestmark = [pytest.mark.real, pytest.mark.linux("real Linux packages")]

CACHE = target.CACHE / "python"
TENSORFLOW_LIBRARIES = {
    "libcudart.so.11.0",
    "libcublas.so.11",
    "libcublasLt.so.11",
    "libcufft.so.10",
    "libcurand.so.10",
    "libcusolver.so.10",
    "libcusparse.so.11",
    "libcudnn.so.8",
}
# TensorFlow opens its libraries only once a driver has described a GPU to it.
DRIVER = """
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceGetName(char *name, int size, int device) { *name = 0; return 0; }
int cuDeviceTotalMem_v2(unsigned long *bytes, int device) { *bytes = 1UL << 34; return 0; }
int cuDeviceComputeCapability(int *major, int *minor) { *major = 8; *minor = 0; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = 64; return 0; }
"""
PRINT_MAPS = "\nprint(open('/proc/self/maps').read())"


def python(version):
    root = CACHE / f"py{version.replace('.', '')}"
    if not root.exists():
        command = ["micromamba", "create", "-qy", "-p", root, "-c", "conda-forge"]
        subprocess.run([*command, f"python={version}", "pip"], check=True)
    return root / "bin/python"


def venv(name, version, *packages):
    root = CACHE / name
    if not (root / ".complete").exists():
        subprocess.run([python(version), "-m", "venv", "--clear", root], check=True)
        if packages:
            subprocess.run([root / "bin/pip", "install", "--no-compile", *packages], check=True)
        (root / ".complete").touch()
    return root


@pytest.fixture
def real(cudaenv):
    cudaenv.env = {**os.environ, **cudaenv.env, "PATH": os.environ["PATH"]}
    cudaenv.env |= {
        "HOME": os.environ["HOME"],
        "CUDAENV_HOME": CACHE / "home",
        "CUDAENV_MIRROR": None,
        "CUDAENV_SOURCES": "conda",
        "LD_LIBRARY_PATH": None,
    }
    cudaenv.home = CACHE / "home"
    cudaenv.use_machine(gpus=["8.0"], glibc=platform.libc_ver()[1])
    return cudaenv


def install(real, *args, **options):
    return real("install", *args, timeout=1800, **options)


def loaded(output, stem):
    """The files of a library that a process had mapped."""
    return {Path(path) for path in re.findall(rf"/\S*/{stem}\.so\S*", output)}


def comes_from(output, stem, folder):
    files = loaded(output, stem)
    return len(files) == 1 and files.pop().is_relative_to(folder.resolve())


def run(real, name, root, code, **options):
    command = [root / "bin/python", "-c", code + PRINT_MAPS]
    return real("run", name, "--", *command, timeout=1800, **options)


@pytest.fixture
def stub_driver(real):
    """NVIDIA's stub has every symbol of the driver, so programs that link it can load."""
    install(real, "12.6", "--name", "stub", "--profile", "minimal")
    folder = real.root / "stub"
    folder.mkdir()
    (folder / "libcuda.so.1").symlink_to(real.prefix("stub") / "lib64/stubs/libcuda.so")
    real.env["LD_LIBRARY_PATH"] = folder


def test_tensorflow_opens_every_library_after_activation_and_through_a_link(real):
    root = venv("tf24", "3.8", "tensorflow==2.4.1", "protobuf<3.21")
    real("unlink", "--python", root)
    install(real, "--for", root)
    prefix = real.prefix("tensorflow-2.4")
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", real.root / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER.encode(), check=True)
    real.env["LD_LIBRARY_PATH"] = real.root
    code = "import tensorflow as tf; print(tf.config.list_physical_devices('GPU'))" + PRINT_MAPS

    def start(script, **variables):
        command = ["sh", "-c", script, "sh", real.command[0], root / "bin/python", code]
        done = subprocess.run(
            command, env=real.variables(variables), capture_output=True, text=True, check=True
        )
        opened = set(re.findall(r"Successfully opened dynamic library (\S+)", done.stderr))
        return opened - {"libcuda.so.1"}, done.stdout

    bare = 'exec "$2" -c "$3"'
    assert "libcudart.so.11.0" not in start(bare)[0]
    activated = start('eval "$("$1" activate tensorflow-2.4 --shell sh)"; ' + bare)
    real("link", "tensorflow-2.4", "--python", root)
    try:
        linked = start(bare, PATH="/usr/bin:/bin", CUDAENV_HOME=None)
    finally:
        real("unlink", "--python", root)
    for opened, output in (activated, linked):
        assert opened == TENSORFLOW_LIBRARIES
        assert "device_type='GPU'" in output
        assert all(comes_from(output, name.split(".")[0], prefix) for name in opened)


def test_jax_finds_the_environments_nccl(real):
    root = venv("jax010", "3.11", "jax[cuda12-local]==0.10.2")
    real("unlink", "--python", root)
    install(real, "--for", root)
    # XLA opens it by this name at the first collective operation, which needs several GPUs.
    code = """
import ctypes, jax
version = ctypes.c_int()
ctypes.CDLL("libnccl.so.2").ncclGetVersion(ctypes.byref(version))
print(version.value)"""
    activated = run(real, "jax-0.10", root, code).out
    real("link", "jax-0.10", "--python", root)
    command = [root / "bin/python", "-c", code + PRINT_MAPS]
    linked = subprocess.check_output(command, env={"PATH": "/usr/bin:/bin"}, text=True)
    for output in (activated, linked):
        assert int(output.split()[0]) >= 21801
        assert comes_from(output, "libnccl", real.prefix("jax-0.10"))


def pycuda_toolkit(real, name, root):
    code = (
        "import pycuda.driver as d, pycuda.gpuarray; print('built for %d.%d' % d.get_version()[:2])"
    )
    output = run(real, name, root, code).out
    assert comes_from(output, "libcurand", real.prefix(name))
    return re.search(r"built for (\S+)", output)[1]


def test_pycuda_is_built_for_each_toolkit_once(real, stub_driver):
    root = venv("plain311", "3.11")
    options = ["--profile", "minimal", "--with", "pycuda", "--python", root]
    for toolkit in ("12.6", "12.9"):
        install(real, toolkit, "--name", f"pycuda-{toolkit}", *options)
        assert pycuda_toolkit(real, f"pycuda-{toolkit}", root) == toolkit
    real("remove", "pycuda-again", status=None)
    third = install(real, "12.6", "--name", "pycuda-again", "--offline", *options)
    assert "building" not in third.err and "fetching" not in third.err
    assert pycuda_toolkit(real, "pycuda-again", root) == "12.6"


def test_pycuda_comes_prebuilt_for_a_toolkit_without_headers(real, stub_driver):
    root = venv("plain312", "3.12")
    options = ["--without", "cudnn", "--with", "pycuda", "--python", root]
    assert "building" not in install(real, "11.8", "--name", "pycuda-11.8", *options).err
    assert pycuda_toolkit(real, "pycuda-11.8", root).startswith("11.")


@pytest.mark.parametrize(
    ("toolkit", "name", "version", "packages", "numpy"),
    [
        ("11.0", "tf24", "3.8", ["tensorflow==2.4.1", "protobuf<3.21"], "1.19.5"),
        ("12.6", "plain311", "3.11", [], None),
    ],
)
def test_cupy_imports(real, stub_driver, toolkit, name, version, packages, numpy):
    root, env = venv(name, version, *packages), f"cupy-{toolkit}"
    options = [
        "--profile",
        "runtime",
        "--without",
        "cudnn,npp,nvjpeg",
        "--with",
        "cupy",
        "--python",
        root,
    ]
    plan = install(real, toolkit, "--name", env, "--json", *options).json
    assert not [each for each in plan["artifacts"] if each["name"].startswith("nvidia")]
    code = "import cupy, numpy; print(cupy.cuda.nvrtc.getVersion(), numpy.__version__)"
    output = run(real, env, root, code).out
    assert output.startswith(f"({toolkit.replace('.', ', ')}) {numpy or ''}")
    assert comes_from(output, "libnvrtc", real.prefix(env))


def test_cuda_python_and_numba_compile_with_the_prefix(real, stub_driver):
    root = venv("plain311", "3.11")
    options = ["--profile", "minimal", "--with", "cuda-python,numba-cuda", "--python", root]
    install(real, "12.6", "--name", "numba", *options)
    code = """
from cuda.bindings import nvrtc
from numba import cuda, float32
print(nvrtc.nvrtcVersion()[1:], cuda.__file__)
print(cuda.compile_ptx(lambda x: x + 1, (float32,), device=True, cc=(8, 0))[0])"""
    output = run(real, "numba", root, code).out
    assert output.startswith(f"(12, 6) {real.prefix('numba')}/python/cp311/bindings/numba_cuda")
    assert ".target sm_80" in output
    assert comes_from(output, "libnvvm", real.prefix("numba"))


def test_pytorch_builds_an_extension_with_only_the_compiler_downloaded(real):
    root = venv("torch27", "3.11", "torch==2.7.1", "numpy", "ninja", "setuptools")
    wheels = [path for path in root.glob("lib/*/site-packages/nvidia/**/*") if path.is_file()]
    before = [(path.stat().st_mode, path.stat().st_mtime_ns) for path in wheels]
    real.home = real.env["CUDAENV_HOME"] = real.root / "empty-home"
    plan = json.loads(install(real, "--for", root, "--json").out)
    assert (plan["name"], plan["toolkit"][:4]) == ("torch-2.7", "12.6")
    fetched = {each["component"] for each in plan["artifacts"] if "installed" not in each}
    assert fetched == {"nvcc", "cudart", "cccl"} and plan["download_bytes"] < 150 << 20
    (real.cwd / "twice.cu").write_text("""
#include <ATen/cuda/CUDAContext.h>
#include <cublas_v2.h>
#include <cudnn.h>
#include <nccl.h>
#include <nvtx3/nvToolsExt.h>
#include <torch/library.h>
__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
void launch(float *x) { twice<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(x); }
std::vector<int64_t> versions() {
    int minor = 0, patch = 0, nccl = 0;
    nvtxMarkA("versions");
    cublasGetProperty(MINOR_VERSION, &minor);
    cublasGetProperty(PATCH_LEVEL, &patch);
    ncclGetVersion(&nccl);
    return {__CUDACC_VER_MINOR__, minor, patch, CUBLAS_VER_PATCH, int64_t(cudnnGetVersion()), nccl};
}
TORCH_LIBRARY(twice, m) { m.def("versions", versions); }
""")
    code = """
import torch
from torch.utils.cpp_extension import load
libraries = ["-lcublas", "-lcudnn", "-lnccl"]
load("twice", ["twice.cu"], extra_ldflags=libraries, build_directory=".", is_python_module=False)
print(torch.ops.twice.versions())"""
    variables = {"PATH": f"{root}/bin:/usr/bin:/bin", "MAX_JOBS": "1"}
    output = run(real, "torch-2.7", root, code, env=variables).out
    assert output.startswith("[6, 6, 4, 4, 90501, 22602]\n")
    for stem in ("libcudart", "libcublas", "libcudnn", "libnccl", "libcusparse", "libnvJitLink"):
        assert comes_from(output, stem, root), stem
    assert [(path.stat().st_mode, path.stat().st_mtime_ns) for path in wheels] == before


def test_a_binding_beside_pytorch_shares_the_wheels_libraries(real, stub_driver):
    root = venv("torch27", "3.11", "torch==2.7.1", "numpy", "ninja", "setuptools")
    install(real, "--for", root, "--with", "pycuda", "--name", "torch-pycuda")
    output = run(real, "torch-pycuda", root, "import pycuda.driver, torch").out
    assert comes_from(output, "libcurand", root)
