import os

import pytest

from support import target
from support.catalog import artifact

MINIMAL = ("12.6", "--profile", "minimal")
NVCC = "bin/nvcc.exe" if target.WINDOWS else "bin/nvcc"


@pytest.fixture
def plan(cudaenv, catalog):
    plan = catalog.install(*MINIMAL)
    cudaenv("install", *MINIMAL, "--name", "twin")
    return plan


def flip(path):
    """Changes a byte in place, and so in every hard link, keeping the size and the time."""
    was = path.stat()
    path.chmod(0o755)
    with path.open("r+b") as file:
        first = file.read(1)
        file.seek(0)
        file.write(bytes([first[0] ^ 1]))
    path.chmod(was.st_mode)
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


def keep_only(catalog, plan, *names):
    """So that a repair which fetches anything else fails."""
    for each in plan["artifacts"]:
        if each["name"] not in names:
            catalog.file(each).unlink()


def damaged(cudaenv, name):
    findings = cudaenv.json("verify", name, status=None)["findings"]
    assert all(finding["cause"] == "damaged-file" for finding in findings)
    return [finding["evidence"] for finding in findings]


def test_a_sound_environment(cudaenv, plan):
    (cudaenv.prefix("12.6") / "notes.txt").write_text("the user's own")
    assert "is intact" in cudaenv("verify", "12.6").out
    assert cudaenv.json("verify", "12.6", "--repair")["repaired"] == []


def test_one_changed_bit_is_found_and_repaired_wherever_it_is_shared(cudaenv, catalog, plan):
    original = (cudaenv.prefix("12.6") / NVCC).read_bytes()
    flip(cudaenv.prefix("12.6") / NVCC)
    (finding,) = cudaenv.json("verify", "12.6", status=1)["findings"]
    assert (finding["evidence"], finding["fix"]) == (NVCC, "cudaenv verify 12.6 --repair")
    keep_only(catalog, plan, "cuda_nvcc")
    cudaenv("verify", "12.6", "--repair")
    cudaenv("install", *MINIMAL, "--name", "new")
    for name in ("12.6", "twin", "new"):
        assert (cudaenv.prefix(name) / NVCC).read_bytes() == original
        assert damaged(cudaenv, name) == []
    assert cudaenv.json("install", *MINIMAL)["changed"] is False


@pytest.mark.parametrize("harm", ["delete", "replace", "folder"])
def test_what_the_store_still_has_needs_no_download(cudaenv, catalog, plan, harm):
    path = cudaenv.prefix("12.6") / NVCC
    path.unlink()
    if harm == "replace":
        path.write_text("something else")
    if harm == "folder":
        path.mkdir()
    assert damaged(cudaenv, "12.6") == [NVCC]
    keep_only(catalog, plan)
    assert cudaenv.json("verify", "12.6", "--repair")["repaired"] == ["12.6"]


@pytest.mark.linux("it is about links and permissions")
def test_links_permissions_and_written_files(cudaenv, catalog, plan):
    prefix = cudaenv.prefix("12.6")
    (prefix / NVCC).chmod(0o444)
    (prefix / "lib64").unlink()
    (prefix / "lib64").symlink_to("/usr/lib")
    (prefix / "version.json").write_text("{}")
    assert {NVCC, "lib64", "version.json"} <= set(damaged(cudaenv, "12.6"))
    keep_only(catalog, plan)
    cudaenv("verify", "12.6", "--repair")
    assert damaged(cudaenv, "twin") == []


def test_a_lost_list_of_files(cudaenv, catalog, plan):
    (cudaenv.prefix("12.6") / ".cudaenv/files").write_text("")
    assert damaged(cudaenv, "12.6") == [".cudaenv/files"]
    keep_only(catalog, plan)
    cudaenv("verify", "12.6", "--repair")


def test_a_repair_that_cannot_download_loses_nothing_and_can_be_repeated(cudaenv, catalog, plan):
    for name in ("12.6", "twin"):
        if (cudaenv.prefix(name) / NVCC).stat().st_nlink == 1:
            pytest.skip("this file system copies on write, so damage is never shared")
    flip(cudaenv.prefix("12.6") / NVCC)
    archive = catalog.file(artifact(plan, "cuda_nvcc"))
    away = archive.rename(archive.with_name("away"))
    assert cudaenv.error("verify", "12.6", "--repair", status=1)["code"] == "unreachable"
    assert damaged(cudaenv, "12.6") == damaged(cudaenv, "twin") == [NVCC]
    away.rename(archive)
    assert cudaenv.json("verify", "12.6", "--repair")["repaired"] == ["twin", "12.6"]


def test_a_repair_keeps_a_store_entry_of_a_newer_cudaenv(cudaenv, plan):
    (cudaenv.prefix("12.6") / NVCC).unlink()
    listing = next((cudaenv.home / "store").glob("*/list"))
    newer = listing.read_text().replace("\t1", "\t9", 1)
    listing.chmod(0o644)
    listing.write_text(newer)
    assert cudaenv.error("verify", "12.6", "--repair", status=1)["code"] == "newer-format"
    assert listing.read_text() == newer
