"""Bindings, through the real pip and an index that is a folder."""

import os
import shutil

import pytest

from support import archives, driver, pythons
from support.environments import toolkit_files
from support.pythons import TAG, Venv, snapshot, wheel

pytestmark = pytest.mark.linux("needs a Python and its pip")

CUPY = "cupy-cuda12x"
BACKEND = """
import os, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    root = os.environ["CUDA_ROOT"]
    if "FAIL" in os.environ or not os.path.exists(root + "/include/cuda.h"):
        raise SystemExit("src/a.cpp:1:10: fatal error: Python.h: No such file or directory")
    name = "pycuda-2026.1-py3-none-any.whl"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        for path, text in FILES.items():
            wheel.writestr(path, text)
        wheel.writestr("pycuda/built_with", open(root + "/include/curand.h").read())
    return name
"""


def cupy(index, version, *requires, code=""):
    return wheel(index, CUPY, version, {"cupy.py": f"version = '{version}'\n{code}"}, requires)


@pytest.fixture
def index(cudaenv):
    folder = cudaenv.root / "index"
    folder.mkdir()
    cudaenv.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder}
    cudaenv.env |= {"UV_CONFIG_FILE": cudaenv.root / "uv.toml"}
    (cudaenv.root / "uv.toml").write_text(f"no-index = true\nfind-links = ['{folder}']\n")
    return folder


@pytest.fixture
def venv(cudaenv):
    return Venv(cudaenv.root / "venv")


def options(venv, binding="cupy", toolkit="12.6"):
    return [toolkit, "--profile", "minimal", "--with", binding, "--python", venv.root]


def wheels(plan):
    return {a["name"]: a["version"] for a in plan["artifacts"] if a["source"] == "python"}


def inside(cudaenv, venv, code, name="12.6", **more):
    return cudaenv("run", name, "--", venv.program, "-c", code, **more).out.strip()


def test_a_binding_gets_what_is_missing_and_leaves_the_rest(cudaenv, catalog, index, venv):
    venv.add("numpy", "1.26.4")
    cupy(index, "14.0.0", "numpy>=2")
    needs = ["numpy>=1.22", "helper[fast]", "nvidia-cublas-cu12", "absent; os_name == 'nt'"]
    cupy(index, "13.6.0", *needs, "scipy; extra == 'all'", code="import numpy, helper, late")
    late = {"late-1.0.data/purelib/late.py": "", "late.pth": "import sys; sys.late = True"}
    wheel(index, "late", "1.0", late)
    wheel(index, "helper", "2.0", requires=["late; extra == 'fast'"])
    before = snapshot(venv.root)
    plan = catalog.install(*options(venv))
    assert wheels(plan) == {CUPY: "13.6.0", "helper": "2.0", "late": "1.0"}
    assert snapshot(venv.root) == before
    assert not list((cudaenv.home / "downloads").iterdir())
    code = (
        "import cupy, sys; print(cupy.version, cupy.numpy.version, cupy.helper.version, sys.late)"
    )
    assert inside(cudaenv, venv, code) == "13.6.0 1.26.4 2.0 True"
    cudaenv("verify", "12.6")

    # What the user installs later wins, after activation and through a link alike.
    later = cudaenv.root / "later"
    archives.write_tree(later, {"helper.py": "version = 'mine'"})
    (venv.site / "zz.pth").write_text(str(later))
    assert inside(cudaenv, venv, code) == "13.6.0 1.26.4 mine True"
    cudaenv("link", "--python", venv.root)
    assert venv.run("-c", code) == "13.6.0 1.26.4 mine True"

    shutil.rmtree(index)
    assert not cudaenv.json("install", *options(venv))["changed"]
    assert wheels(catalog.install(*options(venv), "--name", "second")) == wheels(plan)
    cudaenv("install", "12.6", "--without", "cupy")
    assert not (cudaenv.prefix("12.6") / "python").exists()


def test_only_its_own_version_sees_a_binding(cudaenv, catalog, index, venv):
    venv.add("numpy", "2.1.0").add(CUPY, "9.0.0", {"cupy.py": "version = 'broken'"})
    cupy(index, "14.0.0")
    plan = catalog.install(*options(venv))
    assert f"its own {CUPY} 9.0.0" in " ".join(plan["warnings"])
    (cudaenv.cwd / "sitecustomize.py").write_text("print('customized')")
    code = "import cupy; print(cupy.version)"
    assert inside(cudaenv, venv, code, env={"PYTHONPATH": cudaenv.cwd}) == "customized\n14.0.0"
    folder = cudaenv.prefix("12.6") / "python"
    (folder / TAG).rename(folder / "cp36")
    assert inside(cudaenv, venv, code) == "broken"


