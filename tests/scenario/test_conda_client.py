"""Downloading through the user's conda client, here a script that copies from a folder."""

import os
import shlex
import shutil

import pytest

from support import archives

pytestmark = pytest.mark.linux("the stand-in client is a shell script")

INSTALL = ["11.0", "--source", "conda", "--profile", "runtime"]
CLIENT = """#!/bin/sh
echo "$CONDA_SUBDIR $*" >>{log}
{before}
folder=$CONDA_PKGS_DIRS/https/channel/conda-forge/linux-64
mkdir -p "$folder/unpacked/info" "$CONDA_PKGS_DIRS/cache"
for word; do
    case $word in *=*=*) cp {channel}/linux-64/"$(echo "$word" | tr = -)".* "$folder" ;; esac
done
{after}
"""


@pytest.fixture
def client(cudaenv, catalog, root):
    """Writes the client, and gives a function that lists its runs."""
    catalog.stock(*INSTALL)
    del cudaenv.env["CUDAENV_CONDA_URL"], cudaenv.env["CUDAENV_MIRROR"]
    cudaenv.env["PATH"] = f"{root}/clients:/usr/bin:/bin"
    log = root / "client.log"
    log.touch()

    def write(before="", after=""):
        paths = {"log": shlex.quote(str(log)), "channel": shlex.quote(str(catalog.conda))}
        script = CLIENT.format(before=before, after=after, **paths)
        archives.write_tree(root / "clients", {"micromamba": archives.Program(script.encode())})
        return lambda: log.read_text().splitlines()

    return write


def test_exact_packages_are_asked_for_and_the_client_is_not_waited_for(cudaenv, client):
    runs = client(after="exec sleep 1000")
    cudaenv("install", *INSTALL)
    (run,) = runs()
    assert run.startswith("linux-64 create ")
    assert set(run.split()[-2:]) == {"cudatoolkit=11.0.3=h7761cd4_13", "cudnn=8.0.5.39=ha5ca753_1"}
    assert (cudaenv.prefix("11.0") / "lib64/libcudnn.so.8").read_text() == "cudnn 8.0.5.39"
    downloads = cudaenv.home / "downloads"
    left = [os.path.relpath(path, downloads) for path in sorted(downloads.rglob("*"))]
    assert left == [f"conda-client.cudaenv{inner}" for inner in ("", "/pkgs", "/pkgs/cache")]


def test_packages_that_do_not_solve_together_come_one_by_one(cudaenv, client):
    runs = client(before='case "$*" in *=*=*=*) echo conflict; exit 1 ;; esac')
    cudaenv("install", *INSTALL)
    assert len(runs()) == 3


def test_a_failing_client_is_quoted(cudaenv, client):
    client(before="echo 'critical: no route to the channel' >&2; exit 1")
    error = cudaenv.error("install", *INSTALL, status=1)
    assert error["code"] == "unreachable"
    assert "no route to the channel" in error["message"]


def test_a_fallback_is_announced_when_a_source_and_the_compiler_fail_together(
    cudaenv, catalog, client, root
):
    client(before="exit 1")
    cudaenv.env |= {"PATH": root / "clients", "CUDAENV_MIRROR": catalog.mirror}
    catalog.stock("12.6", "--source", "nvidia")
    result = cudaenv("install", "12.6", "--json", env={"CUDAENV_SOURCES": "conda,nvidia"})
    news = "conda-forge is out of reach, so falling back on NVIDIA"
    assert "the C++ compiler could not be downloaded from conda-forge, so " in result.err
    assert news in result.err
    assert any(warning.startswith(news) for warning in result.json["warnings"])


def test_what_the_client_brings_is_checked(cudaenv, client):
    client(after='for file in "$folder"/cudnn*; do printf X | dd of="$file" conv=notrunc; done')
    assert cudaenv.error("install", *INSTALL, status=1)["code"] == "wrong-hash"
    assert not cudaenv.prefix("11.0").exists()


def test_the_users_package_cache_is_used_and_left_alone(cudaenv, catalog, client):
    runs = client()
    before = sorted(catalog.conda.rglob("*"))
    cudaenv("install", *INSTALL, "--offline", env={"CONDA_PKGS_DIRS": catalog.conda})
    assert runs() == []
    assert sorted(catalog.conda.rglob("*")) == before


def test_the_local_driver_has_no_say_in_what_the_client_fetches(cudaenv, client):
    client(before='[ "${CONDA_OVERRIDE_CUDA%%.*}" -ge 11 ] || exit 1')
    cudaenv("install", *INSTALL, env={"CONDA_OVERRIDE_CUDA": "10.2"})
    assert (cudaenv.prefix("11.0") / "lib64/libcudnn.so.8").exists()


def test_a_client_that_is_too_old_gives_way_to_the_next(cudaenv, client, root):
    refusal = "echo 'The following argument was not expected: --download-only' >&2; exit 109"
    client(before=f"case $0 in *micromamba) {refusal} ;; esac")
    cudaenv.env["PATH"] = f"{root}/clients:{root}/tools"
    (root / "tools").mkdir()
    for tool in ("mkdir", "cp", "tr"):
        (root / "tools" / tool).symlink_to(shutil.which(tool))
    error = cudaenv.error("install", *INSTALL, status=1)
    assert "micromamba is too old" in error["message"] and "update it" in error["hint"]
    shutil.copy(root / "clients/micromamba", root / "clients/conda")
    assert "with conda" in cudaenv("install", *INSTALL).err
