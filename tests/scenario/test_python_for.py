"""`install --for`: from a requirement, a file or an environment to a plan."""

import subprocess

import pytest

from support import pythons
from support.pythons import Layout

LINUX, WINDOWS = "linux-x86_64", "windows-x86_64"
TORCH_VERSION = "__all__ = ['debug', 'cuda', 'hip']\ndebug = False\ncuda: Optional[str] = {!r}\n"
BUILD_INFO = "tensorflow/python/platform/build_info.py"


@pytest.fixture(autouse=True)
def machine(cudaenv):
    cudaenv.use_machine(platform=LINUX)


def plan(cudaenv, *targets, more=()):
    return cudaenv.json("install", "--dry-run", *(x for t in targets for x in ("--for", t)), *more)


def refusal(cudaenv, *args, status=3):
    error = cudaenv.error("install", "--dry-run", "--for", *args, status=status)
    return error["code"], f"{error['message']} | {error['hint']}"


def outline(found):
    cudnn = found["libraries"].get("cudnn", "")
    return found["name"], ".".join(found["toolkit"].split(".")[:2]), cudnn[:1]


def step(found):
    """The arguments of the last command. A maker's index comes in one before it."""
    return found["next_steps"][-1].replace("'", "").replace('"', "").split(" -m pip install ")[1]


@pytest.mark.parametrize(
    ("typed", "expected", "to_install"),
    [
        ("tensorflow==2.4.1", ("tensorflow-2.4", "11.0", "8"), "tensorflow==2.4.1 protobuf<3.21"),
        ("TensorFlow = 2.10", ("tensorflow-2.10", "11.2", "8"), "tensorflow==2.10.* numpy<2"),
        (
            "tensorflow>=2.12,<2.14",
            ("tensorflow-2.13", "11.8", "8"),
            "tensorflow==2.13.*",
        ),
        (
            "tensorflow==2.0.4",
            ("tensorflow-2.0", "10.0", "7"),
            "tensorflow-gpu==2.0.4 protobuf<3.21 numpy<1.20",
        ),
        (
            "tensorflow[and-cuda]==2.18.0",
            ("tensorflow-2.18", "12.5", ""),
            "tensorflow[and-cuda]==2.18.0",
        ),
        ("torch==2.7.0+cu128", ("torch-2.7", "12.8", ""), "torch==2.7.0+cu128"),
        ("pytorch==2.6.0", ("torch-2.6", "12.4", ""), "torch==2.6.0"),
        ("onnxruntime_gpu==1.20", ("onnxruntime-1.20", "12.9", "9"), "onnxruntime-gpu==1.20"),
        (
            "onnxruntime-gpu==1.18.1",
            ("onnxruntime-1.18", "11.8", "8"),
            "onnxruntime-gpu==1.18.1 numpy<2",
        ),
        ("jax==0.4.20", ("jax-0.4", "12.2", "8"), "jax[cuda12_local]==0.4.20 numpy<2 scipy<1.13"),
        ("jax[cuda13]==0.8.0", ("jax-0.8", "13.0", ""), "jax[cuda13]==0.8.0"),
        ("cupy-cuda110", ("cupy-12.3", "11.0", ""), "cupy-cuda110>=12.0.0,<12.3.1"),
        (
            "ctranslate2==4.4.0",
            ("ctranslate2-4.4", "12.2", "8"),
            "ctranslate2==4.4.0",
        ),
        ("tensorrt-cu12==10.3.0", ("tensorrt-10.3", "12.5", ""), "tensorrt-cu12==10.3.0"),
        ("numba==0.60.0", ("numba-0.60", "12.9", ""), "numba==0.60.0"),
        ("pycuda==2024.1", ("pycuda-2024.1", "12.9", ""), "--no-cache-dir pycuda==2024.1"),
    ],
)
def test_a_requirement_gets_its_toolkit_and_the_command_that_remains(
    cudaenv, typed, expected, to_install
):
    found = plan(cudaenv, typed)
    assert (outline(found), step(found)) == (expected, to_install)


def test_tensorflow_gets_libraries_and_ptxas_but_no_compiler(cudaenv):
    found = plan(cudaenv, "tensorflow==2.15.0")
    assert {"cublas:lib", "cusolver:lib", "cudnn:lib", "nvcc:jit"} <= set(found["parts"])
    assert not {"nvcc:bin", "cublas:dev", "npp:lib"} & set(found["parts"])
    assert not found["own_libraries"]


