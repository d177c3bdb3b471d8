"""`--for` a virtual environment takes what it can from NVIDIA's wheels there.

test_python_real.py builds an extension of the real PyTorch this way.
"""

import base64
import hashlib
import json
import shutil

import pytest

from support import archives, contents, pythons
from support.catalog import artifact

pytestmark = pytest.mark.linux("only Linux's wheels have what a linker needs")

# What PyTorch 2.7.1 requires. Its NVRTC is from another patch release than the rest.
CU126 = {
    "nvidia-cublas-cu12": ("cublas", "12.6.4.1"),
    "nvidia-cuda-nvrtc-cu12": ("nvrtc", "12.6.77"),
    "nvidia-cuda-runtime-cu12": ("cudart", "12.6.77"),
    "nvidia-cudnn-cu12": ("cudnn", "9.5.1.17"),
    "nvidia-cufft-cu12": ("cufft", "11.3.0.4"),
    "nvidia-curand-cu12": ("curand", "10.3.7.77"),
    "nvidia-cusolver-cu12": ("cusolver", "11.7.1.2"),
    "nvidia-cusparse-cu12": ("cusparse", "12.5.4.2"),
    "nvidia-nccl-cu12": ("nccl", "2.26.2"),
    "nvidia-nvjitlink-cu12": ("nvjitlink", "12.6.85"),
    "nvidia-nvtx-cu12": ("nvtx", "12.6.77"),
}
CUBLAS = "nvidia/cublas/lib/libcublas.so.12"
NO_MIRROR = {"CUDAENV_MIRROR": None}


def add_wheel(venv, name, component, version):
    files = contents.wheel(name, component, version, False)
    venv.add(name, version, files)
    rows = ["../../../bin/tool,,", "nvidia/__pycache__/gone.pyc,,"]
    for path in files:
        data = (venv.site / path).read_bytes()
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.append(f"{path},sha256={digest},{len(data)}")
    info = venv.site / f"{name.replace('-', '_')}-{version}.dist-info"
    (info / "RECORD").write_bytes("\r\n".join([*rows, ""]).encode())


def with_torch(root, wheels, version="2.7.1", cuda="12.6"):
    venv = pythons.Layout(root).add("torch", version, {"torch/version.py": f"cuda = '{cuda}'\n"})
    for name, (component, its_version) in wheels.items():
        add_wheel(venv, name, component, its_version)
    return venv


@pytest.fixture
def venv(cudaenv, catalog):
    return with_torch(cudaenv.root / "venv", CU126)


def install(catalog, venv, *more):
    """The mirror gets only what is not in the virtual environment."""
    args = ("--for", venv.root, "--without", "gcc", *more)
    for each in catalog.stock(*args)["artifacts"]:
        if "installed" in each:
            catalog.file(each).unlink()
    return catalog.cudaenv.json("install", *args)


def downloaded(plan):
    return {each["component"] for each in plan["artifacts"] if "installed" not in each}


