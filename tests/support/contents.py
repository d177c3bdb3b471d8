"""What stand-ins for NVIDIA's and conda-forge's archives hold, in each source's documented layout.

Files are tiny. A library's content is its name and version, and nvcc is a script that prints its.
"""

import re
from pathlib import PurePosixPath

from support.archives import Link, Program

LIBRARIES = ["cublas", "cufft", "curand", "cusolver", "cusparse"]
TARGETS = {"linux-x86_64": "x86_64-linux", "linux-sbsa": "sbsa-linux"}
PROFILE = "TOP = $(_HERE_)/..\nPATH += $(TOP)/nvvm/bin:$(_HERE_):\n"


def program(name, version):
    return Program(f"#!/bin/sh\necho '{name} {version}'\n".encode())


def library(name, version, windows):
    major = version.split(".")[0]
    files = {f"include/{name}.h": f"/* {name} {version} */\n"}
    if windows:
        return files | {f"bin/{name}64_{major}.dll": f"{name} {version}", f"lib/x64/{name}.lib": ""}
    return files | {
        f"lib/lib{name}.so.{version}": f"{name} {version}",
        f"lib/lib{name}.so.{major}": Link(f"lib{name}.so.{version}"),
        f"lib/lib{name}.so": Link(f"lib{name}.so.{major}"),
        f"lib/lib{name}_static.a": f"static {name}",
    }


def component(name, version, windows=False):
    """One component's files as in NVIDIA's archives, below the top folder."""
    exe = ".exe" if windows else ""
    if name == "nvcc":
        return {
            f"bin/nvcc{exe}": program("nvcc", version),
            f"bin/ptxas{exe}": program("ptxas", version),
            "bin/nvcc.profile": PROFILE,
            f"nvvm/bin/cicc{exe}": program("cicc", version),
            "nvvm/libdevice/libdevice.10.bc": "bitcode",
            "include/crt/host_config.h": "",
        }
    if name == "cudart":
        extras = {"include/cuda.h": "", "include/cuda_runtime.h": ""}
        stub = {"lib/x64/cuda.lib": ""} if windows else {"lib/stubs/libcuda.so": "stub"}
        return library(name, version, windows) | extras | stub
    if name == "msbuild":
        return {"visual_studio_integration/MSBuildExtensions/CUDA.props": ""}
    if name == "compat":
        return {"compat/libcuda.so.1": f"compat {version}"}
    if name == "cccl":
        return {"include/thrust/version.h": ""}
    if name.startswith("nsight"):
        return {f"{name}/2024.1/{'ncu' if 'compute' in name else 'nsys'}": program(name, version)}
    tools = {"binutils": "cuobjdump", "gdb": "cuda-gdb", "sanitizer": "cuda-memcheck"}
    if name in tools or name == "nvprof":
        return {f"bin/{tools.get(name, name)}{exe}": program(name, version)}
    return library(name, version, windows)


def below(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def in_targets(files, platform="linux-x86_64"):
    """Moves include/ and lib/ to where installers and conda-forge keep them."""
    target = f"targets/{TARGETS.get(platform, 'other-linux')}/"
    return {(target if p.startswith(("include/", "lib/")) else "") + p: c for p, c in files.items()}


def installer(version, platform="linux-x86_64"):
    """A whole installer of the 11.x kind, with a driver and samples to be skipped."""
    windows = platform.startswith("windows")
    files = {"EULA.txt": "licence", "cuda_samples/common/lib/libsample.so.1": "sample"}
    for name in ["nvcc", "cudart", "nvrtc", "binutils", "gdb", *LIBRARIES]:
        folder = f"lib{name}" if name in LIBRARIES else f"cuda_{name}"
        own = component(name, version, windows)
        files |= (
            below(f"{folder}/{name}", own) if windows else below(folder, in_targets(own, platform))
        )
    if windows:
        return files | {"Display.Driver/nvcuda.dll": "driver"}
    files["cuda_cudart/lib64"] = Link(f"targets/{TARGETS.get(platform)}/lib")
    return below("builds", files | {"NVIDIA-Linux-x86_64-450.51.06.run": "driver"})


def conda_package(name, owner, version):
    if name == "cudatoolkit":
        files = {"lib/libdevice.10.bc": "bitcode", "bin/.cudatoolkit-post-link.sh": "exit 1"}
        for each in ["cudart", "nvrtc", *LIBRARIES]:
            files |= {p: c for p, c in library(each, version, False).items() if ".so" in p}
        return files
    files = component(owner, version)
    if owner in ("cudnn", "nccl", "cutensor", "cusparselt"):
        return {path: content for path, content in files.items() if not path.endswith(".a")}

    def belongs(path):
        if name.startswith(("cuda-cccl", "nsight")) or owner == "nvcc":
            return True
        if "-static" in name or path.endswith(".a"):
            return "-static" in name and path.endswith(".a")
        is_dev = not path.startswith(("lib/", "bin/")) or PurePosixPath(path).suffix == ".so"
        return is_dev == ("-dev" in name)

    return in_targets({path: content for path, content in files.items() if belongs(path)})


HEADERS = {
    "cudart": {
        "include/cuda.h": "#define cuCopy __CUDA_API_PTDS(cuCopy_v2)\n#define CUDAAPI\n"
        "typedef int CUresult;\nCUresult CUDAAPI cuInit(unsigned);\n"
        "CUresult CUDAAPI\ncuCopy (void);\n"
    },
    "nvml": {"include/nvml.h": "const DECLDIR char* nvmlErrorString(int);\n"},
}


def wheel(name, owner, version, windows):
    """A library has only its soname; there are no links, stubs or static libraries."""
    files = component(owner, version, windows) | HEADERS.get(owner, {})
    major = version.split(".")[0]
    files = {
        path.replace(f".so.{version}", f".so.{major}"): content
        for path, content in files.items()
        if not isinstance(content, Link) and "stubs/" not in path and not path.endswith(".a")
    }
    if windows and owner != "cudart":
        files = {path: content for path, content in files.items() if not path.endswith(".lib")}
    if re.search(r"-cu1[12]$", name):
        files = {path: content for path, content in files.items() if "bin/nvcc" not in path}
        return below(f"nvidia/{owner}", files | {"lib/__init__.py": ""})
    moved = {re.sub(r"^bin/(.*\.dll)", r"bin/x86_64/\1", path): c for path, c in files.items()}
    return below("nvidia/cu13", moved)