def test_pytorch_gets_its_own_nvcc_and_headers_even_on_an_older_driver(cudaenv):
    cudaenv.use_machine("535.104.05", platform=LINUX)
    found = plan(cudaenv, "torch==2.7.1")
    assert outline(found) == ("torch-2.7", "12.6", "")
    assert {"nvcc:bin", "cublas:dev", "cusparse:dev"} <= set(found["parts"])
    assert "cublas:lib" not in found["parts"] and found["own_libraries"]


def test_needs_are_solved_together_or_the_conflict_is_named(cudaenv):
    found = plan(cudaenv, "tensorflow==2.13.0", "torch")
    assert outline(found) == ("tensorflow-2.13+torch-2.7", "11.8", "8")
    assert "/whl/cu118" in found["next_steps"][0]
    assert step(found) == "tensorflow==2.13.0 torch==2.7.*"
    same_cudnn = ("tensorflow-2.15+ctranslate2-4.4", "12.2", "8")
    assert outline(plan(cudaenv, "tensorflow==2.15.0", "ctranslate2<4.6")) == same_cudnn
    code, text = refusal(cudaenv, "tensorflow==2.4.1", "--for", "onnxruntime-gpu==1.22")
    assert code == "conflict" and "tensorflow 2.4.1" in text and "onnxruntime 1.22" in text


def test_a_named_toolkit_or_the_gpu_picks_the_variant(cudaenv):
    assert step(plan(cudaenv, "torch==2.6.0", more=["12.6"])) == "torch==2.6.0+cu126"
    cudaenv.use_machine(gpus=["12.0"], platform=LINUX)
    found = plan(cudaenv, "torch==2.7.1")
    assert step(found) == "torch==2.7.1+cu128"
    assert any("has no code for" in reason for reason in found["reasons"])


@pytest.mark.parametrize(
    ("driver", "gpu", "platform", "args", "code", "fix"),
    [
        ("580.95", "12.0", LINUX, ["torch==2.4.0"], "gpu-too-new", '"torch==2.7.0+cu128" runs'),
        ("470.82", "3.5", LINUX, ["tensorflow==2.18"], "gpu-too-old", '"tensorflow==2.14.*" runs'),
        ("470.82", "7.5", LINUX, ["torch==2.5.1+cu124"], "driver-too-old", '"torch==2.5.1+cu118"'),
        (
            "581.15",
            "8.6",
            WINDOWS,
            ["tensorflow==2.15"],
            "unavailable",
            '2.10.*" runs here; or use WSL',
        ),
        ("581.15", "8.6", WINDOWS, ["jax"], "unavailable", "no known release of JAX runs here"),
        (
            "580.95",
            "8.6",
            LINUX,
            ["tensorflow==2.4.1", "--python", "3.11"],
            "unavailable",
            'only for 3.6 to 3.8 | "tensorflow==2.12.*" runs',
        ),
        ("580.95", "8.6", LINUX, ["torch==1.99"], "unknown-version", "1.12, 1.13, 2.0 and 2.1"),
        ("580.95", "8.6", LINUX, ["torch==2.7.0+cpu"], "unknown-version", "cu126, cu128 and cu118"),
        ("580.95", "8.6", LINUX, ["tensorflwo"], "unknown-version", "did you mean tensorflow?"),
    ],
)
def test_a_refusal_names_what_would_do(cudaenv, driver, gpu, platform, args, code, fix):
    cudaenv.use_machine(driver, [gpu], platform=platform)
    found, text = refusal(cudaenv, *args)
    assert found == code and fix in text


def test_force_plans_what_cannot_run_with_a_warning(cudaenv):
    cudaenv.use_machine(gpus=["12.0"], platform=LINUX)
    found = plan(cudaenv, "torch==2.4.0", more=["--force"])
    assert found["name"] == "torch-2.4" and "has no code for" in " ".join(found["warnings"])


