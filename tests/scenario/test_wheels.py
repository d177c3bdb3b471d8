"""NVIDIA's wheels as a source, on stand-ins. test_real_wheels.py has the real files."""

import ctypes
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support import target
from support.catalog import artifact
from support.server import Fault, Server, refusing_url

SMALL = ("13.0", "--profile", "minimal", "--without", "nvrtc,msbuild")
WHEELS = ("--source", "wheels")
NO_MIRROR = {"CUDAENV_MIRROR": None}
linux = pytest.mark.linux("the layout, pip or conda-forge of Linux")


def planned(cudaenv, *args, sources=None, platform="linux-x86_64"):
    machine = cudaenv.machine("999.1", platform=platform)
    variables = NO_MIRROR | {"CUDAENV_SOURCES": sources}
    return cudaenv.json("install", *args, "--dry-run", "--machine", machine, env=variables)


def sources_of(plan, component=None):
    return {
        each["source"]
        for each in plan["artifacts"]
        if component in (None, each["component"]) and "folder" not in each
    }


def gaps(plan):
    return " ".join(warning for warning in plan["warnings"] if "comes without" in warning)


@pytest.mark.parametrize(
    ("args", "sources", "release", "expected"),
    [
        ("13.0", None, "13.0.3", {"nvcc": "wheels", "cudnn": "wheels", "binutils": "nvidia"}),
        ("12.9", None, "12.9.2", {"nvcc": "nvidia", "cudart": "wheels", "cublas": "wheels"}),
        ("12.9 --source wheels", None, "12.9.2", {"nvcc": "nvidia", "cublas": "wheels"}),
        ("12.9", "wheels,conda", "12.9.2", {"nvcc": "conda", "cudart": "wheels"}),
        ("12.9", "nvidia,wheels", "12.9.1", {"cublas": "nvidia", "cudnn": "nvidia"}),
        ("12.9.2", "nvidia,wheels", "12.9.2", {"cublas": "wheels", "nvcc": "nvidia"}),
        ("12.9 --source nvidia", None, "12.9.1", {"cublas": "nvidia", "cudnn": "nvidia"}),
        ("12.9 --source conda", None, "12.9.1", {"cublas": "conda", "cudnn": "conda"}),
        # The wheel of this cudart has no static runtime, and NVIDIA's archive supplies all of it.
        ("12.6", None, "12.6.3", {"cudart": "nvidia", "cublas": "wheels"}),
        ("12.6 --profile runtime", None, "12.6.3", {"cudart": "wheels"}),
        # No source has the static cuBLAS of 12.9.2.
        ("12.9 --profile full", None, "12.9.1", {"cublas": "nvidia", "cudnn": "nvidia"}),
        ("13.0 --source wheels --with tensorrt", None, "13.0.3", {"tensorrt": "nvidia"}),
        ("11.0", None, "11.0.3", {"toolkit": "nvidia", "cudnn": "nvidia"}),
    ],
)
def test_each_part_comes_from_the_first_source_that_has_it(
    cudaenv, args, sources, release, expected
):
    plan = planned(cudaenv, *args.split(), sources=sources)
    assert plan["toolkit"] == release
    assert {name: sources_of(plan, name) for name in expected} == {
        name: {source} for name, source in expected.items()
    }


@pytest.mark.parametrize("platform", ["linux-x86_64", "linux-sbsa", "windows-x86_64"])
@pytest.mark.linux("it makes 200 plans, which do not depend on the host")
@pytest.mark.exhaustive
def test_wheels_lose_no_part_and_change_no_build(cudaenv, platform):
    with closing(sqlite3.connect(target.BUILD / "manifest.db")) as db:
        query = """SELECT release FROM archives WHERE product = 'cuda' AND platform = ?
                   AND name <> 'installer' AND source <> 'conda'
                   GROUP BY release HAVING count(DISTINCT source) = 2"""
        releases = [release for (release,) in db.execute(query, [platform])]
    assert len(releases) > 20
    for release in releases:
        plans = [
            planned(cudaenv, release, "--without", "gcc", sources=sources, platform=platform)
            for sources in ("wheels,nvidia", "nvidia")
        ]
        assert [plan["source"] for plan in plans] == ["wheels", "nvidia"]
        assert set(plans[0]["parts"]) >= set(plans[1]["parts"])
        assert gaps(plans[0]) == ""
        for name in ("nvcc", "cublas"):
            artifacts = plans[0]["artifacts"] + plans[1]["artifacts"]
            versions = {each["version"] for each in artifacts if name in each["name"]}
            assert len({version.split(".post")[0] for version in versions}) == 1


