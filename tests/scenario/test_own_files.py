"""cudaenv deletes only what it made."""

import os
import shutil
import time

import pytest

from support import archives, contents, target
from support.catalog import artifact
from support.faults import debris, faults, mounted, overwrite, set_aside, snapshot, write
from support.releases import publish_release

SMALL = ("12.6", "--source", "nvidia", "--profile", "minimal", "--without", "gcc")
NVCC = "bin/nvcc.exe" if target.WINDOWS else "bin/nvcc"
LIBRARIES = "bin" if target.WINDOWS else "lib64"
HEADER = "include/cudart.h"
STRANGERS = [
    "downloads/thesis.pdf",
    "downloads/datasets/cats.tar",
    "downloads/conda/pkgs/mine.conda",
    "downloads/conda/env/notes",
    "downloads/work-2024-01/notes",
    "store/shop/orders.csv",
    "store/.git/HEAD",
    "store/.results.new/run",
    "store/.aliases/mine",
    "locks/archive-list",
    "envs/torch/conda-meta/history",
    "envs/.torch.old/conda-meta/history",
    "envs/.backup.old/notes",
    "envs/.backup.new/notes",
    "envs/.backup.gone/notes",
    "envs/README",
]


def aside_texts(cudaenv):
    return sorted(data.decode() for data in set_aside(cudaenv.home).values())


def test_a_home_that_holds_other_things(cudaenv, catalog):
    for path in STRANGERS:
        write(cudaenv.home / path, path)
    catalog.install(*SMALL)
    cudaenv("list")
    cudaenv("remove", "12.6")
    result = cudaenv("--json", "gc")
    assert [path for path in STRANGERS if not (cudaenv.home / path).exists()] == []
    assert result.json["freed_entries"] == result.json["freed_bytes"] == 0
    assert any(path.endswith("thesis.pdf") for path in result.json["left_alone"])
    assert "thesis.pdf" in cudaenv("gc").text


@pytest.mark.parametrize("name", ["torch", "README"])
def test_what_is_not_an_environment_is_neither_replaced_nor_removed(cudaenv, catalog, name):
    write(cudaenv.prefix("torch") / "conda-meta/history", "conda's")
    write(cudaenv.prefix("README"), "a file")
    catalog.stock(*SMALL)
    cudaenv("lock", *SMALL)
    before = snapshot(cudaenv.home / "envs")
    for command in (
        ("install", *SMALL, "--name", name),
        ("install", *SMALL, "--name", name, "--force"),
        ("install", *SMALL, "--name", name, "--dry-run"),
        ("sync", "--name", name),
        ("remove", name),
    ):
        error = cudaenv.error(*command, status=1)
        assert "is not an environment" in error["message"] and "another name" in error["hint"]
    assert snapshot(cudaenv.home / "envs") == before


def test_an_empty_folder_is_free(cudaenv, catalog):
    cudaenv.prefix("12.6").mkdir(parents=True)
    assert catalog.install(*SMALL)["changed"]


def test_the_first_releases_debris_is_collected(cudaenv, catalog):
    catalog.install(*SMALL)
    entry = next(cudaenv.home.glob("store/[!.]*")).name
    left = ["envs/.12.6.new", "envs/.12.6.gone", f"store/.{entry}.gone", f"store/.{entry[:24]}.new"]
    for folder in left:
        write(cudaenv.home / folder / "half", "done")
    assert cudaenv.json("gc")["freed_bytes"] == len("done") * len(left)
    assert not debris(cudaenv.home)


def test_a_file_named_like_the_default_is_set_aside(cudaenv, catalog):
    catalog.install(*SMALL)
    write(cudaenv.home / "default.json", '{"colour": "blue"}')
    assert "set aside" in cudaenv("default", "12.6").err
    assert aside_texts(cudaenv) == ['{"colour": "blue"}']
    write(cudaenv.home / "default.json", '{"format": 2}')
    assert cudaenv.error("default", "12.6", status=1)["code"] == "newer-format"


def test_a_file_named_like_the_manifest_is_set_aside(cudaenv):
    write(cudaenv.home / "manifest.db", "a shipping manifest")
    assert "set aside" in cudaenv("update", "--from", publish_release(cudaenv, "12.6.99")).err
    assert aside_texts(cudaenv) == ["a shipping manifest"]


