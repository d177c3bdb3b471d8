"""The bytes that are hashed are the bytes that are used, whichever reading of a file is false."""

import itertools
import os
import shutil
import zipfile

import pytest

from support import archives, pythons, target
from support.catalog import artifact
from support.server import Server

pytestmark = pytest.mark.linux("preloads a library")

SMALL = ("--profile", "minimal")
GOOD, FALSE = b"what was published", b"what a forger made"


def each_reading_false(cudaenv, file, false, *command, env=None):
    """Runs the command in a new home for each reading of the file, which gets the false bytes.

    Yields the result and the home. The last run has no false reading, so it must succeed.
    """
    assert len(false) == file.stat().st_size and false != file.read_bytes()
    (cudaenv.root / "false").write_bytes(false)
    log = cudaenv.root / "readings"
    for reading in itertools.count(1):
        home = cudaenv.root / f"home-{reading}"
        variables = {
            "LD_PRELOAD": target.BUILD / "tests/libchanging_file.so",
            "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0",
            "CHANGING_FILE": file,
            "CHANGING_TO": cudaenv.root / "false",
            "CHANGING_READING": reading,
            "CHANGING_LOG": log,
            "CUDAENV_HOME": home,
        }
        result = cudaenv(*command, "--json", env=variables | (env or {}), status=None)
        assert result.status in (0, 1), result.err
        yield result, home
        if reading > int(log.read_text()):
            assert result.status == 0, result.err
            return


