"""`install` prefers a release that the store already has."""

import json

import pytest

MINIMAL = ("--profile", "minimal", "--without", "gcc")


def planned(cudaenv, *args):
    plan = cudaenv.json("install", *args, "--dry-run")
    return plan["name"], plan["toolkit"], plan["download_bytes"]


@pytest.fixture
def stored(cudaenv, catalog):
    catalog.stock("12.4", *MINIMAL)
    catalog.install("12.4.0", "--name", "pinned", *MINIMAL)
    return cudaenv


def test_an_earlier_patch_release_is_taken_and_stays(stored):
    plan = stored.json("install", "12.4", *MINIMAL)
    assert (plan["name"], plan["toolkit"], plan["download_bytes"]) == ("12.4", "12.4.0", 0)
    assert any("store already has it; name 12.4.1" in reason for reason in plan["reasons"])
    assert not stored.json("install", "12.4")["changed"]
    assert stored.json("install", "12.4.1")["toolkit"] == "12.4.1"


def test_no_other_toolkit_is_taken_and_a_named_release_is_obeyed(stored):
    stored.use_machine("556.12")
    assert planned(stored, "12", *MINIMAL)[:2] == ("12.5", "12.5.1")
    assert planned(stored, "12.4.1", *MINIMAL)[1] == "12.4.1"
    stored.use_machine("552.22")
    assert planned(stored, *MINIMAL) == ("12.4", "12.4.0", 0)
    assert planned(stored, "latest", *MINIMAL)[1] == "12.4.1"


def test_a_few_small_archives_do_not_hold_back_a_large_install(stored):
    assert planned(stored, "12.4", "--without", "gcc")[1] == "12.4.1"


def test_a_lock_takes_no_notice_of_the_store(stored):
    stored("lock", "12.4", *MINIMAL)
    text = (stored.cwd / "cudaenv.lock").read_text()
    assert json.loads(text)["plans"][0]["toolkit"] == "12.4.1"
    stored("lock", "12.4", *MINIMAL, env={"CUDAENV_HOME": stored.root / "other home"})
    assert (stored.cwd / "cudaenv.lock").read_text() == text


def test_another_sources_files_are_taken_unless_a_source_is_named(cudaenv, catalog):
    args = ("12.4", "--profile", "runtime")
    catalog.install(*args, "--source", "nvidia", "--name", "first")
    catalog.stock(*args, "--source", "wheels")
    plan = cudaenv.json("install", *args, "--dry-run")
    assert {each["source"] for each in plan["artifacts"]} == {"nvidia"}
    assert plan["download_bytes"] == 0 and "cudnn" in plan["libraries"]
    assert cudaenv.json("install", *args, "--source", "wheels")["source"] == "wheels"


@pytest.mark.linux("conda-forge's packages are for Linux")
def test_a_stored_release_with_fewer_parts_is_not_taken(cudaenv, catalog):
    catalog.install("11.0", "--source", "conda", "--name", "first")
    assert cudaenv.json("install", "11.0", "--dry-run")["source"] == "nvidia"
