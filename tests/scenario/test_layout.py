"""Each source and era of installer gives NVIDIA's standard layout."""

import pytest

from support import archives, contents
from support.catalog import artifact
from support.contents import below
from support.server import Server

linux = pytest.mark.linux("a Linux prefix has symbolic links")
NO_GCC = ("--without", "gcc")
STANDARD = [
    "bin/nvcc",
    "bin/nvcc.profile",
    "include/cuda_runtime.h",
    "lib64/libcudart.so",
    "lib64/libcublas.so",
    "lib64/stubs/libcuda.so",
    "lib64/pkgconfig/cudart.pc",
    "nvvm/libdevice/libdevice.10.bc",
    "targets/x86_64-linux/include/cublas.h",
    "version.json",
]


def lacking(prefix, paths):
    return [path for path in paths if not (prefix / path).is_file()]


def named(folder, pattern):
    return [path.name for path in folder.rglob(pattern)]


def flat_toolkit(version):
    """The finished tree of the installers up to 10.2, with their 32-bit libraries."""
    files = {"doc/EULA.txt": "", "samples/common/lib/libsample.so": "", "jre/bin/java": ""}
    for name in ("nvcc", "cudart", "cublas"):
        own = contents.component(name, version)
        files |= {path.replace("lib/", "lib64/"): content for path, content in own.items()}
    return files | {f"lib/libcudart.so.{version}": "32-bit"}


def nested(toolkit_name, version):
    driver = archives.runfile({"lib/libcuda.so.1": "driver"})
    return {
        f"run_files/{toolkit_name}": archives.runfile(flat_toolkit(version), old_header=True),
        "run_files/NVIDIA-Linux-x86_64-384.81.run": driver,
        "run_files/cuda-samples.9.0.176-linux.run": archives.runfile({"bin/sample": ""}),
        "cuda-installer.pl": "die",
    }


ERAS = {
    "4.1.28": lambda: flat_toolkit("4.1.28"),
    "5.0.35": lambda: nested("cudatoolkit_5.0.35_linux_64_fedora16.run", "5.0.35"),
    "9.0.176": lambda: nested("cuda-linux.9.0.176-22781540.run", "9.0.176"),
    "10.2.89": lambda: below("builds/cuda-toolkit", flat_toolkit("10.2.89")),
    "11.0.3": lambda: contents.installer("11.0.3"),
    "11.3.1": lambda: below("some/new/wrapper", contents.installer("11.3.1")),
}


@linux
@pytest.mark.parametrize("version", ERAS)
def test_every_era_of_runfile(cudaenv, catalog, version):
    args = (version, "--name", "era", "--without", "cudnn,gcc")
    catalog.put(artifact(catalog.stock(*args), "installer"), archives.runfile(ERAS[version]()))
    cudaenv("install", *args)
    prefix = cudaenv.prefix("era")
    assert lacking(prefix, STANDARD) == []
    assert (prefix / "lib64/libcudart.so").read_text() == f"cudart {version}"
    for unwanted in ("libcuda.so.1", "*sample*", "java", "libcublas_static.a", "cuda-gdb", "*.run"):
        assert named(cudaenv.home / "envs", unwanted) == []
        assert [p for p in (cudaenv.home / "store").rglob(unwanted) if p.is_file()] == []


@linux
@pytest.mark.parametrize("source", ["nvidia", "conda"])
def test_components_from_either_source(cudaenv, catalog, source):
    catalog.install("12.6", "--source", source, *NO_GCC)
    prefix = cudaenv.prefix("12.6")
    more = ["include/cudnn.h", "lib64/libcudnn.so.9", "lib64/libcupti.so.12", "bin/cuobjdump"]
    more += ["extras/CUPTI/include/cupti.h", "extras/CUPTI/lib64/libcupti.so.12"]
    assert lacking(prefix, STANDARD + more) == []
    assert [path for path in prefix.rglob("*") if not path.exists()] == []
    assert named(prefix / "licenses", "LICENSE")


@linux
def test_only_the_full_profile_writes_static_libraries_and_profilers(cudaenv, catalog):
    catalog.install("12.6", *NO_GCC)
    assert named(cudaenv.home, "libcudart_static.a") and not named(cudaenv.home, "*blas_static.a")
    catalog.install("12.6", "--profile", "full")
    assert lacking(cudaenv.prefix("12.6"), ["lib64/libcublas_static.a", "bin/cuda-gdb"]) == []
    assert cudaenv("run", "--", "ncu").out.startswith("nsight-compute")


@linux
def test_conda_forges_nsight_compute_supplies_nsys(cudaenv, catalog):
    args = ("12.9", "--source", "conda", "--profile", "minimal", *NO_GCC)
    package = artifact(catalog.stock(*args, "--with", "nsight-systems"), "nsight-compute")
    programs = {p: contents.program(p, "1") for p in ("ncu", "host/target-linux-x64/nsys")}
    catalog.put(package, archives.conda(contents.below("nsight-compute-2025.2.1", programs)))
    cudaenv("install", *args, "--with", "nsight-systems")
    assert cudaenv("run", "--", "nsys").out == "host/target-linux-x64/nsys 1\n"
    assert cudaenv.json("add", "nsight-compute", "--dry-run")["download_bytes"] == 0
    full = cudaenv.json("install", "12.9", "--profile", "full", "--dry-run")
    (warning,) = [each for each in full["warnings"] if "comes without" in each]
    assert "cuBLAS" in warning and "Nsight" not in warning and "cuFFT" not in warning