def change(cudaenv, catalog, how):
    """Makes 12.6 anew, in one of the ways that there are."""
    larger = (*SMALL, "--with", "cublas")
    catalog.stock(*larger)
    if how == "sync":
        cudaenv("lock", *larger)
        return cudaenv("sync")
    if how in ("repair", "again"):
        (cudaenv.prefix("12.6") / "version.txt").unlink()
    return cudaenv(
        *{
            "with": ("install", *larger),
            "force": ("install", *SMALL, "--force"),
            "repair": ("verify", "12.6", "--repair"),
            "again": ("install", *SMALL),
        }[how]
    )


WAYS = ["with", "force", "sync", "repair", "again"]


@pytest.mark.parametrize("how", WAYS)
def test_added_files_survive(cudaenv, catalog, how):
    catalog.install(*SMALL)
    added = [f"{LIBRARIES}/libnccl.so.2", "notes.txt", "share/mine/deep/data", ".cudaenv/notes"]
    for path in added:
        write(cudaenv.prefix("12.6") / path, path)
    assert "libnccl.so.2" in change(cudaenv, catalog, how).err
    assert [(cudaenv.prefix("12.6") / path).read_text() for path in added] == added
    assert not (cudaenv.home / "set-aside").exists() and not debris(cudaenv.home)
    cudaenv("verify", "12.6")


