"""`freeze` locks what is installed, and `upgrade` keeps such a lock of what it replaces."""

import json
from pathlib import PureWindowsPath

import pytest

from support.environments import toolkit_files
from support.faults import snapshot

MINIMAL = ("--profile", "minimal", "--without", "gcc")
NVIDIA = ("--source", "nvidia")


def test_a_frozen_environment_is_made_again_in_an_empty_home(cudaenv, catalog):
    catalog.install("12.4.0", "--name", "paper", *MINIMAL, *NVIDIA, "--with", "cudnn=9.1")
    catalog.change("add", "curand")
    lock = cudaenv.cwd / "cudaenv.lock"
    assert cudaenv.json("freeze", "--dry-run")["changed"] and not lock.exists()
    assert cudaenv.json("freeze", "--offline")["changed"]
    assert not cudaenv.json("freeze", "paper")["changed"]
    assert json.loads(cudaenv("freeze", "-o", "-").out) == json.loads(lock.read_text())
    assert not cudaenv.json("sync")["changed"]

    files = toolkit_files(cudaenv.prefix("paper"))
    cudaenv.home.rename(cudaenv.root / "old home")
    catalog.execute("DELETE FROM archives")
    cudaenv("sync")
    assert any(name.endswith("include/curand.h") for name in files)
    assert files == toolkit_files(cudaenv.prefix("paper"))


def test_freeze_does_not_write_over_what_it_cannot_make_again(cudaenv, catalog):
    catalog.install("12.4", *MINIMAL)
    notes, team = cudaenv.cwd / "notes.txt", cudaenv.cwd / "cudaenv.lock"
    notes.write_text("mine")
    old = cudaenv.machine("470.82.01", ("7.0",), "old.json")
    cudaenv("lock", "--machine", old, "--machine", cudaenv.machine(), *MINIMAL)
    before = snapshot(cudaenv.cwd)
    assert "not a lock" in cudaenv.error("freeze", "-o", notes, status=1)["message"]
    assert "other machines" in cudaenv.error("freeze", status=1)["message"]
    assert snapshot(cudaenv.cwd) == before
    cudaenv("freeze", "--force")
    assert [plan["toolkit"] for plan in json.loads(team.read_text())["plans"]] == ["12.4.1"]


def test_upgrade_takes_the_newest_patch_and_prints_the_way_back(cudaenv, catalog):
    catalog.install("12.4.0", *MINIMAL, *NVIDIA, "--with", "cudnn=8.9.2")
    catalog.install("12.6", *MINIMAL, *NVIDIA)
    held = cudaenv.json("list", "--outdated")["environments"]
    assert [each["name"] for each in held] == ["12.4"]
    assert "cudnn" not in [each["name"] for each in held[0]["changes"]]
    assert not cudaenv.json("add", "cudnn", "-n", "12.4")["changed"]
    assert cudaenv.json("list", "--outdated")["environments"] == held
    assert not cudaenv.json("add", "cudnn=8", "-n", "12.4")["changed"]
    rows = [line.split() for line in cudaenv("list", "--outdated").out.splitlines()]
    assert rows[1:] == [["12.4", "cuda", "12.4.0", "12.4.1"], ["12.4", "cudnn", "8.9.2", "8.9.7"]]

    # The archives are not served yet, so this one fails.
    before = snapshot(cudaenv.prefix("12.4"))
    cudaenv("upgrade", "12.4", status=1)
    catalog.stock("12.4", command="upgrade")
    assert snapshot(cudaenv.prefix("12.4")) == before and not snapshot(cudaenv.home / "replaced")

    files = toolkit_files(cudaenv.prefix("12.4"))
    upgraded = cudaenv.json("upgrade", "12.4")
    assert (upgraded["toolkit"], upgraded["libraries"]) == ("12.4.1", {"cudnn": "8.9.7"})
    assert "12.4 is up to date" in cudaenv("upgrade", "12.4").out
    assert not cudaenv.json("list", "--outdated")["environments"]
    assert not cudaenv.json("install", "12.4")["changed"]

    cudaenv("sync", upgraded["undo"], "--offline")
    assert toolkit_files(cudaenv.prefix("12.4")) == files
    name = PureWindowsPath(upgraded["undo"]).name
    again = cudaenv("upgrade", "12.4").out
    assert "cuda 12.4.0 -> 12.4.1" in " ".join(again.split())
    assert "cudaenv sync " in again and (cudaenv.home / "replaced" / name).exists()


@pytest.mark.linux("the wheels have a compiler's parts only for Linux")
def test_upgrade_changes_source_only_for_a_newer_release_and_only_if_none_was_named(
    cudaenv, catalog
):
    args = ("12.9", *MINIMAL, "--with", "cublas")
    catalog.install(*args, "--name", "named", *NVIDIA)
    catalog.install(*args, env={"CUDAENV_SOURCES": "nvidia"})
    cudaenv.env["CUDAENV_SOURCES"] = "wheels,nvidia"
    assert "--source nvidia" in cudaenv("upgrade", "named").text
    upgraded = catalog.change("upgrade", "12.9")
    assert (upgraded["toolkit"], upgraded["source"]) == ("12.9.2", "wheels")
    assert not cudaenv.json("upgrade", "12.9", env={"CUDAENV_SOURCES": "nvidia"})["changed"]