def test_the_list_shows_the_release_that_install_takes(cudaenv):
    cudaenv.use_machine("999.1", platform="linux-x86_64")
    for offer in cudaenv.json("list", "--available", env=NO_MIRROR)["releases"][:8]:
        plan = planned(cudaenv, offer["cuda"])
        assert (offer["release"], offer["source"]) == (plan["toolkit"], "wheels")


def test_windows_takes_libraries_from_wheels_only_to_run_programs(cudaenv):
    to_run = planned(cudaenv, "12.9", "--profile", "runtime", platform="windows-x86_64")
    assert (to_run["toolkit"], sources_of(to_run)) == ("12.9.2", {"wheels"})
    to_build = planned(cudaenv, "12.9", platform="windows-x86_64")
    assert to_build["toolkit"] == "12.9.1"
    assert sources_of(to_build, "cublas") == sources_of(to_build, "cudnn") == {"nvidia"}
    assert any("name 12.9.2" in reason for reason in to_build["reasons"])


def test_with_no_next_source_a_part_is_left_out_unless_it_was_named(cudaenv):
    plan = planned(cudaenv, "12.6", sources="wheels")
    assert sources_of(plan) == {"wheels"} and "nvcc:bin" not in plan["parts"]
    assert "without nvcc" in gaps(plan) and "the static runtime" in gaps(plan)
    cudaenv.use_machine()
    command = ("install", "12.6", "--with", "nvcc", "--dry-run")
    error = cudaenv.error(*command, env={"CUDAENV_SOURCES": "wheels"}, status=3)
    assert "has no nvcc" in error["message"]


def test_a_release_that_update_learnt_comes_before_older_wheels(cudaenv, catalog):
    catalog.execute(
        "UPDATE archives SET release = '13.0.9' WHERE source = 'nvidia' AND release = '13.0.2'"
    )
    assert planned(cudaenv, "13.0")["toolkit"] == "13.0.9"
    assert planned(cudaenv, "13.0", *WHEELS)["toolkit"] == "13.0.3"


def test_a_mirror_without_wheels_serves_as_before_and_in_silence(cudaenv, catalog):
    catalog.stock("12.6", "--source", "nvidia")
    with Server(catalog.mirror) as server:
        cudaenv.env["CUDAENV_MIRROR"] = server.url
        results = [
            cudaenv("install", "12.6", "--json"),
            cudaenv("lock", "12.6", "--name", "locked", "--json"),
            cudaenv("sync", "--json"),
            cudaenv("list", "--available"),
        ]
    assert sources_of(results[0].json) == sources_of(results[2].json) == {"nvidia"}
    assert not any("wheel" in result.text for result in results)


def test_a_mirror_counts_for_the_products_whose_wheels_it_has(cudaenv, catalog):
    catalog.stock(*SMALL, *WHEELS)
    with_cudnn = (*SMALL, "--with", "cudnn", "--without", "cublas")
    plan = catalog.install(*with_cudnn)
    assert (sources_of(plan, "nvcc"), sources_of(plan, "cudnn")) == ({"wheels"}, {"nvidia"})
    assert not any("out of reach" in warning for warning in plan["warnings"])


def test_a_mirror_that_fails_for_a_moment_still_has_its_wheels(cudaenv, catalog):
    catalog.stock(*SMALL, *WHEELS)
    with Server(catalog.mirror) as server:
        server.faults = [Fault(status=503), Fault(status=429)]
        plan = cudaenv.json("install", *SMALL, "--dry-run", env={"CUDAENV_MIRROR": server.url})
    assert plan["source"] == "wheels"


def test_a_mirror_that_keeps_failing_is_asked_for_one_wheel_only(cudaenv, catalog):
    with Server() as server:
        server.always = Fault(status=503, headers={"Retry-After": 0})
        plan = cudaenv.json("install", "12.6", "--dry-run", env={"CUDAENV_MIRROR": server.url})
    assert (plan["source"], len({request.path for request in server.requests})) == ("nvidia", 1)


def test_a_mirror_that_answers_every_path_with_a_page_has_no_wheels(cudaenv, catalog):
    with Server() as server:
        server.always = Fault(body=b"<html>Not found</html>")
        plan = cudaenv.json("install", "12.6", "--dry-run", env={"CUDAENV_MIRROR": server.url})
    assert sources_of(plan) == {"nvidia"}