@pytest.mark.parametrize("how", WAYS)
def test_a_replaced_file_is_set_aside_and_named(cudaenv, catalog, how):
    catalog.install(*SMALL)
    header = cudaenv.prefix("12.6") / HEADER
    original, was = header.read_text(), header.stat()
    header.unlink()
    header.write_text(original.upper())
    os.utime(header, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert "cudart.h" in cudaenv("install", *SMALL, "--force", "--dry-run").err
    said = change(cudaenv, catalog, how).err
    assert "cudart.h" in said and "12.6-1" in said
    assert header.read_text() == original
    assert aside_texts(cudaenv) == [original.upper()]


def test_a_folder_that_was_moved_in_is_compared(cudaenv, catalog):
    size = 2 << 20
    nvcc = artifact(catalog.stock(*SMALL), "cuda_nvcc")
    files = contents.component("nvcc", nvcc["version"], target.WINDOWS)
    files["nvvm/libdevice/libdevice.10.bc"] = "a" * size
    catalog.put(nvcc, archives.tar(contents.below("cuda_nvcc-archive", files), "gzip"))
    older = write(cudaenv.root / "libdevice/libdevice.10.bc", "b" * size).parent
    cudaenv("install", *SMALL)
    folder = cudaenv.prefix("12.6") / "nvvm/libdevice"
    time.sleep(0.05)  # file times move in steps
    folder.rename(cudaenv.root / "original")
    older.rename(folder)
    cudaenv("remove", "12.6")
    assert aside_texts(cudaenv) == ["b" * size]


def test_an_added_file_gives_way_to_a_package_and_is_set_aside(cudaenv, catalog):
    catalog.install(*SMALL)
    write(cudaenv.prefix("12.6") / "include/cublas.h", "mine")
    assert "cublas.h" in change(cudaenv, catalog, "with").err
    assert "cublas" in (cudaenv.prefix("12.6") / "include/cublas.h").read_text()
    assert aside_texts(cudaenv) == ["mine"]


def test_a_repair_keeps_the_files_of_other_environments(cudaenv, catalog):
    catalog.install(*SMALL)
    cudaenv("install", *SMALL, "--name", "twin")
    notes = write(cudaenv.prefix("twin") / "notes.txt", "mine")
    shared = (cudaenv.prefix("twin") / NVCC).stat().st_nlink > 1
    overwrite(cudaenv.prefix("12.6") / NVCC, b"patched")
    repaired = cudaenv.json("verify", "12.6", "--repair")["repaired"]
    assert repaired == (["twin", "12.6"] if shared else ["12.6"])
    assert notes.read_text() == "mine"
    assert aside_texts(cudaenv) == ["patched"]


def test_with_no_list_only_duplicates_are_dropped(cudaenv, catalog):
    catalog.install(*SMALL)
    notes = write(cudaenv.prefix("12.6") / "bin/notes.txt", "mine")
    before = snapshot(cudaenv.prefix("12.6"))
    (cudaenv.prefix("12.6") / ".cudaenv/files").unlink()
    cudaenv("verify", "12.6", "--repair")
    assert notes.exists() and snapshot(cudaenv.prefix("12.6")).keys() == before.keys()
    assert not set_aside(cudaenv.home)


def test_remove_sets_aside_what_was_added(cudaenv, catalog):
    for number in (1, 2):
        catalog.install(*SMALL)
        write(cudaenv.prefix("12.6") / "bin/mine", f"number {number}")
        assert f"12.6-{number}: bin/mine" in cudaenv("remove", "12.6").err
        assert not cudaenv.prefix("12.6").exists()
    cudaenv("gc")
    kept = snapshot(cudaenv.home / "set-aside")
    assert kept == {"12.6-1/bin/mine": b"number 1", "12.6-2/bin/mine": b"number 2"}


def test_what_python_and_nfs_leave_is_not_kept(cudaenv, catalog):
    catalog.install(*SMALL)
    for path in ("bin/__pycache__/tool.cpython-311.pyc", "bin/.nfs" + "0" * 24):
        write(cudaenv.prefix("12.6") / path, "cache")
    cudaenv("remove", "12.6")
    assert not (cudaenv.home / "set-aside").exists()


@pytest.mark.linux("it is about links and permissions")
@pytest.mark.parametrize("lack", ["", "hardlink exchange"])
def test_added_links_folders_and_permissions(cudaenv, catalog, lack):
    runtime = (*SMALL[:4], "runtime", "--without", "cudnn")
    catalog.install(*runtime, env=faults(lack=lack))
    prefix = cudaenv.prefix("12.6")
    outside = write(cudaenv.root / "outside/file", "not the environment's")
    (prefix / "data").symlink_to(outside.parent)
    (prefix / "lib64/libmine.so").symlink_to("libcudart.so")
    (prefix / "empty").mkdir()
    write(prefix / "private/key", "secret").chmod(0o600)
    (prefix / "private").chmod(0o500)
    # The next profile has a link where this folder is.
    write(prefix / "include/mine.h", "header")
    catalog.install(*SMALL, env=faults(lack=lack))
    assert (prefix / "include").is_symlink() and (prefix / "include/mine.h").read_text() == "header"
    assert os.readlink(prefix / "lib64/libmine.so") == "libcudart.so"
    assert (prefix / "empty").is_dir()
    modes = [(prefix / path).stat().st_mode & 0o777 for path in ("private", "private/key")]
    assert modes == [0o500, 0o600]
    assert not set_aside(cudaenv.home)
    cudaenv("remove", "12.6")
    assert outside.exists() and (cudaenv.home / "set-aside/12.6-1/data").is_symlink()
    assert (cudaenv.home / "set-aside/12.6-1").stat().st_mode & 0o077 == 0


@pytest.mark.linux("it is about permissions")
def test_what_cannot_be_kept_stops_the_change(cudaenv, catalog):
    cudaenv.drop_root()
    catalog.install(*SMALL)
    closed = write(cudaenv.prefix("12.6") / "closed/file", "mine").parent
    closed.chmod(0)
    error = cudaenv.error("install", *SMALL, "--force", status=1)
    closed.chmod(0o755)
    assert "cannot keep the files that were added" in error["message"]
    assert (closed / "file").exists() and not debris(cudaenv.home)


@pytest.mark.linux("it mounts a file system")
def test_a_mount_inside_an_environment_is_not_emptied(cudaenv, catalog):
    catalog.install(*SMALL)
    with mounted("tmpfs", cudaenv.prefix("12.6") / "data", "-t", "tmpfs") as data:
        write(data / "results", "a week's work")
        for command in (("remove", "12.6"), ("install", *SMALL, "--force")):
            assert "unmount" in cudaenv.error(*command, status=1)["hint"]
        assert (data / "results").exists()


@pytest.mark.linux("it is about links")
def test_an_environment_that_is_a_link(cudaenv, catalog):
    catalog.install(*SMALL)
    elsewhere = cudaenv.root / "large disk"
    shutil.move(cudaenv.prefix("12.6"), elsewhere)
    cudaenv.prefix("12.6").symlink_to(elsewhere)
    write(elsewhere / "notes.txt", "mine")
    before = snapshot(elsewhere)
    assert f"was a link to {elsewhere}" in change(cudaenv, catalog, "with").text
    assert snapshot(elsewhere) == before
    assert (cudaenv.prefix("12.6") / "notes.txt").exists()
