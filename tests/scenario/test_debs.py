"""NVIDIA's apt packages as a source, on stand-ins. test_real_compilers.py has a real compiler."""

import gzip
import json
import shutil

import pytest

from support import apt, archives, contents
from support.archives import Link
from support.catalog import artifact
from support.server import Server

pytestmark = pytest.mark.linux("the packages are for Linux")

SMALL = ("11.0", "--profile", "minimal", "--without", "gcc")
DEBS = ("--source", "debs")
ROOT = "usr/local/cuda-11.0"
LIB = "targets/x86_64-linux/lib"


def split(name, version):
    """A component's files for running, and those for building."""
    files = contents.in_targets(contents.component(name, version))
    runtime = {path: content for path, content in files.items() if ".so." in path}
    return runtime, {path: content for path, content in files.items() if path not in runtime}


def packages_of(version):
    found = {"cuda-nvcc": contents.in_targets(contents.component("nvcc", version))}
    for name in ("cuda-cudart", "cuda-nvrtc", "libcublas"):
        found[name], found[f"{name}-dev"] = split(name.removeprefix("lib").split("-")[-1], version)
    stub = f"{LIB}/stubs/libcuda.so"
    found["cuda-driver-dev"] = {stub: found["cuda-cudart-dev"].pop(stub)}
    found["cuda-cudart-dev"] |= contents.in_targets(contents.component("cccl", version))
    found["cuda-cudart"]["lib64"] = Link(LIB)
    found["cuda-nvprof"] = contents.in_targets(
        contents.component("nvprof", version) | {"include/cuda_profiler_api.h": ""}
    )
    return found


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name, files in packages_of("11.0.300").items():
        extras = {
            f"usr/share/doc/{name}-11-0/copyright": "terms",
            "etc/ld.so.conf.d/cuda-11-0.conf": f"/{ROOT}/{LIB}",
            "usr/local/cuda": Link(f"/{ROOT}"),
        }
        files = contents.below(ROOT, files) | extras
        apt.add(folder, f"{name}-11-0", "11.0.300-1", files, trap=folder / "ran")
    for name, version in [("11-0", "11.0.99-1"), ("11-1", "11.1.105-1")]:
        files = contents.below(ROOT, contents.component("nvcc", "another"))
        apt.add(folder, f"cuda-nvcc-{name}", version, files)
    apt.add(folder, "cuda-samples-11-0", "11.0.300-1", {f"{ROOT}/samples/bin/x": ""})
    apt.scan(folder)
    return folder


@pytest.fixture
def repository(built, catalog):
    catalog.cudaenv.use_machine(gpus=["8.0"])
    return shutil.copytree(built, catalog.mirror / apt.FOLDER)


def sources_of(plan):
    return {each["component"]: each["source"] for each in plan["artifacts"]}


def only_plain_index(repository, change):
    (repository / "Packages.gz").unlink()
    (repository / "Packages").write_bytes(change((repository / "Packages").read_bytes()))


def test_the_newest_packages_make_the_last_release(cudaenv, repository, built):
    plan = cudaenv.json("install", *SMALL, *DEBS)
    assert (plan["toolkit"], plan["source"]) == ("11.0.3", "debs")
    assert not any("comes without" in warning for warning in plan["warnings"])
    nvcc = artifact(plan, "cuda-nvcc-11-0")
    deb = repository / "cuda-nvcc-11-0_11.0.300-1_amd64.deb"
    assert (nvcc["sha256"], nvcc["size"]) == (archives.sha256(deb.read_bytes()), deb.stat().st_size)
    assert not any("cublas" in each["name"] for each in plan["artifacts"])
    assert cudaenv("run", "11.0", "--", "nvcc").out == "nvcc 11.0.300\n"
    prefix = cudaenv.prefix("11.0")
    assert (prefix / "lib64/libcudart.so").read_text() == "cudart 11.0.300"
    for path in ("thrust/version.h", "cuda_profiler_api.h", "cuda_runtime.h"):
        assert (prefix / "include" / path).exists()
    assert (prefix / "lib64/stubs/libcuda.so").exists()
    assert (prefix / "licenses/cuda-nvcc-11-0/copyright").read_text() == "terms"
    for path in ("bin/nvprof", "lib64/libnvrtc_static.a", "etc", "usr", "share"):
        assert not (prefix / path).exists()
    assert not (built / "ran").exists()
    cudaenv("verify", "11.0")


def test_cudnn_comes_from_the_next_source_and_a_lacking_library_is_named(catalog, repository):
    plan = catalog.install("11.0", *DEBS, "--without", "gcc")
    assert sources_of(plan).items() >= {"cublas": "debs", "cudnn": "nvidia"}.items()
    assert any("without" in warning and "cuFFT" in warning for warning in plan["warnings"])
    assert (catalog.cudaenv.prefix("11.0") / "lib64/libcublas.so").exists()


@pytest.mark.parametrize("version", ["11.0.2", "12.6"])
def test_no_other_release_is_served(cudaenv, repository, version):
    assert "--source" in cudaenv.error("install", version, *DEBS, "--dry-run", status=3)["hint"]


def test_a_runfiles_plan_mentions_them_only_where_they_are(cudaenv, repository):
    def plan(version="11.0", **variables):
        return json.dumps(cudaenv.json("install", version, "--dry-run", env=variables))

    assert '"source": "debs"' not in plan() and "`--source debs`" in plan()
    shutil.rmtree(repository)
    assert "debs" not in plan().replace(str(cudaenv.root), "")
    assert "`--source debs`" in plan(CUDAENV_MIRROR=None)
    assert "--source debs" not in plan("11.0.2", CUDAENV_MIRROR=None)
    assert "--source debs" not in plan(CUDAENV_MIRROR=None, CUDAENV_SOURCES="nvidia")
    assert not (cudaenv.home / "indexes").exists()