def test_an_environment_stays_with_its_source(cudaenv, catalog):
    catalog.install(*SMALL)
    catalog.stock(*SMALL, *WHEELS, "--with", "cudss", "--name", "other")
    assert cudaenv.json("install", *SMALL)["changed"] is False
    assert sources_of(catalog.install(*SMALL, "--with", "cudss")) == {"nvidia"}
    assert sources_of(cudaenv.json("install", *SMALL, *WHEELS)) == {"wheels"}

    cudaenv("install", *SMALL, "--name", "automatic")
    shutil.rmtree(catalog.mirror / "wheels")
    again = cudaenv.json("install", *SMALL, "--name", "automatic")
    assert (again["source"], again["changed"]) == ("wheels", False)


@linux
def test_a_wheel_that_the_index_lacks_comes_through_pip(cudaenv, catalog):
    plan = catalog.stock(*SMALL, *WHEELS)
    links = cudaenv.root / "links"
    links.mkdir()
    shutil.move(catalog.file(artifact(plan, "nvidia-nvvm")), links)
    with Server(catalog.mirror / "wheels") as index:
        cudaenv.env |= {"CUDAENV_WHEELS_URL": index.url, "PIP_FIND_LINKS": links}
        # With a mirror, only naming the source allows pip.
        refused = cudaenv("install", *SMALL, status=1)
        assert "with pip" not in refused.err
        said = cudaenv("install", *SMALL, *WHEELS, "--json")
    assert sources_of(said.json) == {"wheels"}
    assert said.err.count("with pip") == 1 and "out of reach" not in said.err


@linux
@pytest.mark.parametrize("place", ["folder", "refusing"])
def test_pip_has_its_turn_when_nvidias_archives_fail_at_the_same_time(cudaenv, catalog, place):
    command = (*SMALL, *WHEELS, "--with", "binutils")
    catalog.stock(*command, env={"CUDAENV_SOURCES": "conda"})
    links = cudaenv.root / "links"
    links.mkdir()
    for wheel in list(catalog.mirror.rglob("*.whl")):
        shutil.move(wheel, links)
    with refusing_url() as url:
        cudaenv.env["PIP_FIND_LINKS"] = links
        cudaenv.env["CUDAENV_MIRROR"] = url if place == "refusing" else catalog.mirror
        plan = cudaenv.json("install", *command)
    assert (sources_of(plan, "nvcc"), sources_of(plan, "binutils")) == ({"wheels"}, {"conda"})


def test_wheels_that_nobody_has_leave_the_next_source_its_turn(cudaenv, catalog):
    catalog.stock(*SMALL)
    with refusing_url() as url:
        cudaenv.env |= {"CUDAENV_WHEELS_URL": url, "CUDAENV_SOURCES": "wheels,nvidia"}
        assert cudaenv.error("install", *SMALL, *WHEELS, status=1)["code"] == "unreachable"
        said = cudaenv("install", *SMALL, "--json")
    assert "wheels-url is out of reach, so falling back on NVIDIA" in said.err
    assert sources_of(said.json) == {"nvidia"}


@linux
def test_nvcc_comes_from_conda_forge_when_nvidias_archives_are_missing(cudaenv, catalog):
    command = ("12.9", "--profile", "minimal", *WHEELS)
    catalog.stock(*command, env={"CUDAENV_SOURCES": "conda"})
    said = cudaenv("install", *command, "--json")
    assert "the mirror is out of reach, so falling back on conda-forge (" in said.err
    assert (sources_of(said.json, "nvcc"), sources_of(said.json, "cudart")) == (
        {"conda"},
        {"wheels"},
    )
    assert "_TARGET_DIR_" in (cudaenv.prefix("12.9") / "bin/nvcc.profile").read_text()


@pytest.mark.parametrize("route", ["index", pytest.param("pip", marks=linux)])
def test_a_wrong_hash_stops_the_install(cudaenv, catalog, route):
    catalog.stock(*SMALL)
    wheel = catalog.file(artifact(catalog.stock(*SMALL, *WHEELS), "nvidia-nvvm"))
    wheel.write_bytes(wheel.read_bytes().replace(b"License", b"Licence"))
    if route == "pip":
        cudaenv.env["PIP_FIND_LINKS"] = wheel.parent.rename(cudaenv.root / "links")
    cudaenv.env["CUDAENV_SOURCES"] = "wheels,nvidia"
    assert cudaenv.error("install", *SMALL, status=1)["code"] == "wrong-hash"
    assert not cudaenv.prefix("13.0").exists()