def state(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {p: (p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in files}


def test_only_the_compiler_is_downloaded(cudaenv):
    cudaenv.use_machine()
    venv = with_torch(cudaenv.root / "venv", CU126)
    plan = cudaenv.json("install", "--for", venv.root, "--dry-run", env=NO_MIRROR)
    assert downloaded(plan) == {"nvcc", "cudart", "cccl"}
    assert plan["download_bytes"] < 60 << 20 and plan["peak_bytes"] < 300 << 20
    assert artifact(plan, "nvidia-cuda-nvrtc-cu12")["version"] == "12.6.77"
    assert plan["libraries"] == {"cudnn": "9.5.1", "nccl": "2.26.2"}
    assert plan["own_libraries"] and not cudaenv.home.exists()
    # PyTorch pins the first packaging of this NCCL, which `freeze` needs the hash of.
    assert artifact(plan, "nvidia-nccl-cu12")["sha256"]
    named = cudaenv.json("install", "12.6", "--with", "nccl=2.26.2", "--dry-run", env=NO_MIRROR)
    assert [".post1" in a["path"] for a in named["artifacts"] if a["component"] == "nccl"] == [True]


def test_the_prefix_has_their_headers_and_libraries_and_they_stay_as_they_are(catalog, venv):
    before = state(venv.root)
    install(catalog, venv)
    cudaenv, prefix = catalog.cudaenv, catalog.cudaenv.prefix("torch-2.7")
    for component, version in [*CU126.values()][3:]:
        assert (prefix / f"lib64/lib{component}.so").read_text() == f"{component} {version}"
        assert version in (prefix / f"include/{component}.h").read_text()
    assert not (prefix / "include/cublas.h").samefile(venv.site / "nvidia/cublas/include/cublas.h")
    assert "lib64" not in cudaenv("run", "torch-2.7", "--", "sh", "-c", "echo $LD_LIBRARY_PATH").out
    assert not cudaenv.json("install", "--for", venv.root)["changed"]
    (prefix / "include/cudnn.h").unlink()
    cudaenv("verify", "torch-2.7", "--repair")
    assert (prefix / "include/cudnn.h").exists()
    cudaenv("remove", "torch-2.7")
    assert state(venv.root) == before and not list((cudaenv.home / "store").iterdir())


def test_the_environment_outlives_the_virtual_environment(catalog, venv):
    install(catalog, venv)
    cudaenv, library = (
        catalog.cudaenv,
        catalog.cudaenv.prefix("torch-2.7") / "lib64/libcublas.so.12",
    )
    with_npp = ("install", "--name", "torch-2.7", "--with", "npp", "--dry-run")
    before = cudaenv.json(*with_npp)
    shutil.rmtree(venv.root)
    cudaenv("gc")
    cudaenv("verify", "torch-2.7")
    library.unlink()
    cudaenv("verify", "torch-2.7", "--repair", "--offline")
    assert library.read_text() == "cublas 12.6.4.1"
    assert not cudaenv.json("install", "--name", "torch-2.7")["changed"]
    after = cudaenv.json(*with_npp)
    assert after["own_libraries"] and after["artifacts"] == before["artifacts"]
    assert after["parts"] == before["parts"] and after["download_bytes"] == before["download_bytes"]

    # One that was made anew, and is still empty, does not stop a change either.
    pythons.Layout(venv.root)
    added = cudaenv.json("add", "npp", "--dry-run")
    assert added["artifacts"] == before["artifacts"]
    assert [each["name"] for each in added["changes"]] == ["npp"]


def test_when_both_copies_are_lost_the_wheel_is_downloaded(catalog, venv):
    cudaenv = catalog.cudaenv
    catalog.install("--for", venv.root, "--without", "gcc")
    shutil.rmtree(venv.root)
    library = cudaenv.prefix("torch-2.7") / "lib64/libcublas.so.12"
    library.unlink()
    next((cudaenv.home / "store").rglob("libcublas.so.12")).unlink()
    assert "downloaded instead" in cudaenv("verify", "torch-2.7", "--repair").text
    assert library.read_text() == "cublas 12.6.4.1"


def test_a_lock_names_the_wheels_and_sync_takes_no_borrowed_file(catalog, venv):
    cudaenv = catalog.cudaenv
    plan = install(catalog, venv)
    cudaenv("lock", "--for", venv.root, "--without", "gcc")
    text = (cudaenv.cwd / "cudaenv.lock").read_text()
    locked = artifact(json.loads(text)["plans"][0], "nvidia-cublas-cu12")
    assert locked["path"].endswith(".whl") and str(venv.root) not in text
    assert locked["sha256"] == artifact(plan, "nvidia-cublas-cu12")["sha256"]
    assert cudaenv.error("sync", "--name", "other", status=1)["code"] == "unreachable"
    catalog.stock("--for", venv.root)
    cudaenv("sync", "--name", "other")
    assert (cudaenv.prefix("other") / "lib64/libcublas.so").read_text() == "cublas 12.6.4.1"


@pytest.mark.parametrize("content", [None, "short", "cublas 12.6.4.X"])
def test_a_damaged_wheel_is_not_taken(catalog, venv, content):
    (venv.site / CUBLAS).unlink()
    if content:
        (venv.site / CUBLAS).write_text(content)
    args = ("--for", venv.root, "--without", "gcc", "--with", "cublas")
    catalog.stock(*args)
    assert CUBLAS in catalog.cudaenv("install", *args).text
    library = catalog.cudaenv.prefix("torch-2.7") / "lib64/libcublas.so"
    assert library.read_text() == "cublas 12.6.4.1"


def test_a_wheel_that_the_manifest_lacks_is_taken_but_never_locked_or_downloaded(cudaenv, catalog):
    venv = with_torch(cudaenv.root / "venv", CU126 | {"nvidia-nccl-cu12": ("nccl", "2.99.1")})
    assert install(catalog, venv)["libraries"]["nccl"] == "2.99.1"
    assert "no hash is known" in cudaenv("lock", "--for", venv.root, "--without", "gcc").text
    assert "nccl" not in (cudaenv.cwd / "cudaenv.lock").read_text()
    for folder in (venv.root, cudaenv.home):
        for file in list(folder.rglob("libnccl.so.2")):
            file.unlink()
    error = cudaenv.error("verify", "torch-2.7", "--repair", status=1)
    assert "nvidia-nccl-cu12==2.99.1" in error["hint"]


@pytest.mark.parametrize(
    ("more", "fetched", "absent"),
    [
        ("--with npp", {"npp"}, set()),
        ("--with cudnn=8", {"cudnn"}, set()),
        ("--without nccl", set(), {"nccl"}),
        ("--profile full", {"cublas", "cudnn"}, set()),
        ("--source nvidia", {"cublas", "cusparse"}, {"cudnn"}),
    ],
)
def test_the_request_comes_first(cudaenv, venv, more, fetched, absent):
    plan = cudaenv.json("install", "--for", venv.root, *more.split(), "--dry-run", env=NO_MIRROR)
    assert downloaded(plan) >= fetched
    assert not absent & {each["component"] for each in plan["artifacts"]}


def test_without_the_wheels_a_linker_finds_the_stubs(catalog):
    args = ("--for", "torch==2.7.1", "--source", "conda", "--without", "gcc")
    stubs = {"lib/stubs/libcublas.so": "stub", "lib/libcublas.so": archives.Link("libcublas.so.12")}
    package = artifact(catalog.stock(*args), "libcublas-dev")
    catalog.put(package, archives.conda(contents.in_targets(stubs)))
    catalog.cudaenv("install", *args)
    libraries = catalog.cudaenv.prefix("torch-2.7") / "lib64"
    assert (libraries / "libcublas.so").read_text() == "stub"
    assert not (libraries / "libcublas.so.12").exists() and not (libraries / "libcuda.so").exists()


def test_headers_that_no_wheel_there_has_are_downloaded(cudaenv):
    cudaenv.use_machine()
    wheels = {
        "nvidia-cublas-cu11": ("cublas", "11.10.3.66"),
        "nvidia-cudnn-cu11": ("cudnn", "8.5.0.96"),
        "nvidia-cusparse-cu12": ("cusparse", "12.5.4.2"),
    }
    venv = with_torch(cudaenv.root / "venv", wheels, "1.13.1", "11.7")
    plan = cudaenv.json("install", "--for", venv.root, "--dry-run", env=NO_MIRROR)
    assert downloaded(plan) >= {"cusparse", "cusolver"} and "cublas" not in downloaded(plan)


def test_from_cuda_13_the_runtime_is_taken_too_but_no_compiler_of_another_build(cudaenv):
    cudaenv.use_machine()
    wheels = {
        "nvidia-cublas": ("cublas", "13.0.0.19"),
        "nvidia-cuda-runtime": ("cudart", "13.0.48"),
        "nvidia-nvvm": ("nvcc", "13.0.48"),
        "nvidia-cuda-crt": ("nvcc", "13.0.88"),
    }
    venv = with_torch(cudaenv.root / "venv", wheels, "2.9.0", "13.0")
    plan = cudaenv.json("install", "--for", venv.root, "--dry-run", env=NO_MIRROR)
    taken = {each["name"] for each in plan["artifacts"] if "installed" in each}
    assert taken == {"nvidia-cublas", "nvidia-cuda-runtime", "nvidia-cuda-crt"}
    assert artifact(plan, "nvidia-nvvm")["version"] == "13.0.88"


def test_a_framework_that_loads_the_environments_libraries_gets_only_that_toolkits(cudaenv):
    cudaenv.use_machine()
    venv = pythons.Layout(cudaenv.root / "venv").add("ctranslate2", "4.5.0", {})
    for name in ("nvidia-cublas-cu12", "nvidia-cudnn-cu12", "nvidia-nccl-cu12"):
        add_wheel(venv, name, *CU126[name])
    for version, taken in [("12.6", {"cublas", "cudnn"}), ("12.4", {"cudnn"})]:
        plan = cudaenv.json("install", version, "--for", venv.root, "--dry-run", env=NO_MIRROR)
        assert {each["component"] for each in plan["artifacts"]} - downloaded(plan) == taken


def test_a_defect_of_their_cublas_is_mended_with_pip(cudaenv):
    cudaenv.use_machine(gpus=["12.0"])
    venv = with_torch(
        cudaenv.root / "venv", {"nvidia-cublas-cu12": ("cublas", "12.8.4.1")}, "2.8.0", "12.8"
    )
    plan = cudaenv.json("install", "--for", venv.root, "--dry-run", env=NO_MIRROR)
    assert any("pip install nvidia-cublas-cu12==12.8.5.5" in each for each in plan["warnings"])


def test_links_into_uvs_cache_are_followed(catalog, venv):
    cached = catalog.cudaenv.root / "cache/libcublas.so.12"
    archives.write_tree(cached.parent, {cached.name: (venv.site / CUBLAS).read_bytes()})
    (venv.site / CUBLAS).unlink()
    (venv.site / CUBLAS).symlink_to(cached)
    install(catalog, venv)
    cached.unlink()
    catalog.cudaenv("verify", "torch-2.7")
