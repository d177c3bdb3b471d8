"""What NVIDIA's downloads hold, and where each file belongs in a prefix."""

from dataclasses import dataclass, field

LINUX, WINDOWS, ARM = "linux-x86_64", "windows-x86_64", "windows-arm64"


@dataclass
class Layout:
    """`placed` maps a path in the prefix to the member that it holds, and `launchers` a command to
    the member that it runs. `others` are the rest of a small stand-in, and `absent` patterns that
    nothing in the prefix matches. Of a `listing`, only what matches `skipped` is left out."""

    listing: str | None
    request: str
    artifact: str
    placed: dict
    top: str = ""
    platform: str = LINUX
    launchers: dict = field(default_factory=dict)
    others: tuple = ()
    absent: tuple = ()
    skipped: str = "$^"

    def own_lines(self):
        members = ["LICENSE", *self.placed.values(), *self.launchers.values(), *self.others]
        return [self.top + member for member in members]


def same(*paths, below=""):
    return {path: below + path for path in paths}


def archive(name, request, placed, **more):
    """A component's archive, whose top folder is named like the file."""
    top = f"{name}-archive"
    return Layout(top, request, name.split("-")[0], placed, top=f"{top}/", **more)


def runfile_of_11(cudart):
    target = "targets/x86_64-linux"
    return {
        "bin/nvcc": "cuda_nvcc/bin/nvcc",
        "nvvm/bin/cicc": "cuda_nvcc/nvvm/bin/cicc",
        "include/cuda.h": f"cuda_cudart/{target}/include/cuda.h",
        "include/cuda_profiler_api.h": f"cuda_nvprof/{target}/include/cuda_profiler_api.h",
        "lib64/libcudart.so": f"cuda_cudart/{target}/lib/libcudart.so.{cudart}",
        "share/gdb/python/gdb/__init__.py": "cuda_gdb/share/gdb/python/gdb/__init__.py",
        "bin/cuda-gdb": "cuda_gdb/bin/cuda-gdb",
    }


PROFILERS = {"ncu": "nsight_compute/ncu", "nsys": "nsight_systems/target-linux-x64/nsys"}
NOT_INSTALLED = (
    r"sample|demo_suite|(^|/)(docs?|DOCS|jre|Win32|integration|manifests|nvml/example)/|documentation"
    r"|nvvp|libnsight|bin/nsight|install(er|-linux.pl)$|NVIDIA-Linux|version.txt|\.nvi$|setup.exe"
)
SMALL = "--profile minimal --source nvidia"