def test_an_earlier_release_is_taken_when_the_newest_cannot_be_had(cudaenv, catalog, index, venv):
    venv.add("numpy", "2.1.0").add("cuda-bindings", "13.0.1")
    cupy(index, "14.1.0", "cuda-bindings")
    cupy(index, "14.0.0", "low", "middle")
    wheel(index, "middle", "1.0", requires=["low<2"])
    for version in ("1.0", "2.0"):
        wheel(index, "low", version)
    expected = {CUPY: "14.0.0", "low": "1.0", "middle": "1.0"}
    assert wheels(catalog.install(*options(venv))) == expected


def test_a_conflict_with_the_users_packages_is_named(cudaenv, catalog, index, venv):
    venv.add("numpy", "2.1.0").add("helper", "1.0")
    cupy(index, "14.0.0", "helper>=2")
    catalog.stock(*options(venv, "cupy=14"))
    error = cudaenv.error("install", *options(venv, "cupy=14"), status=3)
    assert error["message"].endswith("14.0.0 needs helper>=2, and this Python has helper 1.0")
    error = cudaenv.error("install", *options(venv, "cupy=12"), status=3)
    assert "NumPy 2.1.0" in error["message"] and "<1.29" in error["hint"]
    assert not cudaenv.prefix("12.6").exists()


def test_the_pairs_that_exist_are_named(cudaenv, catalog):
    error = cudaenv.error("install", "11.0", "--with", "cupy", "--python", "3.13", status=3)
    assert error["message"] == "cupy has no build for Python 3.13 and CUDA 11.0"
    assert "CUDA 10.2 to 11.1 with Python 3.6 to 3.12" in error["hint"]
    arguments = ["11.0", "--source", "conda", "--with", "pycuda", "--python", "3.8"]
    assert "without headers" in cudaenv.error("install", *arguments, status=3)["message"]


@pytest.mark.parametrize(("glibc", "prebuilt"), [("2.39", True), ("2.36", False)])
def test_conda_forges_build_is_taken_where_it_runs(cudaenv, catalog, glibc, prebuilt):
    cudaenv.use_machine(glibc=glibc)
    arguments = ["12.9", "--source", "conda", "--with", "pycuda", "--python", "3.13"]
    plan = cudaenv.json("install", "--dry-run", *arguments)
    names = {each["name"] for each in plan["artifacts"] if each["component"] == "pycuda"}
    assert names == ({"pycuda", "libboost", "libboost-python"} if prebuilt else set())


def test_a_source_binding_is_built_once_for_each_toolkit(cudaenv, catalog, index, venv):
    venv.add("numpy", "2.1.0")
    files = pythons.package_files("pycuda", "2026.1", {"pycuda/driver.py": ""})
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    source = {"pyproject.toml": project, "backend.py": f"FILES = {files!r}{BACKEND}"}
    tree = {f"pycuda-2026.1/{path}": text for path, text in source.items()}
    (index / "pycuda-2026.1.tar.gz").write_bytes(archives.tar(tree))

    def built_with(name):
        built = cudaenv.prefix(name) / f"python/{TAG}/bindings/pycuda/built_with"
        return built.read_text() == (cudaenv.prefix(name) / "include/curand.h").read_text()

    catalog.install("12.6", "--profile", "minimal")
    before = snapshot(cudaenv.prefix("12.6"))
    catalog.stock(*options(venv, "pycuda"))
    error = cudaenv.error("install", *options(venv, "pycuda"), env={"FAIL": "1"}, status=1)
    log = cudaenv.home / f"logs/pycuda-cuda-12.6-{TAG}.log"
    assert error["code"] == "build-failed" and "Python.h: No such file" in error["message"]
    assert str(log) in error["hint"] and "fatal error" in log.read_text()
    assert snapshot(cudaenv.prefix("12.6")) == before
    assert "must be built" in cudaenv("lock", *options(venv, "pycuda"), status=3).text

    cudaenv("install", *options(venv, "pycuda"))
    # The link must not lend its own toolkit to the next build.
    cudaenv("link", "12.6", "--python", venv.root)
    catalog.install(*options(venv, "pycuda", "12.8"))
    assert built_with("12.6") and built_with("12.8")
    shutil.rmtree(index)
    cudaenv("remove", "12.6")
    cudaenv("gc")
    cudaenv("install", *options(venv, "pycuda"), "--name", "third")
    assert built_with("third")
    wheel(index, "numpy", "2.2.0")
    cudaenv("lock", *options(venv, "pycuda"))
    assert "pycuda-2026.1-py3-none-any.whl" in (cudaenv.cwd / "cudaenv.lock").read_text()