@linux
def test_a_runfile_gives_only_the_profiles_parts(cudaenv, catalog):
    catalog.install("11.0", "--profile", "minimal", *NO_GCC)
    assert (cudaenv.prefix("11.0") / "bin/nvcc").exists() and not named(cudaenv.home, "*cublas*")
    catalog.install("11.0", "--profile", "runtime", "--name", "runtime")
    prefix = cudaenv.prefix("runtime")
    assert lacking(prefix, ["lib64/libcublas.so.11", "lib64/libcudnn.so.8"]) == []
    assert not named(prefix, "*.h") and not named(prefix, "nvcc")


@linux
def test_cutensor_gives_the_build_for_this_toolkit(cudaenv, catalog):
    args = ("11.0", "--profile", "runtime", "--with", "cutensor=1.7")
    builds = {f"top/lib/{cuda}/libcutensor.so.1": cuda for cuda in ("10.2", "11", "11.0", "12")}
    catalog.put(artifact(catalog.stock(*args), "libcutensor"), archives.tar(builds, "xz"))
    cudaenv("install", *args)
    assert (cudaenv.prefix("11.0") / "lib64/libcutensor.so.1").read_text() == "11.0"


@pytest.mark.parametrize("version", ["11.0", "12.6"])
def test_a_windows_prefix(cudaenv, catalog, version):
    cudaenv.use_machine("581.15", platform="windows-x86_64")
    catalog.install(version)
    prefix, major = cudaenv.prefix(version), version[:2]
    wanted = ["bin/nvcc.exe", f"bin/cublas64_{major}.dll", "include/cuda.h", "lib/x64/cudart.lib"]
    assert lacking(prefix, [*wanted, "include/cudnn.h", "nvvm/bin/cicc.exe"]) == []
    assert not named(prefix, "nvcuda.dll") and not any(p.is_symlink() for p in prefix.rglob("*"))
    if major == "12":
        assert (prefix / "extras/visual_studio_integration/MSBuildExtensions/CUDA.props").exists()


@linux
def test_an_installer_without_its_key_files_is_kept_and_described(cudaenv, catalog):
    installer = artifact(catalog.stock("11.0", *NO_GCC), "installer")
    data = archives.runfile({"payload/blob.bin": "?", "payload/include/cuda.h": ""})
    catalog.put(installer, data)
    with Server(catalog.mirror) as server:
        error = cudaenv.error(
            "install", "11.0", *NO_GCC, status=1, env={"CUDAENV_MIRROR": server.url}
        )
    assert "lacks nvcc" in error["message"] and "payload" in error["message"]
    [kept] = [
        p for p in (cudaenv.home / "downloads").rglob("*") if p.is_file() and p.read_bytes() == data
    ]
    assert str(kept) in error["hint"] and not cudaenv.prefix("11.0").exists()


@linux
def test_files_that_the_user_already_has(cudaenv):
    cudaenv.use_machine()
    installer = cudaenv.cwd / "cuda_11.2.2_460.32.03_linux.run"
    installer.write_bytes(archives.runfile(contents.installer("11.2.2")))
    first = cudaenv.json("install", "--from", installer.name, "--offline", *NO_GCC)
    assert (first["name"], first["libraries"]) == ("11.2", {})
    assert any("differs from NVIDIA's" in warning for warning in first["warnings"])
    installer.unlink()

    for name, version in {
        "cudnn-11.2-linux-x64-v8.1.7.33.tgz": "8.1.7",
        "cudnn-linux-x86_64-8.9.9.29_cuda11-archive.tar.xz": "8.9.9",
    }.items():
        files = below("cuda", contents.library("cudnn", version, False))
        (cudaenv.cwd / name).write_bytes(archives.tar(files))
        assert cudaenv.json("install", "11.2", "--from", name)["libraries"] == {"cudnn": version}
        assert (cudaenv.prefix("11.2") / "lib64/libcudnn.so").read_text() == f"cudnn {version}"
        assert (cudaenv.prefix("11.2") / "bin/nvcc").exists()
    assert cudaenv.error("install", "12.6", "--from", name, status=3)["code"] == "conflict"


@linux
def test_a_renamed_installer_is_known_by_its_hash(cudaenv, catalog):
    catalog.file(artifact(catalog.stock("11.1", *NO_GCC), "installer")).rename(cudaenv.cwd / "x")
    plan = cudaenv.json("install", "--from", "x", *NO_GCC)
    assert plan["toolkit"] == "11.1.1" and not any("your word" in w for w in plan["warnings"])


@pytest.mark.parametrize(
    ("name", "cut", "code"),
    [
        ("cuda_11.0.3_linux.run", 2, "bad-archive"),
        ("cuda_11.0.3_linux.run", 500, "bad-archive"),
        ("download.bin", 1, "bad-input"),
    ],
)
def test_a_truncated_or_unrecognised_installer(cudaenv, name, cut, code):
    cudaenv.use_machine()
    data = archives.runfile(contents.installer("11.0.3") | {"pad": archives.sample(99_000)})
    (cudaenv.cwd / name).write_bytes(data[: len(data) // cut])
    error = cudaenv.error("install", "--from", name, "--without", "cudnn,gcc", status=1)
    assert error["code"] == code and name in error["message"]
    assert (cudaenv.cwd / name).exists() and not cudaenv.prefix("11.0").exists()