LAYOUTS = {
    "runfile 10.0": Layout(
        "cuda_10.0.130_410.48_linux.inner",
        "10.0 --profile full",
        "installer",
        {
            **same(
                "bin/nvcc", "bin/cuda-gdb", "include/cuda.h", "share/gdb/python/gdb/__init__.py"
            ),
            "lib64/libcudart.so": "lib64/libcudart.so.10.0.130",
            "nsight-compute/nv-nsight-cu": "NsightCompute-1.0/nv-nsight-cu",
        },
        launchers={"nv-nsight-cu-cli": "NsightCompute-1.0/nv-nsight-cu-cli"},
        skipped=NOT_INSTALLED,
    ),
    "runfile 10.1": Layout(
        None,
        "10.1 --profile full",
        "installer",
        {**same("bin/nvcc", "include/cuda.h"), "lib64/libcudart.so": "lib64/libcudart.so.10.1"},
        top="builds/cuda-toolkit/",
        launchers={"nsys": "NsightSystems-2018.3/Target-x86_64/x86_64/nsys"},
        others=("bin/nsys",),
    ),
    "runfile 10.2": Layout(
        "cuda_10.2.89_440.33.01_linux.run",
        "10.2 --profile full",
        "installer",
        {
            **same("bin/nvcc", "nvvm/bin/cicc", "nvvm/include/nvvm.h"),
            **same("nvvmx/bin/cicc", "nvvmx/include/nvvm.h", "nvvmx/libdevice/libdevice.10.bc"),
            "include/cuda.h": "targets/x86_64-linux/include/cuda.h",
            "lib64/libcudart.so": "targets/x86_64-linux/lib/libcudart.so.10.2.89",
        },
        top="builds/cuda-toolkit/",
        launchers={
            "nsys": "nsight-systems-2019.5.2/target-linux-x64/nsys",
            "nv-nsight-cu-cli": "nsight-compute-2019.5.0/nv-nsight-cu-cli",
        },
        absent=("bin/cicc", "include/nvvm.h"),
        skipped=NOT_INSTALLED,
    ),
    "runfile 11.0": Layout(
        "cuda_11.0.3_450.51.06_linux.run",
        "11.0 --profile full",
        "installer",
        {
            **runfile_of_11("11.0.221"),
            "compute-sanitizer/libsanitizer-public.so": (
                "cuda_sanitizer_api/Sanitizer/libsanitizer-public.so"
            ),
        },
        top="builds/",
        launchers={
            **PROFILERS,
            "compute-sanitizer": "cuda_sanitizer_api/Sanitizer/compute-sanitizer",
        },
        others=("integration/Sanitizer/compute-sanitizer", "integration/nsight-compute/ncu"),
        skipped=NOT_INSTALLED,
    ),
    "runfile 11.2": Layout(
        "cuda_11.2.2_460.32.03_linux.run",
        "11.2 --profile full",
        "installer",
        {
            **runfile_of_11("11.2.152"),
            **same("nvvm-prev/bin/cicc", "nvvm-prev/libdevice/libdevice.10.bc", below="cuda_nvcc/"),
            "nvvm/lib64/libnvvm.so": "cuda_nvcc/nvvm/lib64/libnvvm.so.4.0.0",
            "nvvm-prev/lib64/libnvvm.so": "cuda_nvcc/nvvm-prev/lib64/libnvvm.so.3.3.0",
        },
        top="builds/",
        launchers={
            **PROFILERS,
            "compute-sanitizer": "cuda_sanitizer_api/compute-sanitizer/compute-sanitizer",
        },
        others=(
            "cuda_nvcc/nvvm/lib64/libnvvm.so -> libnvvm.so.4.0.0",
            "cuda_nvcc/nvvm-prev/lib64/libnvvm.so -> libnvvm.so.3.3.0",
        ),
        absent=("bin/cicc", "include/nvvm.h", "nvvm/lib64/*.so.3*"),
        skipped=NOT_INSTALLED,
    ),
    "Windows 10.0": Layout(
        "cuda_10.0.130_411.31_win10",
        "10.0",
        "installer",
        {
            **same("bin/nvcc.exe", "include/cuda.h", below="nvcc/"),
            **same("extras/CUPTI/libx64/cupti.lib", below="cupti/"),
            "bin/cudart64_100.dll": "cudart/bin/cudart64_100.dll",
            "bin/cupti64_100.dll": "cupti/extras/CUPTI/libx64/cupti64_100.dll",
        },
        platform=WINDOWS,
        # Only Windows can open an MSI, and test_windows_install.py has that.
        skipped=r"\.msi$",
    ),
    "Windows 11.0": Layout(
        "cuda_11.0.3_451.82_win10.exe",
        "11.0 --profile full",
        "installer",
        {
            **same("bin/nvcc.exe", "nvvm/lib/x64/nvvm.lib", below="cuda_nvcc/nvcc/"),
            **same("bin/cudart64_110.dll", "include/cuda.h", below="cuda_cudart/cudart/"),
            "lib/x64/cudart.lib": "cuda_cudart/cudart/lib/x64/cudart.lib",
            "include/cuda_profiler_api.h": "cuda_nvprof/nvprof/include/cuda_profiler_api.h",
            "bin/cupti64_2020.1.1.dll": "cuda_cupti/cupti/extras/CUPTI/lib64/cupti64_2020.1.1.dll",
        },
        platform=WINDOWS,
        others=("cuda_cudart/cudart/lib/Win32/cudart.lib", "cuda_nvcc/nvcc/nvcc.nvi"),
        absent=("lib/Win32", "**/*.nvi"),
        skipped=NOT_INSTALLED,
    ),
    "Windows 12.6, as installed": Layout(
        "cuda-12.6-windows-installed-tree",
        "12.6 --profile full",
        "installer",
        {
            **same("bin/nvcc.exe", "bin/cudart64_12.dll", "include/cuda.h", "lib/x64/cudart.lib"),
            **same("compute-sanitizer/compute-sanitizer.exe", "extras/CUPTI/include/cupti.h"),
        },
        platform=WINDOWS,
        skipped=NOT_INSTALLED + r"|^[^/]*$|^tools/",
    ),
    "Windows on Arm": Layout(
        None,
        f"13.4 {SMALL}",
        "cuda_cudart",
        {
            **same("bin/arm64/cudart64_13.dll", "lib/arm64/cudart.lib"),
            "lib/arm64/a.lib": "lib/a.lib",
        },
        top="cuda_cudart-windows-arm64-13.4.0-archive/",
        platform=ARM,
    ),
    "TensorRT": Layout(
        "TensorRT-10-linux-x86_64.tar.gz",
        f"12.6 {SMALL} --with tensorrt=10.3",
        "tensorrt",
        {
            "bin/trtexec": "targets/x86_64-linux-gnu/bin/trtexec",
            "include/NvInfer.h": "include/NvInfer.h",
            "lib64/libnvinfer.so": "targets/x86_64-linux-gnu/lib/libnvinfer.so.10.3.0",
        },
        top="TensorRT-10.3.0.26/",
        others=("lib -> targets/x86_64-linux-gnu/lib", "python/tensorrt-10.3.0-cp311.whl"),
        absent=("**/*.whl",),
        skipped=r"/(data|python|samples)/|_static.a$",
    ),
    "CUPTI": archive(
        "cuda_cupti-linux-x86_64-13.0.85",
        f"13.0 {SMALL} --with cupti",
        {
            "lib64/libcupti.so": "lib/libcupti.so.2025.3.1",
            "extras/CUPTI/lib64/libcupti.so.2025.3.1": "lib/libcupti.so.2025.3.1",
            "extras/CUPTI/include/Openacc/cupti_openacc.h": "include/Openacc/cupti_openacc.h",
        },
        skipped=r"/(doc|samples)/|_static.a$",
    ),
    "cuda-gdb": archive(
        "cuda_gdb-linux-x86_64-12.4.127",
        f"12.4 {SMALL} --with gdb",
        same("bin/cuda-gdb", "share/gdb/python/gdb/__init__.py", "share/gdb/python/gdb/frames.py"),
    ),
    "nvcc": archive(
        "cuda_nvcc-linux-x86_64-13.0.88",
        f"13.0 {SMALL}",
        same("bin/nvcc.profile", "bin/crt/link.stub", "include/fatbinary_section.h"),
        launchers={"nvcc": "bin/nvcc"},
    ),
    "the profiler's headers": archive(
        "cuda_nvprof-linux-x86_64-11.7.101",
        f"11.7 {SMALL}",
        same("include/cuda_profiler_api.h", "include/cudaProfiler.h"),
        others=("bin/nvprof", "lib/libcuinj64.so.11.7.101"),
        absent=("bin/nvprof", "lib64/*inj64*"),
        skipped=r"/(bin|lib)/",
    ),
    "nvprof": archive(
        "cuda_nvprof-linux-x86_64-11.7.101",
        f"11.7 {SMALL} --with nvprof",
        {
            **same("include/cuda_profiler_api.h"),
            "lib64/libcuinj64.so": "lib/libcuinj64.so.11.7.101",
        },
        launchers={"nvprof": "bin/nvprof"},
    ),
    "the sanitizer": archive(
        "cuda_sanitizer_api-linux-x86_64-12.4.127",
        f"12.4 {SMALL} --with sanitizer",
        same("compute-sanitizer/include/sanitizer.h", "compute-sanitizer/libsanitizer-public.so"),
        launchers={"compute-sanitizer": "compute-sanitizer/compute-sanitizer"},
        others=("bin/compute-sanitizer",),
        skipped=r"/docs/|archive/bin/",
    ),
    "the PTX compiler": archive(
        "libnvptxcompiler-linux-x86_64-13.0.88",
        "13.0 --profile full --source nvidia",
        {
            "include/nvPTXCompiler.h": "include/nvPTXCompiler.h",
            "lib64/libnvptxcompiler_static.a": "lib/libnvptxcompiler_static.a",
        },
    ),
    "Nsight Compute": archive(
        "nsight_compute-linux-x86_64-2024.1.1.4",
        f"12.4 {SMALL} --with nsight-compute",
        {"nsight-compute/ncu": "nsight-compute/2024.1.1/ncu"},
        launchers={
            "ncu": "nsight-compute/2024.1.1/ncu",
            "ncu-ui": "nsight-compute/2024.1.1/ncu-ui",
        },
        others=("bin/ncu", "bin/ncu-ui"),
        absent=("nsight-compute/bin", "nsight-compute/nsight-compute"),
        skipped=r"archive/bin/",
    ),
    "Nsight Systems": archive(
        "nsight_systems-linux-x86_64-2024.5.1.113",
        f"12.6 {SMALL} --with nsight-systems",
        {"nsight-systems/bin/nsys": "nsight-systems/2024.5.1/target-linux-x64/nsys"},
        launchers={
            "nsys": "nsight-systems/2024.5.1/target-linux-x64/nsys",
            "nsys-ui": "nsight-systems/2024.5.1/host-linux-x64/nsys-ui",
        },
        others=(
            "bin/nsys",
            "bin/nsys-ui",
            "nsight-systems/2024.5.1/bin/nsys -> ../target-linux-x64/nsys",
        ),
        absent=("nsight-systems/nsight-systems",),
        skipped=r"archive/bin/",
    ),
    "Nsight Systems with no versioned folder": Layout(
        None,
        f"13.1 {SMALL} --with nsight-systems",
        "nsight_systems",
        {"nsight-systems/bin/nsys": "target-linux-x64/nsys"},
        top="nsight_systems-linux-x86_64-2025.5.2.266-archive/",
        launchers={"nsys": "target-linux-x64/nsys"},
        others=("bin/nsys -> ../target-linux-x64/nsys",),
    ),
}