@pytest.mark.parametrize(
    "runfile", [None, b"#!/bin/sh\nnew kind of installer\n", archives.tar({"builds/README": ""})]
)
def test_they_step_in_for_a_runfile_that_is_missing_or_not_understood(catalog, repository, runfile):
    args = (*SMALL, "--with", "cudnn")
    installer = artifact(catalog.stock(*args), "installer")
    catalog.file(installer).unlink()
    if runfile:
        catalog.put(installer, runfile)
    with Server(catalog.mirror) as server:
        catalog.cudaenv.env["CUDAENV_MIRROR"] = server.url
        catalog.cudaenv("install", *args, "--source", "nvidia", status=1)
        plan = catalog.cudaenv.json("install", *args)
    assert sources_of(plan).items() >= {"nvcc": "debs", "cudnn": "nvidia"}.items()
    (warning,) = [each for each in plan["warnings"] if "apt repository" in each]
    assert "cuda_11.0.3_450.51.06_linux.run" in warning


def test_nothing_steps_in_after_a_wrong_hash(catalog, repository):
    file = catalog.file(artifact(catalog.stock(*SMALL), "installer"))
    file.write_bytes(file.read_bytes()[::-1])
    assert catalog.cudaenv.error("install", *SMALL, status=1)["code"] == "wrong-hash"


def test_their_absence_from_a_mirror_is_not_mentioned(catalog):
    catalog.put(artifact(catalog.stock(*SMALL), "installer"), b"#!/bin/sh\n")
    error = catalog.cudaenv.error("install", *SMALL, status=1)
    assert error["code"] == "bad-archive" and "apt" not in error["message"] + error["hint"]
    named = catalog.cudaenv.error("install", *SMALL, *DEBS, status=1)
    assert named["code"] == "unreachable" and "Packages" in named["hint"]


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index,
        lambda index: b"\xef\xbb\xbf" + index.replace(b"\n", b"\r\n"),
        lambda index: b"\n\n" + index.replace(b"SHA256:", b"sha256:").replace(b"\n\n", b"\n \n\n"),
    ],
)
def test_a_plain_index_is_read_as_people_save_it(cudaenv, repository, change):
    before = cudaenv.json("install", *SMALL, *DEBS, "--dry-run")
    only_plain_index(repository, change)
    assert cudaenv.json("install", *SMALL, *DEBS, "--dry-run") == before


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda index: index[: index.rindex(b"SHA256") + 30], "middle of line"),
        (lambda index: index[: index.rindex(b"SHA256")], "lacks its"),
        (lambda index: gzip.compress(index)[:-20], "ends too early"),
        (lambda index: b"", "empty"),
        (lambda index: b"<html>\n<body>Sign in</body>\n", "not a field"),
        (lambda index: index.replace(b"Size: ", b"Size: -"), "not valid"),
        (lambda index: index.replace(b"./cuda-nvcc", b"../../cuda-nvcc"), "leaves the repository"),
        (lambda index: index.replace(b"./cuda-nvcc", b"/etc/cuda-nvcc"), "leaves the repository"),
        (lambda index: index.replace(b"./cuda-nvcc", b"%2e%2e/cuda-nvcc"), "not valid"),
        (lambda index: gzip.compress(b"\n" * (65 << 20), 1), "limit of 64"),
    ],
)
def test_a_bad_index_is_refused(cudaenv, repository, change, reason):
    only_plain_index(repository, change)
    error = cudaenv.error("install", *SMALL, *DEBS, status=1)
    assert error["code"] == "bad-input" and reason in error["message"]
    assert "Packages" in error["message"] and not cudaenv.prefix("11.0").exists()


def test_an_index_must_agree_with_the_built_in_hashes(cudaenv, repository):
    apt.add(repository, "cuda-nvcc-11-0", "11.0.221-1", {f"{ROOT}/bin/nvcc": "not NVIDIA's"})
    apt.scan(repository)
    for more in ([*DEBS], []):
        variables = {"CUDAENV_SOURCES": "debs,nvidia"}
        error = cudaenv.error("install", *SMALL, *more, "--dry-run", status=1, env=variables)
        assert error["code"] == "wrong-hash" and "cuda-nvcc-11-0_11.0.221-1" in error["message"]


def test_a_refused_index_is_named_when_it_should_have_stepped_in(cudaenv, repository):
    only_plain_index(repository, lambda index: index[:-5])
    assert "Packages is refused" in cudaenv.error("install", *SMALL, status=1)["hint"]


def test_a_package_must_agree_with_its_index(cudaenv, repository):
    deb = repository / "cuda-nvcc-11-0_11.0.300-1_amd64.deb"
    deb.write_bytes(deb.read_bytes()[:-1] + b"?")
    assert cudaenv.error("install", *SMALL, *DEBS, status=1)["code"] == "wrong-hash"


def test_what_is_in_the_store_needs_no_index_again(cudaenv, repository):
    cudaenv("install", *SMALL, *DEBS)
    shutil.rmtree(repository)
    assert not cudaenv.json("install", "11.0", "--offline")["changed"]
    second = cudaenv.json("install", *SMALL, "--name", "second")
    assert (second["source"], second["download_bytes"]) == ("debs", 0)


def test_a_lock_of_them_fills_a_mirror_and_syncs_with_no_index(cudaenv, repository):
    cudaenv("lock", *SMALL, *DEBS)
    cudaenv("mirror", cudaenv.root / "copy", "cudaenv.lock")
    cudaenv("sync", env={"CUDAENV_MIRROR": cudaenv.root / "copy"})
    assert cudaenv("run", "11.0", "--", "nvcc").out == "nvcc 11.0.300\n"
