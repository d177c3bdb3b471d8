"""What cannot be read is never taken to be absent."""

import shutil

import pytest

from support.faults import faults, preloaded, snapshot

pytestmark = preloaded
SMALL = ("12.6", "--source", "nvidia", "--profile", "minimal", "--without", "gcc")


@pytest.fixture(autouse=True)
def installed(catalog):
    catalog.install(*SMALL, "--arch", "8.0,9.0")
    catalog.stock("12.6", "--with", "cublas")


@pytest.mark.parametrize(
    "stale", ["*/envs", "*/envs/12.6*", "*/12.6/.cudaenv*", "*/12.6/.cudaenv/receipt.json"]
)
def test_a_stale_handle_stops_every_change(cudaenv, stale):
    before = snapshot(cudaenv.home)
    change = ("install", "12.6", "--with", "cublas")
    for command in (change, (*change, "--force"), ("gc",)):
        error = cudaenv.error(*command, env=faults(stale=stale), status=1)
        assert error["code"] == "io" and "Stale file handle" in error["message"], command
    assert snapshot(cudaenv.home) == before


def test_a_dry_run_plans_nothing_for_an_unreadable_receipt(cudaenv):
    env = faults(stale="*/receipt.json")
    assert cudaenv.error("install", "12.6", "--dry-run", env=env, status=1)["code"] == "io"


@pytest.mark.parametrize("stale", ["*/store/*/list", "*/files/*/bin/nvcc"])
def test_an_unreadable_store_entry_is_not_replaced(cudaenv, stale):
    inodes = {path: path.stat().st_ino for path in cudaenv.home.glob("store/[!.]*/list")}
    error = cudaenv.error("install", *SMALL, "--name", "new", env=faults(stale=stale), status=1)
    assert "Stale file handle" in error["message"]
    assert {path: path.stat().st_ino for path in inodes} == inodes


def test_an_unreadable_default_chooses_no_other_environment(cudaenv):
    cudaenv("default", "12.6")
    assert cudaenv.error("prefix", env=faults(stale="*/default.json"), status=1)["code"] == "io"


def test_verify_tells_unreadable_from_missing(cudaenv):
    said = cudaenv("verify", env=faults(stale="*/12.6/bin/nvcc"), status=1).text
    assert "bin/nvcc cannot be read" in said


def test_a_damaged_receipt_is_replaced_only_on_request(cudaenv):
    (cudaenv.prefix("12.6") / ".cudaenv/receipt.json").write_text("")
    assert "receipt.json" in cudaenv.error("install", *SMALL, status=1)["message"]
    assert cudaenv.json("install", *SMALL, "--force")["changed"]


@pytest.mark.parametrize("folder", ["", "envs", "envs/12.6"])
def test_a_link_to_a_disk_that_is_away(cudaenv, folder):
    link = cudaenv.home / folder
    disk = shutil.move(link, cudaenv.root / "disk")
    link.symlink_to(disk)
    disk.rename(cudaenv.root / "away")
    for command in (("gc",), ("install", *SMALL), ("run", "12.6", "--", "true")):
        error = cudaenv.error(*command, status=1)
        assert f"is a link to {disk}, which is not there" in error["message"], command
    assert "which is not there" in cudaenv("list", status=None).text
    (cudaenv.root / "away").rename(disk)
    assert cudaenv.json("install", *SMALL, "--name", "twin")["download_bytes"] == 0


def test_a_dry_run_leaves_an_interrupted_change_as_it_is(cudaenv):
    old = cudaenv.prefix("12.6").rename(cudaenv.prefix(".12.6.old"))
    plan = cudaenv.json("install", "12.6", "--with", "cublas", "--dry-run")
    assert (plan["profile"], old.exists()) == ("minimal", True)
    cudaenv("verify", "12.6")


def test_an_unreadable_file_of_a_mirror_is_not_replaced(cudaenv):
    cudaenv("lock", *SMALL)
    folder = cudaenv.root / "copy"
    cudaenv("mirror", folder, "cudaenv.lock")
    env = faults(stale="*/copy/*/cuda_nvcc-*")
    assert cudaenv.error("mirror", folder, "cudaenv.lock", env=env, status=1)["code"] == "io"


def test_half_a_toolkit_is_not_adopted(cudaenv):
    toolkit = shutil.copytree(cudaenv.prefix("12.6"), cudaenv.root / "toolkit", symlinks=True)
    env = faults(stale="*/toolkit/bin/*")
    assert cudaenv.error("adopt", toolkit, "--name", "x", env=env, status=1)["code"] == "io"
