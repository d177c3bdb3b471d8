"""Builds that are known to compute wrong results: what `install` chooses, and who is told."""

import json

import pytest

from support import archives
from support.catalog import artifact
from support.pythons import Layout

LINUX = "linux-x86_64"
CUBLAS = ("--profile", "runtime", "--without", "cudnn,cufft,curand,cusolver,cusparse,npp,nvjpeg")
linux = pytest.mark.linux("it installs a Linux toolkit")


def planned(cudaenv, args, *gpus, sources=None, platform=LINUX):
    machine = cudaenv.machine("999.1", gpus, platform=platform)
    variables = {"CUDAENV_MIRROR": None, "CUDAENV_SOURCES": sources}
    return cudaenv.json("install", *args.split(), "--dry-run", "--machine", machine, env=variables)


def advisories(plan):
    return [warning for warning in plan["warnings"] if "wrong results" in warning]


def findings(cudaenv, *args):
    found = cudaenv.json("doctor", *args, status=None)["findings"]
    return [each for each in found if each["cause"] == "known-defect"]


@pytest.mark.parametrize("sources", [None, "wheels", "wheels,conda", "nvidia,wheels"])
@pytest.mark.parametrize(
    ("cuda", "cublas"),
    [
        ("12.8", "12.8.5.5"),
        ("12.9", "12.9.2.10"),
        ("13.0", "13.1.1.3"),
        ("13.1", "13.2.2.2"),
        ("13.2", "13.4.1.3"),
    ],
)
def test_the_mended_build_is_chosen(cudaenv, cuda, cublas, sources):
    plan = planned(cudaenv, f"{cuda} --profile runtime", "10.0", sources=sources)
    versions = [each["version"] for each in plan["artifacts"] if each["component"] == "cublas"]
    assert (versions, advisories(plan)) == ([cublas], [])


@pytest.mark.parametrize(
    ("args", "gpus", "expected"),
    [
        ("12.9.1", ["10.0"], ["5807900", "CUB-9572"]),
        ("12.9.1", ["10.3"], ["5807900", "CUB-9572"]),
        ("12.9.1", ["8.6", "8.9"], ["5452663"]),
        ("12.9.1", ["8.6"], []),
        ("12.9.1", [], []),
        ("12.9.1 --arch 12.0", [], ["5452663"]),
        ("12.9.1 --profile minimal", ["10.0"], []),
        ("12.9 --source conda", ["12.0"], ["5452663"]),
        ("12.9 --profile full", ["9.0"], ["CUB-9572"]),
        ("12.6.1", ["9.0"], []),
        ("12.6", ["9.0"], ["CUB-9572"]),
        ("13.2.0", ["10.0"], []),
        ("13.2.1", ["10.0"], ["6059292"]),
        ("13.2.1", ["12.0"], []),
        ("9.0", ["6.1"], ["22078"]),
        ("9.0", ["7.0"], []),
        ("9.2", ["6.1"], []),
    ],
)
def test_only_an_affected_gpu_is_warned(cudaenv, args, gpus, expected):
    found = advisories(planned(cudaenv, args, *gpus))
    assert len(found) == len(expected)
    assert all(source in warning for source, warning in zip(expected, found, strict=True))


def test_a_warning_names_the_gpu_and_the_release_that_mends_it(cudaenv):
    (warning,) = advisories(planned(cudaenv, "12.9", "12.0", platform="windows-x86_64"))
    assert warning.startswith("cuBLAS 12.9.1.4 is known") and "(Test GPU 12.0)" in warning
    assert warning.endswith("CUDA 12.9.2 from NVIDIA's wheels mends it")
    (warning,) = advisories(planned(cudaenv, "12.6", "9.0"))
    assert warning.endswith("mended from cuBLAS 12.8.5, which no known release of CUDA 12.6 has")


def test_an_older_release_is_not_taken_for_want_of_a_defect(cudaenv):
    assert planned(cudaenv, "12.6", "9.0")["toolkit"] == "12.6.3"


@linux
def test_doctor_reports_an_environment_and_its_fix_mends_it(cudaenv, catalog):
    catalog.install("12.9", "--source", "nvidia", "--name", "work", *CUBLAS)
    catalog.stock("12.9.2", "--source", "wheels", *CUBLAS)
    assert findings(cudaenv) == []
    cudaenv.use_machine(gpus=["12.0"])
    (finding,) = findings(cudaenv)
    assert finding["severity"] == "warning" and "environment work" in finding["summary"]
    cudaenv(*finding["fix"].split()[1:])
    assert (cudaenv.prefix("work") / "lib64/libcublas.so").read_text() == "cublas 12.9.2.10"
    assert findings(cudaenv) == []


@linux
def test_sync_warns_the_machine_that_it_runs_on(cudaenv, catalog):
    catalog.stock("12.9.1", *CUBLAS)
    assert "wrong results" not in cudaenv("lock", "12.9.1", *CUBLAS).text
    cudaenv.use_machine(gpus=["8.9"])
    assert "wrong results" in cudaenv("sync").text


@linux
def test_the_store_does_not_hold_back_a_mended_release(cudaenv, catalog):
    catalog.install("12.9.1", "--source", "wheels", "--name", "old", *CUBLAS)
    plan = catalog.stock("12.9", "--source", "wheels", *CUBLAS)
    assert plan["toolkit"] == "12.9.2"
    assert plan["download_bytes"] == artifact(plan, "nvidia-cublas-cu12")["size"]


@linux
@pytest.mark.parametrize(("version", "count"), [("12.9.1.4", 1), ("12.9.2.10", 0)])
def test_an_adopted_toolkit_is_judged_by_its_files(cudaenv, version, count):
    cudaenv.use_machine(gpus=["8.9"])
    files = {
        "version.json": json.dumps({"cuda": {"version": "12.9.1"}}),
        "bin/nvcc": "",
        "lib64/libcudart.so.12": "",
        f"lib64/libcublas.so.{version}": "",
        "lib64/libcublas.so.12": archives.Link(f"libcublas.so.{version}"),
        "lib64/libcublas.so": archives.Link("libcublas.so.12"),
    }
    archives.write_tree(cudaenv.root / "cuda", files)
    cudaenv("adopt", cudaenv.root / "cuda")
    assert len(findings(cudaenv)) == count


@pytest.mark.parametrize(
    ("name", "version", "gpu", "advice"),
    [
        ("nvidia-cublas-cu12", "12.8.4.1", "12.0", "nvidia-cublas-cu12==12.8.5.5"),
        ("nvidia-cublas", "13.4.0.1", "10.0", "nvidia-cublas==13.4.1.3"),
        ("nvidia-cublas", "13.4.0.999", "10.0", "pip install nvidia-cublas=="),
        ("nvidia-cublas-cu12", "12.8.4.1", "8.0", None),
        ("nvidia-cublas-cu12", "12.8.5.5", "12.0", None),
    ],
)
def test_doctor_reports_a_virtual_environments_own_wheels(cudaenv, name, version, gpu, advice):
    cudaenv.use_machine(gpus=[gpu], platform=LINUX)
    venv = Layout(cudaenv.root / "venv").add(name, version, {})
    found = findings(cudaenv, "--python", venv.root)
    assert len(found) == bool(advice)
    for finding in found:
        assert version in finding["summary"] and advice in finding["advice"][0]