@linux
def test_libraries_get_their_links_and_stubs(cudaenv, catalog):
    plan = catalog.install(*SMALL, *WHEELS, "--with", "cublas,nvml")
    lib = cudaenv.prefix("13.0") / "lib64"
    version = artifact(plan, "nvidia-cublas")["version"]
    for name in ("libcublas.so", f"libcublas.so.{version}", "stubs/libcublas.so"):
        assert (lib / name).resolve() == (lib / "libcublas.so.13").resolve()
    assert not (lib / "stubs/libcudart.so").exists()
    assert (lib / "pkgconfig/cuda.pc").exists()
    assert (cudaenv.prefix("13.0") / "licenses/nvidia-cublas/License.txt").exists()

    driver = ctypes.CDLL(lib / "stubs/libcuda.so")
    names = ("cuInit", "cuCopy", "cuCopy_v2", "cuCopy_v2_ptds")
    assert [getattr(driver, name)() for name in names] == [34] * 4
    assert not hasattr(driver, "CUresult")
    assert ctypes.CDLL(lib / "stubs/libnvidia-ml.so").nvmlErrorString() == 9


@linux
@pytest.mark.parametrize(
    ("platform", "cpu"), [("linux-x86_64", "X86-64"), ("linux-sbsa", "AArch64")]
)
def test_the_generated_stub_is_a_sound_library(cudaenv, catalog, platform, cpu):
    cudaenv.use_machine(platform=platform)
    catalog.install(*SMALL, *WHEELS)
    command = [
        "readelf",
        "--all",
        "--enable-checks",
        cudaenv.prefix("13.0") / "lib64/stubs/libcuda.so",
    ]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    assert cpu in shown.stdout and "[libcuda.so.1]" in shown.stdout


def test_windows_dlls_lie_where_nvidias_installer_puts_them(cudaenv, catalog):
    cudaenv.use_machine(platform="windows-x86_64")
    catalog.install(*SMALL, *WHEELS)
    for file in ("bin/x64/cudart64_13.dll", "bin/nvcc.exe", "lib/x64/cuda.lib", "include/cuda.h"):
        assert (cudaenv.prefix("13.0") / file).is_file()


def test_locks_mirrors_and_bundles_carry_wheels(cudaenv, catalog):
    command = ("12.9", "--profile", "minimal", *WHEELS)
    plan = catalog.stock(*command)
    assert sources_of(plan) == {"wheels", "nvidia"}
    cudaenv("lock", *command)
    cudaenv("bundle", "cudaenv.lock")
    copy = cudaenv.root / "copy"
    cudaenv("mirror", copy, "cudaenv.lock")
    assert (copy / "wheels" / artifact(plan, "nvidia-cuda-runtime-cu12")["path"]).is_file()
    shutil.rmtree(catalog.mirror)
    for home, args in enumerate([("sync", "cudaenv.bundle"), ("sync",), ("install", *command[:3])]):
        there = {"CUDAENV_HOME": cudaenv.root / f"home {home}"}
        if home:
            there["CUDAENV_MIRROR"] = copy
        got = cudaenv.json(*args, env=there)
        assert [each["sha256"] for each in got["artifacts"]] == [
            each["sha256"] for each in cudaenv.json("install", *command, "--dry-run")["artifacts"]
        ]


def test_verify_repairs_and_gc_frees_what_wheels_brought(cudaenv, catalog):
    catalog.install(*SMALL, *WHEELS, "--with", "cublas")
    names = ["include/cuda.h"] + ([] if target.WINDOWS else ["lib64/stubs/libcuda.so"])
    files = {cudaenv.prefix("13.0") / name: None for name in names}
    for file in files:
        files[file] = file.read_bytes()
        file.chmod(0o644)
        file.write_bytes(files[file][::-1])
    assert len(cudaenv.json("verify", "13.0", status=1)["findings"]) == len(files)
    cudaenv("verify", "13.0", "--repair")
    assert {file: file.read_bytes() for file in files} == files

    cudaenv("install", *SMALL, "--without", "cublas")
    assert "(1 unused store entry)" in cudaenv("gc").text
    cudaenv("verify", "13.0")


def test_a_receipt_with_wheels_is_closed_to_readers_that_do_not_know_them(cudaenv, catalog):
    for source, version in (("nvidia", 1), ("wheels", 2)):
        catalog.install(*SMALL, "--source", source, "--name", source)
        receipt = cudaenv.prefix(source) / ".cudaenv/receipt.json"
        assert json.loads(receipt.read_text())["format"] == version