@pytest.mark.parametrize(
    ("name", "version", "files", "requires", "expected"),
    [
        (
            "torch",
            "2.7.1",
            {"torch/version.py": TORCH_VERSION.format("12.8")},
            [],
            ("torch-2.7", "12.8", ""),
        ),
        (
            "torch",
            "9.1.0",
            {"torch/version.py": TORCH_VERSION.format("12.9")},
            [],
            ("torch-9.1", "12.9", ""),
        ),
        (
            "tensorflow",
            "9.0.0rc1",
            {BUILD_INFO: "OrderedDict([('cuda_version', '12.8.1'), ('cudnn_version', '9')])"},
            [],
            ("tensorflow-9.0", "12.8", "9"),
        ),
        (
            "tensorflow",
            "2.15.0",
            {BUILD_INFO: "{'cuda_version': '11.8', 'cudnn_version': '8'}"},
            [],
            ("tensorflow-2.15", "11.8", "8"),
        ),
        ("jax-cuda12-plugin", "9.2.0", {}, [], ("jax-9.2", "12.9", "9")),
        ("jaxlib", "0.4.20+cuda11.cudnn86", {}, [], ("jax-0.4", "11.8", "8")),
        ("cupy-cuda111", "9.6.0", {}, [], ("cupy-9.6", "11.1", "")),
        ("tensorrt", "99.0.0", {}, ["tensorrt_cu12==99.0.0"], ("tensorrt-99.0", "12.9", "")),
    ],
)
def test_an_installed_package_is_read_and_never_imported(
    cudaenv, name, version, files, requires, expected
):
    environment = Layout(cudaenv.cwd / "my env").add(name, version, files, requires)
    found = plan(cudaenv, "my env")
    assert (outline(found), found["next_steps"]) == (expected, [])
    assert outline(plan(cudaenv, environment.program)) == expected


@pytest.mark.parametrize("conda", [False, True])
def test_windows_layouts_and_their_build_records(cudaenv, conda):
    cudaenv.use_machine("581.15", platform=WINDOWS)
    record = "OrderedDict([('cuda_version', '64_112'), ('cudnn_version', '64_8')])"
    environment = Layout(cudaenv.cwd / "env", "3.10", windows=True, conda=conda)
    assert "only for 3.6 to 3.8" in refusal(cudaenv, "tf==2.4", "--python", environment.program)[1]
    environment.add("tensorflow", "2.10.1", {BUILD_INFO: record})
    assert outline(plan(cudaenv, environment.root)) == ("tensorflow-2.10", "11.2", "8")
    assert step(plan(cudaenv, "torch==2.7.1")) == "torch==2.7.1+cu126"


@pytest.mark.linux("builds an ELF file")
def test_a_binding_is_known_by_the_libraries_that_it_names(cudaenv):
    environment = Layout(cudaenv.cwd / "env").add("pycuda", "2018.1", {"pycuda/__init__.py": ""})
    pythons.shared_library(cudaenv.root / "libcurand.so.9.2", 1)
    binary = environment.site / "pycuda/_driver.cpython-311-x86_64-linux-gnu.so"
    command = ["cc", "-shared", "-Wl,--no-as-needed", cudaenv.root / "libcurand.so.9.2"]
    subprocess.run([*command, "-o", binary], check=True)
    cudaenv.use_machine(gpus=["6.1"])
    assert outline(plan(cudaenv, "env")) == ("pycuda-2018.1", "9.2", "")


def test_libraries_beside_a_framework_are_its_own(cudaenv):
    wheels = Layout(cudaenv.cwd / "wheels").add("tensorflow", "2.18.0")
    assert not plan(cudaenv, wheels.root)["own_libraries"]
    assert plan(cudaenv, wheels.add("nvidia-cublas-cu12", "12.5.3.2").root)["own_libraries"]
    conda = Layout(cudaenv.cwd / "conda", conda=True).add("cupy", "12.3.0")
    for name in ("cupy-12.3.0-py311_0.json", "libcublas-12.0.1.189-0.json"):
        (conda.root / "conda-meta" / name).touch()
    assert plan(cudaenv, conda.root)["own_libraries"]


@pytest.mark.parametrize(("bindings", "toolkit"), [("12.9.4", "12.9"), ("13.0.3", "13.0")])
def test_a_wheel_for_several_toolkits_follows_its_installed_companion(cudaenv, bindings, toolkit):
    requires = ["cuda-bindings>=12.9.1", "nvidia-nvjitlink-cu12; extra == 'cu12'"]
    environment = Layout(cudaenv.cwd / "env").add("numba-cuda", "0.30.4", requires=requires)
    environment.add("cuda-bindings", bindings)
    assert outline(plan(cudaenv, "env")) == ("numba-cuda-0.30", toolkit, "")


def test_no_command_remains_for_what_is_installed(cudaenv):
    Layout(cudaenv.cwd / "env").add("tensorflow", "2.15.0")
    assert plan(cudaenv, "tensorflow==2.15.0", "env")["next_steps"] == []
    assert step(plan(cudaenv, "tensorflow==2.15.1", "env")) == "tensorflow==2.15.1"


