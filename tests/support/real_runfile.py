"""Debian's real CUDA 11.8, in the layouts of NVIDIA's 11.x installers and apt packages."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import apt, archives, packages, target

NAME = "cuda_11.8.0_520.61.05_linux.run"
PACKAGES = [
    "nvidia-cuda-toolkit",
    "nvidia-cuda-dev",
    "libcudart11.0",
    "libnvvm4",
    "libnvrtc11.2",
    "libnvrtc-builtins11.8",
    "libcu++-dev",
    "libcub-dev",
    "libthrust-dev",
]
TARGET = "targets/x86_64-linux"
LIB = "usr/lib/x86_64-linux-gnu"
OWN = "usr/lib/nvidia-cuda-toolkit"
LEFT_OUT = ["libcu[bfs][lfop]*", "libcurand*", "libnpp*", "lib*lapack*", "libmetis*", "libnvjpeg*"]
OTHER_HEADERS = ["cublas*", "cufft*", "curand*", "cusolver*", "cusparse*", "npp*", "nvjpeg*"]

# Where Debian's files go below builds/. The first row that matches a file takes it.
PLACES = {
    "cuda_nvcc/bin": [f"{OWN}/bin/nvcc", f"{OWN}/bin/crt"]
    + [f"usr/bin/{name}" for name in ("ptxas", "fatbinary", "nvlink", "cudafe++", "bin2c")]
    + ["usr/bin/__nvcc_device_query"],
    "cuda_nvcc/nvvm/bin": [f"{OWN}/bin/cicc"],
    "cuda_nvcc/nvvm": [f"{OWN}/libdevice"],
    "cuda_nvcc/nvvm/lib64": [f"{LIB}/libnvvm.so*"],
    "cuda_nvcc/nvvm/include": ["usr/include/nvvm.h"],
    f"cuda_nvcc/{TARGET}/include": ["usr/include/crt", "usr/include/fatbinary_section.h"],
    "cuda_cuobjdump/bin": ["usr/bin/cuobjdump"],
    f"cuda_nvrtc/{TARGET}/include": ["usr/include/nvrtc.h"],
    f"cuda_nvrtc/{TARGET}/lib": [f"{LIB}/libnvrtc*.so*"],
    f"cuda_cccl/{TARGET}/include": [f"usr/include/{name}" for name in ("thrust", "cub", "nv")]
    + ["usr/include/cuda"],
    f"cuda_cudart/{TARGET}/include": ["usr/include/*"],
    f"cuda_cudart/{TARGET}/lib": [f"{LIB}/libcudart*", f"{LIB}/libcudadevrt.a"]
    + [f"{LIB}/libculibos.a"],
    f"cuda_cudart/{TARGET}/lib/stubs": [f"{LIB}/stubs/libcuda.so"],
}

# Debian replaces the profile with one that names its own folders.
PROFILE = """
TOP = $(_HERE_)/..
NVVMIR_LIBRARY_DIR = $(TOP)/$(_NVVM_BRANCH_)/libdevice
LD_LIBRARY_PATH += $(TOP)/lib:
PATH += $(TOP)/$(_NVVM_BRANCH_)/bin:$(_HERE_):
INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)/stubs" \
"-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)"
CUDAFE_FLAGS +=
PTXAS_FLAGS +=
"""


def _unpack_packages(root):
    for deb in packages.debian("bookworm", "main non-free", PACKAGES):
        command = ["dpkg-deb", "--fsys-tarfile", deb]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as data:
            excluded = [f"--exclude={pattern}" for pattern in LEFT_OUT + OTHER_HEADERS]
            subprocess.run(["tar", "x", "-C", root, *excluded], stdin=data.stdout, check=True)


def _arrange(root, builds):
    for place, patterns in PLACES.items():
        (builds / place).mkdir(parents=True, exist_ok=True)
        for path in [path for pattern in patterns for path in root.glob(pattern)]:
            shutil.move(path, builds / place)
    files = {
        "cuda_nvcc/bin/nvcc.profile": PROFILE,
        "EULA.txt": (root / "usr/share/doc/nvidia-cuda-toolkit/copyright").read_bytes(),
        "NVIDIA-Linux-x86_64-520.61.05.run": archives.runfile({"libcuda.so.520.61.05": "driver"}),
        "cuda_samples/0_Simple/README": "not wanted",
    }
    for component in ("cuda_cudart", "cuda_nvrtc"):
        files[f"{component}/include"] = archives.Link(f"{TARGET}/include")
        files[f"{component}/lib64"] = archives.Link(f"{TARGET}/lib")
    archives.write_tree(builds, files)


def real_runfile():
    """Its path in the cache, where it is built once. It has nvcc, cudart, NVRTC and CCCL."""
    path = target.CACHE / NAME
    if not path.exists():
        target.CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.CACHE) as folder:
            work = Path(folder)
            (work / "root").mkdir()
            _unpack_packages(work / "root")
            _arrange(work / "root", work / "pkg/builds")
            options = ["--complevel", "1"]
            archives.make_runfile(work / "pkg", work / NAME, old_header=True, options=options)
            os.replace(work / NAME, path)
    return path


# What goes into each of NVIDIA's packages. The first row that matches a file takes it.
DEBS = {
    "cuda-nvcc": ["cuda_nvcc/**/*"],
    "cuda-cuobjdump": ["cuda_cuobjdump/**/*"],
    "cuda-thrust": ["cuda_cccl/**/*"],
    "cuda-driver-dev": ["cuda_cudart/targets/**/stubs/*"],
    "cuda-cudart": ["cuda_cudart/targets/**/*.so.*", "cuda_cudart/lib64"],
    "cuda-cudart-dev": ["cuda_cudart/targets/**/*", "cuda_cudart/include"],
    "cuda-nvrtc": ["cuda_nvrtc/targets/**/*.so.*"],
    "cuda-nvrtc-dev": ["cuda_nvrtc/targets/**/*"],
}


def real_repository():
    """A mirror in the cache whose apt repository has the same files as CUDA 11.3's packages."""
    mirror = target.CACHE / "apt-mirror"
    if not mirror.exists():
        target.CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.CACHE) as folder:
            work = Path(folder)
            (work / "root").mkdir()
            _unpack_packages(work / "root")
            _arrange(work / "root", work / "builds")
            for name, patterns in DEBS.items():
                for path in [path for each in patterns for path in (work / "builds").glob(each)]:
                    if path.is_symlink() or path.is_file():
                        below = path.relative_to(work / "builds").parts[1:]
                        os.renames(path, Path(work, name, "usr/local/cuda-11.3", *below))
                apt.build(work / name, work / "mirror" / apt.FOLDER, f"{name}-11-3", "11.8.89-1")
            apt.scan(work / "mirror" / apt.FOLDER)
            os.replace(work / "mirror", mirror)
    return mirror
