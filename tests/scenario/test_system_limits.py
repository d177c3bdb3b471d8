"""Plans for an old glibc, for Arm, and with the libraries that a framework loads."""

import pytest

from support import archives
from support.catalog import artifact

pytestmark = pytest.mark.linux("it only plans, and for every platform")
GIB = 1024**3


@pytest.fixture
def plan(cudaenv):
    cudaenv.env |= {"CUDAENV_SOURCES": "wheels,nvidia"}

    def run(*args, driver="580.95.05", gpus=("8.0",), status=0, **more):
        machine = cudaenv.machine(driver, gpus, **more)
        result = cudaenv.json("install", "--dry-run", "--machine", machine, *args, status=status)
        return result.get("error", result)

    return run


def about_glibc(plan):
    return [warning for warning in plan["warnings"] if "glibc" in warning]


@pytest.mark.parametrize("source", ["nvidia", "wheels"])
def test_an_old_glibc_gets_libraries_that_load(plan, source):
    request = ("12.6", "--source", source, "--with", "cutensor,cusparselt,cudss")
    old = plan(*request, glibc="2.17")
    series = {name: version.rsplit(".", 1)[0] for name, version in old["libraries"].items()}
    assert (series["cudnn"], series["cusparselt"], series["cudss"]) == ("9.3", "0.6", "0.5")
    assert series["cutensor"] in ("2.0", "2.1") and about_glibc(old) == []
    assert any("later ones need glibc 2.27" in reason for reason in old["reasons"])
    assert not plan(*request, glibc="2.27")["libraries"]["cudnn"].startswith("9.3.")


@pytest.mark.parametrize("source", ["nvidia", "wheels"])
def test_an_old_glibc_gets_a_toolkit_whose_libraries_load(plan, source):
    old = plan("--source", source, glibc="2.17")
    assert (old["name"], about_glibc(old)) == ("12.6", [])
    assert any("not CUDA 12.8" in each and "glibc 2.27" in each for each in old["reasons"])
    assert plan("--source", source, "--profile", "minimal", glibc="2.17")["name"] == "12.9"
    assert plan("--source", source, gpus=["12.0"], glibc="2.17")["name"] == "12.9"


@pytest.mark.parametrize("source", ["nvidia", "wheels"])
def test_a_toolkit_whose_libraries_need_a_newer_glibc_says_so(plan, source):
    warnings = about_glibc(plan("12.9", "--source", source, glibc="2.17"))
    assert any("cublas" in warning and "2.27" in warning for warning in warnings)
    assert about_glibc(plan("12.9", "--source", source, "--profile", "minimal", glibc="2.17")) == []
    assert about_glibc(plan("12.9", "--source", source, glibc="2.27")) == []


def test_pytorch_on_an_old_glibc(plan):
    assert plan("--for", "torch", glibc="2.17")["next_steps"][0].endswith("'torch==2.6.*'")
    error = plan("--for", "torch==2.8.0", glibc="2.17", status=3)
    assert "needs glibc 2.28" in error["message"] and "torch==2.6.*" in error["hint"]
    assert plan("--for", "torch==2.8.0", glibc="2.28")["name"] == "torch-2.8"


@pytest.mark.parametrize(
    ("release", "requirement", "index"),
    [
        ("2.5.1", "torch==2.5.1", "cu124"),
        ("2.7.1", "torch==2.7.1+cu128", "cu128"),
        ("2.8.0", "torch==2.8.0+cu129", "cu129"),
        ("2.11.0", "torch==2.11.0", None),
    ],
)
def test_pytorch_on_an_arm_server_is_a_build_with_cuda(plan, release, requirement, index):
    chosen = plan("--for", f"torch=={release}", platform="linux-sbsa", gpus=["9.0"])
    *first, last = chosen["next_steps"]
    assert last == f"python -m pip install {requirement}"
    assert [f"/whl/{index}" in step for step in first] == ([True] if index else [])