def test_environments_that_cannot_use_the_gpu(cudaenv):
    environment = Layout(cudaenv.cwd / "env").add("numpy", "2.0.0")
    assert "holds no framework" in refusal(cudaenv, "env")[1]
    environment.add("torch", "2.7.1+cpu", {"torch/version.py": TORCH_VERSION.format(None)})
    assert "torch 2.7.1+cpu is a build without CUDA" in refusal(cudaenv, "env")[1]
    environment.add("jaxlib", "0.6.0").add("numba", "0.60.0").add("ctranslate2", "4.5.0")
    found = plan(cudaenv, "env")
    assert found["name"] == "ctranslate2-4.5"
    assert sum("without CUDA" in warning for warning in found["warnings"]) == 2


def test_wheels(cudaenv):
    files = {"torch/version.py": TORCH_VERSION.format("11.8")}
    tags = "cp311-cp311-manylinux_2_28_x86_64"
    path = pythons.wheel(cudaenv.cwd, "torch", "2.7.1", files, tags=tags)
    found = plan(cudaenv, path.name)
    assert outline(found) == ("torch-2.7", "11.8", "") and step(found).endswith(path.name)
    assert "is not for Python 3.12" in refusal(cudaenv, path, "--python", "3.12")[1]
    other = pythons.wheel(cudaenv.cwd, "vision", "0.21+cu126", requires=["torch (==2.6.0)"])
    assert outline(plan(cudaenv, other)) == ("torch-2.6", "12.6", "")
    path.write_bytes(path.read_bytes()[:-30])
    assert refusal(cudaenv, path, status=1)[0] == "bad-archive"
    cudaenv.use_machine("581.15", platform=WINDOWS)
    assert f"is not for {WINDOWS}" in refusal(cudaenv, path)[1]


REQUIREMENTS = """# Für die GPU
--extra-index-url https://wheels.example/whl/cu118
-r more/base.txt
-e git+https://code.example/tool.git#egg=tool
./local-package
NumPy >= 1.20  # torch==1.4
Torch[opt-einsum]>=2.1 \\
    ; python_version >= "3"
tensorflow==2.4.1; python_version < "3.9"
tensorflow-gpu==2.0; sys_platform == 'win32' and (python_version >= "3" or os_name == "nt")
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_requirements_files_as_people_save_them(cudaenv, encoding, newline):
    files = {
        "requirements.txt": REQUIREMENTS,
        "more/base.txt": "-r ../requirements.txt\n--constraint=limits.txt\nnumba\n",
        "more/limits.txt": "torch<2.4\njax==0.4.1\n",
    }
    (cudaenv.cwd / "more").mkdir()
    for name, text in files.items():
        (cudaenv.cwd / name).write_text(text, encoding, newline=newline)
    found = plan(cudaenv, "requirements.txt", more=["--python", "3.11"])
    assert outline(found) == ("torch-2.3", "11.8", "")
    assert step(found).endswith("requirements.txt torch[opt-einsum]==2.3.*")
    older = plan(cudaenv, ".", more=["--python", "3.8"])
    assert outline(older) == ("torch-2.3+tensorflow-2.4", "11.0", "8")


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("numpy\ntorch=>2\n", 1, 'line 2: "torch=>2" is not a requirement'),
        ("torch; python_version <\n", 1, "is not a marker"),
        ("-r absent.txt\n", 1, "absent.txt"),
        ("numpy\n", 3, "requires no framework"),
        (
            "torch==2.6.0\ntorch==2.7.0\n",
            3,
            "line 2) contradicts torch==2.6.0 (requirements.txt, line 1)",
        ),
        ("#" * 5_000_000, 1, "requirements.txt"),
    ],
    ids=["syntax", "marker", "include", "none", "contradiction", "huge"],
)
def test_a_bad_requirements_file(cudaenv, text, status, message):
    (cudaenv.cwd / "requirements.txt").write_text(text)
    assert message in refusal(cudaenv, "requirements.txt", status=status)[1]


def test_a_path_that_is_missing_or_of_another_kind(cudaenv):
    assert "does not exist" in refusal(cudaenv, "requirements.txt", status=1)[1]
    (cudaenv.cwd / "pyproject.toml").touch()
    assert "requires no framework" in refusal(cudaenv, "pyproject.toml")[1]
    (cudaenv.cwd / "torch").mkdir()
    assert plan(cudaenv, "torch")["name"].startswith("torch-")
