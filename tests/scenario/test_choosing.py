"""What `install` chooses and refuses, on the built-in manifest."""

import pytest

LINUX, WINDOWS = "linux-x86_64", "windows-x86_64"


@pytest.fixture
def plan(cudaenv):
    def run(*args, driver="580.95.05", gpus=("8.6",), platform=LINUX, status=0, **more):
        machine = cudaenv.machine(driver, gpus, platform=platform, **more)
        result = cudaenv.json("install", "--dry-run", "--machine", machine, *args, status=status)
        return result.get("error", result)

    return run


@pytest.mark.parametrize(
    ("platform", "driver", "gpus", "toolkit", "cudnn"),
    [
        (LINUX, "450.80.02", ["7.0"], "11.0.3", "8.0.5"),
        (LINUX, "470.256.02", ["3.5"], "11.4.4", "8.7.0"),
        (LINUX, "470.256.02", ["3.0"], "10.2.89", "7.6.5"),
        (LINUX, "390.157", ["2.1"], "8.0.61", None),
        (LINUX, "535.104.05", ["8.0"], "12.2.2", "8.9.7"),
        (LINUX, "565.57.01", ["8.9"], "12.6.3", "9.28.1"),
        (LINUX, "580.95.05", ["9.0"], "13.0.2", "9.28.1"),
        (LINUX, "580.95.05", ["6.1", "8.6"], "12.9.1", "9.10.2"),
        (LINUX, "620.70.06", ["12.0"], "13.5.0", "9.28.1"),
        (WINDOWS, "474.30", ["3.0"], "10.2.89", "7.6.5"),
        (WINDOWS, "342.01", ["1.1"], "6.5.14", None),
        (WINDOWS, "531.14", ["5.2"], "12.1.1", "8.9.7"),
    ],
)
def test_the_automatic_choice(plan, platform, driver, gpus, toolkit, cudnn):
    chosen = plan(platform=platform, driver=driver, gpus=gpus)
    assert (chosen["toolkit"], chosen["libraries"].get("cudnn")) == (toolkit, cudnn)
    assert any(driver in reason for reason in chosen["reasons"])


@pytest.mark.parametrize("typed", ["11.0", "11.0.3", "v11.0", "CUDA-11.0", "cu110", " 11.0 "])
def test_ways_to_type_a_version(plan, typed):
    assert (plan(typed)["name"], plan(typed)["toolkit"]) == ("11.0", "11.0.3")


def test_a_major_takes_its_newest_that_runs_in_full(plan):
    assert plan("11")["toolkit"] == "11.8.0"
    assert plan("11", driver="470.82.01")["toolkit"] == "11.4.4"


@pytest.mark.parametrize(
    ("typed", "machine", "status", "code", "hint"),
    [
        ("12.4", {"driver": "470.82"}, 3, "driver-too-old", "cudaenv install 11.4"),
        ("11.0", {"gpus": ["3.0"], "driver": "470.82"}, 3, "gpu-too-old", "cudaenv install 10.2"),
        ("13.0", {"gpus": ["7.0"]}, 3, "gpu-too-old", "cudaenv install 12.9"),
        ("13.0", {"glibc": "2.17"}, 3, "unavailable", "cudaenv install 12.9"),
        ("12.7", {}, 3, "unknown-version", "did you mean 12.6"),
        ("118", {}, 3, "unknown-version", "did you mean 11.8"),
        ("11.0.9", {}, 3, "unknown-version", "11.0.3"),
        ("4.2", {"platform": WINDOWS}, 3, "unavailable", "--from"),
        ("11,8", {}, 2, "usage", "did you mean 11.8"),
        ("lastest", {}, 2, "usage", "did you mean latest"),
    ],
)
def test_a_refusal_names_the_way_out(plan, typed, machine, status, code, hint):
    error = plan(typed, status=status, **machine)
    assert error["code"] == code and hint in error["hint"]


def test_a_suggestion_respects_a_need_for_ptx(plan):
    error = plan("12.6", "--for", "numba==0.60", driver="535.104.05", status=3)
    assert error["code"] == "driver-too-old" and "here is 12.2:" in error["hint"]


def test_limits_are_warnings_and_force_overrides_a_refusal(plan):
    assert "minor-version" in " ".join(plan("12.6", driver="535.104.05")["warnings"])
    newer_gpu = plan("11.0", gpus=["9.0"])
    assert "PTX" in " ".join(newer_gpu["warnings"]) and newer_gpu["arch"] == ["8.0+PTX"]
    assert "--force" in " ".join(plan("12.4", "--force", driver="470.82")["warnings"])


def test_without_a_driver_a_version_must_be_named(plan):
    assert "--machine" in plan(driver=None, gpus=[], status=3)["hint"]
    assert "no NVIDIA driver" in " ".join(plan("12.6", driver=None, gpus=[])["warnings"])
    assert plan("latest", driver=None, gpus=[])["name"] == "13.5"