def test_pytorch_with_no_build_for_the_arm_machine_is_refused(plan):
    error = plan("--for", "torch==2.3.0", platform="linux-sbsa", gpus=["9.0"], status=3)
    assert "on Arm" in error["message"] and "torch==2.4" in error["hint"]
    orin = {"platform": "linux-aarch64", "driver": "540.4.0", "gpus": ["8.7"], "l4t": "36.4"}
    assert "JetPack" in plan("--for", "torch", **orin, status=3)["hint"]
    assert "8.7" in plan("--for", "torch==2.9.0+cu126", **orin, status=3)["message"]
    orin |= {"platform": "linux-sbsa", "driver": "595.45.04", "l4t": "39.1"}
    assert plan("--for", "torch==2.12.0", **orin)["next_steps"][0].endswith("+cu132")


def test_a_jetsons_own_pytorch_is_served(cudaenv, plan):
    site = cudaenv.cwd / "venv/lib/python3.10/site-packages"
    files = {
        "torch-2.3.0.dist-info/METADATA": "Name: torch\nVersion: 2.3.0\n",
        "torch/version.py": "cuda = '12.6'\n",
        "../../../pyvenv.cfg": "version = 3.10.12\n",
    }
    archives.write_tree(site, files)
    orin = {"platform": "linux-aarch64", "driver": "540.4.0", "gpus": ["8.7"], "l4t": "36.4"}
    assert plan("--for", "./venv", **orin)["toolkit"].startswith("12.6.")


def test_tensorflow_gets_the_tensorrt_that_it_loads(cudaenv, plan):
    assert "tensorrt" not in plan("--for", "tensorflow==2.15.0")["libraries"]
    cudaenv.env["CUDAENV_MIRROR"] = None
    chosen = plan("--for", "tensorflow==2.15.0", "--with", "tensorrt")
    assert chosen["libraries"]["tensorrt"] == "8.6.1"
    folder = "developer.nvidia.com/downloads/compute/machine-learning/tensorrt/secure/8.6.1/tars"
    assert artifact(chosen, "tensorrt")["url"].startswith(f"https://{folder}/TensorRT-8.6.1.6")
    assert any("without its Python wheels" in reason for reason in chosen["reasons"])
    older = plan("--for", "tensorflow==2.10.0", "--with", "tensorrt")
    assert any("asks for TensorRT 7" in warning for warning in older["warnings"])


def test_windows_has_the_cudnn_that_tensorflow_2_3_loads(plan):
    chosen = plan("--for", "tensorflow==2.3.0", platform="windows-x86_64", gpus=["7.5"])
    assert (chosen["toolkit"], chosen["libraries"]) == ("10.1.243", {"cudnn": "7.6.5"})


def test_a_refusal_names_the_series_as_well_as_its_first_release(plan):
    error = plan("--for", "tensorflow==2.3.0", "--with", "cudnn=8", gpus=["7.5"], status=3)
    assert "7.6 or a later 7.x" in error["message"]


@pytest.mark.parametrize("platform", ["linux-x86_64", "windows-x86_64"])
@pytest.mark.parametrize(("toolkit", "has_them"), [("11.4", True), ("11.7", True), ("11.8", False)])
def test_the_profilers_headers_come_from_nvprof_before_11_8(plan, platform, toolkit, has_them):
    def names(profile):
        chosen = plan(toolkit, "--profile", profile, "--source", "nvidia", platform=platform)
        assert "nvprof:bin" not in chosen["parts"]
        return [each["name"] for each in chosen["artifacts"]]

    assert ("cuda_nvprof" in names("minimal")) == has_them
    assert "cuda_nvprof" not in names("runtime")


def test_an_unsized_cudnn_8_counts_as_large(plan):
    sizes = [plan("11.0", *more)["peak_bytes"] for more in ([], ["--without", "cudnn"])]
    assert sizes[0] - sizes[1] > 3 * GIB


def test_the_terms_are_named_before_anything_is_downloaded(cudaenv):
    cudaenv.use_machine()
    said = cudaenv("install", "12.6", "--dry-run").text
    assert "downloading or using" in said
    assert "docs.nvidia.com/cuda/eula" in said and "cudnn/sla" in said and "tensorrt" not in said
    for command in ("mirror", "bundle"):
        assert "inside your organisation" in cudaenv(command, "--help").text