def test_the_import_check_runs_where_there_is_a_driver(cudaenv, catalog, index, venv):
    venv.add("numpy", "2.1.0")
    cupy(index, "14.0.0", code="import os; os.environ['WORKS']")
    driver.install(cudaenv)
    catalog.stock(*options(venv))
    failed = cudaenv("install", *options(venv))
    assert "CuPy is installed in 12.6, but does not import: KeyError: 'WORKS'" in failed.text
    passed = cudaenv("install", *options(venv), "--name", "b", env={"WORKS": "1"})
    assert "CuPy imports." in passed.text


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
def test_uv_serves_an_interpreter_without_pip(cudaenv, catalog, index):
    venv = Venv(cudaenv.root / "venv", pip=False)
    cupy(index, "13.6.0", "numpy", code="import numpy")
    wheel(index, "numpy", "2.1.0")
    cudaenv.env["PATH"] += os.pathsep + os.path.dirname(shutil.which("uv"))
    catalog.stock(*options(venv))
    assert "uv pip install" in cudaenv("install", "--verbose", *options(venv)).text
    assert inside(cudaenv, venv, "import cupy; print(cupy.numpy.version)") == "2.1.0"


def test_a_lock_holds_every_wheel_and_a_mirror_or_bundle_needs_no_pip(
    cudaenv, catalog, index, venv
):
    venv.add("numpy", "2.1.0")
    files = [cupy(index, "14.0.0", "numpy", code="import numpy"), wheel(index, "numpy", "2.2.0")]
    catalog.stock(*options(venv))
    cudaenv("lock", *options(venv))
    text = (cudaenv.cwd / "cudaenv.lock").read_text()
    assert all(archives.sha256(file.read_bytes()) in text for file in files)
    assert str(venv.root) not in text
    cudaenv.env["PATH"] = f"{venv.root}/bin:/usr/bin:/bin"
    cudaenv("mirror", cudaenv.root / "served", "cudaenv.lock")
    cudaenv("bundle", "cudaenv.lock", "-o", "all.bundle")
    assert {file.name for file in files} == set(os.listdir(cudaenv.root / "served/python"))
    shutil.rmtree(index)
    bare = Venv(cudaenv.root / "bare", pip=False)
    code = "import cupy; print(cupy.numpy.version)"
    for home, source in (("mirrored", "cudaenv.lock"), ("bundled", "all.bundle")):
        cudaenv.env |= {"CUDAENV_HOME": cudaenv.root / home, "PATH": "/nowhere"}
        cudaenv.env["CUDAENV_MIRROR"] = cudaenv.root / ("served" if home == "mirrored" else "work")
        cudaenv("sync", source)
        assert inside(cudaenv, bare, code) == "2.2.0"
        assert inside(cudaenv, venv, code) == "2.1.0"


def test_a_lock_for_windows_takes_windows_wheels_and_markers(cudaenv, catalog, index, venv):
    cudaenv.use_machine("581.15", platform="windows-x86_64")
    needs = ["only-windows; sys_platform == 'win32'", "only-linux; sys_platform == 'linux'"]
    for platform in ("win_amd64", "manylinux2014_x86_64"):
        wheel(index, CUPY, "13.6.0", requires=needs, tags=f"cp39-cp39-{platform}")
    wheel(index, "only-windows", "1.0")
    archives.write_tree(
        cudaenv.root,
        {"tools/pip": archives.Program(f'#!/bin/sh\nexec {venv.program} -m pip "$@"\n'.encode())},
    )
    cudaenv(
        "lock", "12.6", "--with", "cupy", "--python", "3.9", env={"PATH": cudaenv.root / "tools"}
    )
    text = (cudaenv.cwd / "cudaenv.lock").read_text()
    assert "cp39-cp39-win_amd64.whl" in text and "only_windows-1.0" in text
    assert "manylinux" not in text


def test_a_binding_is_added_frozen_and_kept_when_its_python_is_gone(cudaenv, catalog, index, venv):
    cupy(index, "13.3.0", "fastrlock")
    wheel(index, "fastrlock", "0.8.2")
    catalog.install("12.6", "--profile", "minimal")
    added = catalog.change("add", "cupy", "--python", venv.root)
    assert wheels(added) == {CUPY: "13.3.0", "fastrlock": "0.8.2"} and "cufft:lib" in added["parts"]
    assert "cupy needs it" in cudaenv.error("drop", "cufft", status=3)["message"]

    cudaenv("freeze")
    files = toolkit_files(cudaenv.prefix("12.6"))
    first = cudaenv.home.rename(cudaenv.root / "first home")
    cudaenv("sync")
    assert toolkit_files(cudaenv.prefix("12.6")) == files
    shutil.rmtree(cudaenv.home)
    first.rename(cudaenv.home)

    shutil.rmtree(venv.root)
    assert not cudaenv.json("install", "12.6")["changed"]
    assert wheels(catalog.change("add", "npp")) == wheels(added)
    dropped = cudaenv.json("drop", "cupy")
    assert not wheels(dropped) and "cufft:lib" not in dropped["parts"]
    assert not (cudaenv.prefix("12.6") / "python").exists()