def test_several_machines_are_served_together_or_the_conflict_is_named(cudaenv, plan):
    old = cudaenv.machine("535.104.05", ["7.0"], file="old.json", platform=LINUX)
    both = plan("--machine", old, gpus=["9.0"])
    assert (both["toolkit"], both["arch"]) == ("12.2.2", ["7.0", "9.0"])
    assert "old.json" in plan("13.0", "--machine", old, status=3)["message"]
    assert plan("--machine", old, platform=WINDOWS, status=3)["code"] == "conflict"


def test_arch_replaces_the_machines_gpus(plan):
    assert plan("12.6", "--arch", "sm_90a,75", "--arch", "8.6+PTX")["arch"] == [
        "7.5",
        "8.6+PTX",
        "9.0a",
    ]
    assert plan("--arch", "6.1")["name"] == "12.9"
    assert plan("13.0", "--arch", "6.1", status=3)["code"] == "gpu-too-old"
    assert plan("--arch", "ampere", status=2)["code"] == "usage"


def test_cudnn_follows_the_toolkit_the_hashes_and_the_user(plan):
    assert plan("11.0", platform=WINDOWS)["libraries"]["cudnn"] == "8.0.4"
    assert plan("11.8", "--with", "cudnn=9")["libraries"]["cudnn"] == "9.10.2"
    assert plan("11.8", "--with", "CUDNN==8.6")["libraries"]["cudnn"] == "8.6.0"
    assert "cudnn" not in plan("11.8", "--without", "cudnn")["libraries"]
    assert "8.9" in plan("12.6", "--with", "cudnn=7", status=3)["hint"]
    assert plan("12.6", "--with", "cudnn=9.12", gpus=["6.1"], status=3)["code"] == "gpu-too-old"


def test_other_libraries_match_the_toolkit_and_the_gpus(plan):
    everything = ("--with", "nccl,cutensor,cusparselt,cudss,tensorrt")
    assert len(plan("12.6", *everything)["libraries"]) == 6
    assert plan("12.6", "--with", "tensorrt", gpus=["7.0"])["libraries"]["tensorrt"] == "10.4.0"
    assert plan("11.8", "--with", "tensorrt")["libraries"]["tensorrt"] == "10.13.0"
    assert plan("12.6", "--with", "cusparselt", gpus=["7.5"], status=3)["code"] == "gpu-too-old"
    assert plan("12.6", "--with", "nccl", platform=WINDOWS, status=3)["code"] == "unavailable"


def test_profiles_and_single_components(plan):
    def components(*args):
        return {each["component"] for each in plan("12.6", "--without", "gcc", *args)["artifacts"]}

    assert components("--profile", "minimal") == {"nvcc", "cudart", "cccl", "nvrtc"}
    added = components("--profile", "minimal", "--with", "cusolver") - components(
        "--profile", "minimal"
    )
    assert added == {"cusolver", "cublas", "cusparse", "nvjitlink"}
    assert {"nvcc", "cupti"} <= components() - components("--profile", "runtime")
    assert {"gdb", "nsight-compute"} <= components("--profile", "full") - components()
    assert components() - components("--without", "npp") == {"npp"}


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (["--with", "cudn"], "did you mean cudnn"),
        (["--with", "libcublas"], "did you mean cublas"),
        (["--with", "cublas=11"], "toolkit's version"),
        (["--with", "npp", "--without", "npp"], "keep one"),
        (["--name", "../x"], "letters"),
        (["--name", "CON"], "letters"),
        (["--profile", "small"], "minimal"),
    ],
)
def test_a_mistaken_request_is_wrong_usage(plan, args, hint):
    assert hint in plan("12.6", *args, status=2)["hint"]


def test_leaving_out_a_dependency_warns_only_of_what_is_installed(plan):
    warnings = plan("11.0", "--without", "cusparse,curand")["warnings"]
    unmet = [warning for warning in warnings if "--without" in warning]
    assert unmet == ["cuSOLVER needs cusparse, which --without leaves out"]


def test_forward_compatibility_is_not_called_running_in_full(plan):
    assert "in full" not in " ".join(plan("13.1", "--with", "compat", gpus=["9.0"])["reasons"])


def test_a_newer_patch_without_a_sha256_gives_way(plan):
    assert plan("8.0", platform=WINDOWS, gpus=["6.1"])["toolkit"] == "8.0.44"
    assert "MD5" in " ".join(plan("8.0.61", platform=WINDOWS, gpus=["6.1"])["warnings"])
    assert plan("4.1", platform=WINDOWS, gpus=["1.1"], status=1)["code"] == "unverified"


def test_available_gives_a_reason_for_each_release(cudaenv):
    machine = cudaenv.machine("535.104.05", ["6.1"], platform=WINDOWS)
    listed = cudaenv.json("list", "--available", "--machine", machine, env={"CUDAENV_MIRROR": None})
    releases = {each["cuda"]: each for each in listed["releases"]}
    assert all(each["reason"] for each in releases.values())
    assert [releases[cuda]["fits"] for cuda in ("13.0", "12.6", "12.1")] == ["no", "limited", "yes"]
    assert [cuda for cuda, each in releases.items() if each["automatic"]] == ["12.1"]
    assert releases["4.1"]["url"].startswith("https://") and releases["4.1"]["url"].endswith(".msi")