def holds(folder, content):
    return any(content in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def check_installs(cudaenv, file, false, *command, env=None):
    for result, home in each_reading_false(cudaenv, file, false, *command, env=env):
        assert not holds(home, FALSE)
        assert holds(home / "envs", GOOD) == (result.status == 0)


def tar(content):
    return archives.tar({"top/lib/libcudart.so.12": content}, None)


def stored_zip(content):
    return archives.zip_archive({"top/lib/libcudart.so.12": content}, zipfile.ZIP_STORED)


@pytest.fixture
def served(catalog):
    """The runtime's archive in a folder mirror."""
    runtime = artifact(catalog.stock("12.6", *SMALL), "cuda_cudart")
    catalog.put(runtime, tar(GOOD))
    return catalog.file(runtime)


@pytest.mark.parametrize("pack", [tar, stored_zip])
def test_a_mirror_in_a_folder(cudaenv, catalog, pack):
    runtime = artifact(catalog.stock("12.6", *SMALL), "cuda_cudart")
    catalog.put(runtime, pack(GOOD))
    check_installs(cudaenv, catalog.file(runtime), pack(FALSE), "install", "12.6", *SMALL)


def test_a_conda_clients_cache(cudaenv, catalog):
    request = ("12.6", *SMALL, "--source", "conda")
    runtime = artifact(catalog.stock(*request), "cuda-cudart_linux-64")
    good, false = (
        archives.tar({"targets/x86_64-linux/lib/libcudart.so.12": content}, None)
        for content in (GOOD, FALSE)
    )
    catalog.put(runtime, good)
    del cudaenv.env["CUDAENV_CONDA_URL"], cudaenv.env["CUDAENV_MIRROR"]
    cache = {"CONDA_PKGS_DIRS": catalog.conda}
    command = ("install", *request, "--offline")
    check_installs(cudaenv, catalog.file(runtime), false, *command, env=cache)


def test_a_file_given_with_from(cudaenv, catalog):
    file = cudaenv.cwd / "cudnn-linux-x86_64-9.1.0.70_cuda12-archive.tar.xz"
    good, false = (archives.tar({"top/lib/libcudnn.so.9": c}, None) for c in (GOOD, FALSE))
    file.write_bytes(good)
    command = ("install", "12.6", *SMALL, "--from", file)
    catalog.stock(*command[1:])
    for result, home in each_reading_false(cudaenv, file, false, *command):
        assert not holds(home, FALSE)
        assert holds(home / "envs", archives.sha256(good).encode()) == (result.status == 0)


@pytest.mark.parametrize("command", [("mirror", "out"), ("bundle", "-o", "out/bundle")])
def test_what_a_mirror_or_a_bundle_is_given(cudaenv, served, command):
    cudaenv("lock", "12.6", *SMALL)
    out = cudaenv.cwd / "out"
    out.mkdir()
    for result, _ in each_reading_false(cudaenv, served, tar(FALSE), *command, "cudaenv.lock"):
        assert not holds(out, FALSE) and not list(out.rglob("*.part"))
        assert holds(out, GOOD) == (result.status == 0)
        shutil.rmtree(out)
        out.mkdir()


def test_a_mirror_shares_no_file_with_a_clients_cache(cudaenv, catalog):
    request = ("12.6", *SMALL, "--source", "conda")
    catalog.stock(*request)
    cudaenv("lock", *request)
    del cudaenv.env["CUDAENV_CONDA_URL"], cudaenv.env["CUDAENV_MIRROR"]
    cudaenv("mirror", "out", "cudaenv.lock", "--offline", env={"CONDA_PKGS_DIRS": catalog.conda})
    assert {path.stat().st_nlink for path in (cudaenv.cwd / "out").rglob("*.conda")} == {1}


def test_a_download_that_is_kept_is_also_given_to_a_mirror(cudaenv, catalog, served):
    cudaenv("lock", "12.6", *SMALL)
    with Server(catalog.mirror) as server:
        env = {"CUDAENV_MIRROR": server.url, "CUDAENV_KEEP_ARCHIVES": "on"}
        added = cudaenv.json("mirror", "out", "cudaenv.lock", env=env)["added"]
        assert len(server.requests) == added
    for folder in (cudaenv.cwd / "out", cudaenv.home / "downloads"):
        assert [path.read_bytes() for path in folder.rglob(f"{served.name}*")] == [tar(GOOD)]


@pytest.mark.parametrize("change", [(GOOD, FALSE), (b'"name": "12.6"', b'"name": "fake"')])
@pytest.mark.usefixtures("served")
def test_a_bundle(cudaenv, change):
    cudaenv("lock", "12.6", *SMALL)
    cudaenv("bundle", "cudaenv.lock")
    bundle = cudaenv.cwd / "cudaenv.bundle"
    false = bundle.read_bytes().replace(*change)
    for result, home in each_reading_false(cudaenv, bundle, false, "sync", bundle):
        assert not holds(home, change[1])
        assert holds(home / "envs/12.6", GOOD) == (result.status == 0)


def test_a_kept_wheel_gets_what_its_own_metadata_requires(cudaenv, catalog, root):
    venv = pythons.Venv(root / "venv")
    kept = root / "site/wheels/cuda-12.6-linux-x86_64/pycuda-2026.1-py3-none-any.whl"
    builds = {}
    for need in ("right", "wrong"):
        pythons.wheel(root / "index", need, "1.0")
        files = pythons.package_files("pycuda", "2026.1", {"pycuda/driver.py": ""}, [need])
        builds[need] = archives.zip_archive(files, zipfile.ZIP_STORED)
    archives.write_tree(kept.parent, {kept.name: builds["right"]})
    cudaenv.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": root / "index"}
    cudaenv.env["CUDAENV_SITE_HOME"] = root / "site"
    request = ("12.6", *SMALL, "--with", "pycuda", "--python", venv.root)
    catalog.stock(*request)
    for result, _ in each_reading_false(cudaenv, kept, builds["wrong"], "install", *request):
        if result.status == 0:
            assert builds.keys() & {each["name"] for each in result.json["artifacts"]} == {"right"}


def test_a_file_with_no_hash_is_not_known_by_its_size_and_time(store, root):
    file = root / "archive"
    for content in (GOOD, FALSE):
        file.write_bytes(tar(content))
        os.utime(file, (1_000_000, 1_000_000))
        [entry] = store.run({"location": str(file)})["entries"]
        assert list(store.content(entry).values()) == [content]


def test_a_file_that_is_too_large_is_not_copied(store):
    item = store.item(tar(GOOD))
    os.truncate(item["location"], 2**40)
    error = store.fails(item)
    assert error["code"] == "wrong-hash" and f"has {2**40} bytes" in error["message"]


def test_a_file_that_cannot_be_examined_is_not_called_absent(store, root):
    (root / "loop").symlink_to("loop")
    error = store.fails(store.item(tar(GOOD), str(root / "loop")))
    assert "symbolic links" in error["message"]
