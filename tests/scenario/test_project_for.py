"""`install --for` on projects: CPU packages, what brings a framework, and the commands left."""

import os
import subprocess

import pytest

from support import archives, pythons
from support.pythons import Layout, Venv

LINUX, WINDOWS = "linux-x86_64", "windows-x86_64"
TORCH = "https://download.pytorch.org/whl"
HASH = "--hash=sha256:" + "0" * 64
CMAKE = """project(Kernels LANGUAGES CXX CUDA)
find_package(CUDAToolkit 11.4 REQUIRED)
set(CMAKE_CUDA_ARCHITECTURES 70 86)
target_link_libraries(kernels CUDA::cufft_static CUDA::nvjpeg)
"""


@pytest.fixture(autouse=True)
def machine(cudaenv):
    cudaenv.use_machine(platform=LINUX)


def arguments(cudaenv, files, more):
    files = {"requirements.txt": files} if isinstance(files, str) else files
    archives.write_tree(cudaenv.cwd, files)
    return "install", "--dry-run", "--for", next(iter(files)), *more


def plan(cudaenv, files, *more):
    return cudaenv.json(*arguments(cudaenv, files, more))


def refusal(cudaenv, files, *more):
    error = cudaenv.error(*arguments(cudaenv, files, more), status=3)
    return f"{error['message']} | {error['hint']}"


def outline(found):
    return found["name"], ".".join(found["toolkit"].split(".")[:2])


def said(found):
    return "\n".join(found["reasons"] + found["warnings"])


def steps(found):
    return [step.replace("'", "").replace('"', "") for step in found["next_steps"]]


def test_a_projects_cuda_chooses_the_variant_and_gives_way(cudaenv):
    pinned = f"--extra-index-url {TORCH}/cu118\ntorch==2.7.1+cu118\ntorchvision\n"
    found = plan(cudaenv, pinned)
    assert outline(found) == ("torch-2.7", "11.8")
    assert "torch==2.7.1+cu118 (requirements.txt, line 2)" in said(found)
    assert steps(found)[0].endswith("/whl/cu118 torch==2.7.1+cu118 torchvision==0.22.1")
    image = {"Dockerfile": "FROM nvidia/cuda:11.8.0-runtime-ubuntu22.04\nRUN pip install torch\n"}
    assert outline(plan(cudaenv, image)) == ("torch-2.7", "11.8")
    cudaenv.use_machine(gpus=["12.0"], platform=LINUX)
    found = plan(cudaenv, pinned)
    assert outline(found) == ("torch-2.7", "12.8") and "has no code for" in said(found)
    assert steps(found)[0].startswith("cudaenv setup ")


def test_a_project_that_setup_installs_gets_a_build_that_runs_in_full(cudaenv):
    def setup_py(*names):
        return {"setup.py": f"from setuptools import setup\nsetup(install_requires={[*names]})\n"}

    cudaenv.use_machine("535.104.05", platform=LINUX)
    found = plan(cudaenv, setup_py("torch"))
    assert outline(found) == ("torch-2.4", "12.1") and "is unpinned" in said(found)
    assert outline(plan(cudaenv, setup_py("torch", "transformers"))) == ("torch-2.7", "11.8")
    assert outline(plan(cudaenv, setup_py("vllm"))) == ("torch-2.10", "12.8")


def test_python_pins_narrow_the_builds(cudaenv):
    text = "from setuptools import setup\nsetup(python_requires='<3.9',\ninstall_requires=[{!r}])\n"
    assert plan(cudaenv, {"setup.py": text.format("torch")})["name"] == "torch-2.4"
    error = refusal(cudaenv, {"setup.py": text.format("torch==2.6.0")})
    assert "Python <3.9 (setup.py, line 2)" in error and "use Python 3.9 to 3.13" in error


def test_packages_without_cuda(cudaenv):
    for text, name, gpu_package in [
        ("tensorflow==1.14.0", "tensorflow-1.14", "tensorflow-gpu uses"),
        ("tensorflow-cpu==2.15.0", "tensorflow-2.15", "; tensorflow uses"),
        ("torch==2.6.0+cpu", "torch-2.6", "a CUDA build of torch uses"),
        (f"-i {TORCH}/cpu\ntorch==2.6.0", "torch-2.6", "a CUDA build of torch uses"),
    ]:
        found = plan(cudaenv, text)
        assert found["name"] == name and gpu_package in " ".join(found["warnings"])
        assert steps(found)[0].startswith("cudaenv setup ")
    found = plan(cudaenv, "faster-whisper\nonnxruntime\nfaiss-cpu\n")
    assert found["name"].startswith("ctranslate2-") and found["libraries"]["cudnn"][0] == "9"
    assert "add --for onnxruntime-gpu" in said(found) and "faiss-gpu" in said(found)
    found = plan(cudaenv, "torch==2.8.0\ntensorflow==1.14.0\n")
    assert found["name"] == "torch-2.8" and "TensorFlow stays without CUDA" in said(found)


def test_packages_that_bring_a_framework(cudaenv):
    found = plan(cudaenv, "numpy\ntorchvision==0.16.1\n")
    assert "PyTorch comes with torchvision==0.16.1 (requirements.txt, line 2)" in said(found)
    assert steps(found)[0].endswith("requirements.txt torch==2.1.1 numpy<2 setuptools<70")
    assert "numpy<2" not in steps(plan(cudaenv, "numpy==2.0.0\ntorch==2.1.1\n"))[0]
    assert refusal(cudaenv, "torch==2.4.0\nvllm==0.8.5\n") == (
        "vllm==0.8.5 (requirements.txt, line 2) needs torch==2.6.0, which contradicts torch==2.4.0"
        ' (requirements.txt, line 1) | "vllm>=0.5.4,<0.6.4" goes with torch 2.4.0'
    )
    found = plan(cudaenv, "torch==9.1.0\n")
    assert found["name"] == "torch-9.1" and "newer than the manifest" in said(found)
    typed = cudaenv.json("install", "--dry-run", "--for", "flash-attn", "--for", "torch==2.8.0")
    assert steps(typed)[0].endswith(" torch==2.8.0") and steps(typed)[1] == "cudaenv add flash-attn"
    cudaenv.use_machine(gpus=["6.1"], platform=LINUX)
    assert "vllm (requirements.txt, line 1) needs compute capability 7.5" in refusal(
        cudaenv, "vllm"
    )
    cudaenv.use_machine("581.15", platform=WINDOWS)
    assert "WSL 2" in refusal(cudaenv, "vllm")


def test_a_refusal_names_the_lines_and_the_smallest_change(cudaenv):
    cudaenv.use_machine(gpus=["12.0"], platform=LINUX)
    error = refusal(cudaenv, "numpy\ntorch==2.4.0\ntorchvision==0.19.0\ntorchaudio\n")
    assert error.startswith("requirements.txt, line 2: torch 2.4.0 (cu121) has no code for")
    assert error.endswith(
        '"torch==2.7.0" in requirements.txt, line 2 and "torchvision==0.22.0" in requirements.txt,'
        " line 3"
    )


def test_a_conflict_names_the_releases_that_would_end_it(cudaenv):
    environment = Layout(cudaenv.cwd / "env").add("ctranslate2", "4.6.3")
    environment.add("onnxruntime-gpu", "1.27.0")
    hint = cudaenv.error("install", "--dry-run", "--for", "env", status=3)["hint"]
    assert "-m pip install 'onnxruntime-gpu>=1.21,<1.27'`" in hint
    error = refusal(cudaenv, "ctranslate2==4.6.3\nonnxruntime-gpu==1.27.0\n")
    assert 'write "onnxruntime-gpu==1.26.*" in requirements.txt, line 2' in error


def test_a_project_with_no_python(cudaenv):
    found = plan(cudaenv, {"CMakeLists.txt": CMAKE})
    assert outline(found) == ("12.9", "12.9") and not found["next_steps"]
    assert {"nvcc:bin", "cufft:static"} <= set(found["parts"])
    assert "cublas:static" not in found["parts"]
    assert "(CMakeLists.txt, line 3) needs CUDA 11.1 to 12.9" in said(found)
    image = {"Dockerfile": "FROM nvidia/cuda:11.8.0-cudnn8-devel-ubuntu22.04\n"}
    found = plan(cudaenv, image)
    assert outline(found) == ("11.8", "11.8") and found["libraries"]["cudnn"][0] == "8"


def test_a_folder_means_the_first_thing_in_it_that_has_a_framework(cudaenv):
    def found(*targets):
        return cudaenv.json("install", "--dry-run", *(x for t in targets for x in ("--for", t)))

    archives.write_tree(cudaenv.cwd, {"requirements.txt": "numpy\n", "CMakeLists.txt": CMAKE})
    environment = Layout(cudaenv.cwd / ".venv")
    assert found(".")["name"] == "12.9"
    environment.add("tensorflow", "2.15.0")
    assert "nvcc:bin" not in found(".")["parts"]
    (cudaenv.cwd / "requirements.txt").write_text("tensorflow==2.4.1\n")
    both = found(".venv", "CMakeLists.txt", "requirements.txt")
    assert outline(both) == ("tensorflow-2.15", "12.2") and not both["next_steps"]
    assert {"nvcc:bin", "nvjpeg:dev", "nvjpeg:lib"} <= set(both["parts"])


def stand_in_indexes(root):
    """PyTorch's index in a mirror, and the user's own, whose builds must not be taken."""
    for name, version in [("torch", "2.7.1"), ("torchvision", "0.22.1")]:
        folder = root / "hosts/download.pytorch.org/whl/cu118" / name
        folder.mkdir(parents=True)
        path = pythons.wheel(folder, name, f"{version}+cu118", requires=["helper"])
        (folder / "index.html").write_text(f'<a href="{path.name}">{path.name}</a>')
        pythons.wheel(root / "own", name, version, requires=["helper"])
    pythons.wheel(root / "own", "helper", "1.0")
    pythons.wheel(root / "own", "other", "1.0", requires=["torch"])


@pytest.mark.linux("runs the real pip")
def test_the_commands_work_as_pasted(cudaenv):
    mirror = cudaenv.root / "a mirror"
    stand_in_indexes(mirror)
    venv = Venv(cudaenv.cwd / "my env")
    found = cudaenv.json(
        *arguments(cudaenv, "torch>=2.7,<2.8\ntorchvision\nother\n", ["11.8"]),
        *("--python", venv.root),
        env={"CUDAENV_MIRROR": mirror},
    )
    own = (mirror / "own").as_uri()
    variables = {"PATH": os.environ["PATH"], "PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": own}
    first, second = found["next_steps"]
    subprocess.run(first, shell=True, env=variables | {"PIP_FIND_LINKS": ""}, check=True)
    subprocess.run(second, shell=True, env=variables | {"PIP_NO_INDEX": "1"}, check=True)
    code = "import torch, torchvision, helper, other; print(torch.version, torchvision.version)"
    assert venv.run("-c", code) == "2.7.1+cu118 0.22.1+cu118"


def test_the_command_suits_the_environment_and_the_mirror(cudaenv):
    def commands(target, **options):
        return steps(
            cudaenv.json("install", "--dry-run", "--for", target, "--python", root, **options)
        )

    environment = Layout(root := cudaenv.cwd / "env")
    (root / "pyvenv.cfg").write_text("home = /usr/bin\nuv = 0.9.0\nversion_info = 3.11.4\n")
    first, second = commands("torch==2.6.0+cu126", env={"CUDAENV_MIRROR": "http://127.0.0.1:9/m"})
    assert first.startswith("uv pip install --python ") and second.endswith(" torch==2.6.0+cu126")
    assert "127.0.0.1:9/m/hosts/download.pytorch.org/whl/cu126 --trusted-host 127.0.0.1:9" in first
    assert "jaxlib==0.4.20+cuda12.cudnn89" in commands("jax==0.4.20")[0]
    environment.add("torch", "2.6.0+cpu", {"torch/version.py": "cuda = None\n"})
    assert commands("torch==2.6.0")[0].endswith("--no-deps --force-reinstall torch==2.6.0")


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"Dockerfile": "FROM nvcr.io/nvidia/pytorch:23.10-py3"}, "torch-2.1"),
        ({"Dockerfile": "FROM nvcr.io/nvidia/tensorflow:22.04-tf2-py3"}, "tensorflow-2.8"),
        ({"Dockerfile": "FROM tensorflow/tensorflow:2.5.0-gpu"}, "tensorflow-2.5"),
        ({"requirements.txt": "torch\ntriton==2.1.0"}, "torch-2.1"),
        ({"requirements.txt": "tensorflow\nnumpy==1.21.6"}, "tensorflow-2.11"),
        ({"requirements.txt": "tensorflow==2.7.0\nnumpy==1.18.5"}, "tensorflow-2.7"),
        ({"requirements.txt": "bitsandbytes==0.40.0"}, "torch-2.4"),
        ({"requirements.txt": "vit-pytorch"}, "torch-2.14"),
        ({"requirements.txt": "tensorflow-gpu>=1.0"}, "tensorflow-2.11"),
        (
            {"requirements.txt": f"tensorflow==2.12.0 {HASH}\njax==0.4.13 {HASH}"},
            "tensorflow-2.12",
        ),
    ],
)
def test_what_tells_a_release_without_naming_it(cudaenv, files, name):
    assert plan(cudaenv, files)["name"] == name


def test_files_in_a_folder_of_the_projects_name(cudaenv):
    files = {"my_app/requirements.txt": "torch==2.4.0", "other/requirements.txt": "torch==2.5.0"}
    archives.write_tree(cudaenv.cwd / "My-App-main", files)
    assert cudaenv.json("install", "--dry-run", "--for", "./My-App-main")["name"] == "torch-2.4"


def test_a_pin_that_the_project_does_not_demand_gives_way(cudaenv):
    files = {"requirements.in": "torch\n", "Dockerfile": "FROM pytorch/pytorch:2.1.2-cuda12.1"}
    archives.write_tree(cudaenv.cwd / "app", files)
    command = ("install", "--dry-run", "--for", "./app")
    assert cudaenv.json(*command)["name"] == "torch-2.1"
    cudaenv.use_machine(gpus=["12.0"], platform=LINUX)
    assert "does not demand that release" in said(cudaenv.json(*command))
    (cudaenv.cwd / "app/requirements.in").write_text("torch==2.1.2")
    assert cudaenv.error(*command, status=3)["code"] == "gpu-too-new"
    assert "./app" in cudaenv.error("install", "--for", "app", status=3)["hint"]


SETUP = "from setuptools import setup\n"
EXTENSION = f"""{SETUP}import os, torch
os.environ["TORCH_CUDA_ARCH_LIST"] = "3.7+PTX;7.5"
setup(ext_modules=[CUDAExtension("ops", ["a.cu"])])
"""
TABLE = f"""{SETUP}_deps = ["peft==0.1", "torch==2.6.0", "torchvision==0.21.0"]
setup(install_requires=[deps["%s"]])
"""
DEFAULT = """project(Kernels CUDA)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES %s)
endif()
"""


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"setup.py": EXTENSION}, ("torch-2.0", "11.7")),
        ({"requirements.txt": "./ops", "ops/setup.py": EXTENSION}, ("torch-2.0", "11.7")),
        ({"setup.py": TABLE % "torchvision"}, ("torch-2.6", "12.4")),
        ({"setup.py": TABLE % "peft"}, ("torch-2.6", "12.4")),
        ({"CMakeLists.txt": DEFAULT % "70 86"}, ("12.9", "12.9")),
        ({"CMakeLists.txt": DEFAULT % "native"}, ("13.0", "13.0")),
        ({"CMakeLists.txt": DEFAULT % "70" + "set(L CUDA::nvToolsExt)"}, ("12.8", "12.8")),
        ({"CMakeLists.txt": DEFAULT % "30"}, ("13.0", "13.0")),
        ({"requirements.txt": "torch==2.11.0+cu128\nvllm==0.26.0+cu129"}, ("torch-2.11", "12.8")),
    ],
)
def test_what_a_build_script_implies(cudaenv, files, wanted):
    assert outline(plan(cudaenv, files)) == wanted


@pytest.mark.parametrize(
    ("driver", "gpu", "wanted"),
    [
        ("580.95.05", "8.6", ("torch-2.9", "13.0")),
        ("570.86.10", "8.6", ("torch-2.8", "12.8")),
        ("580.95.05", "6.1", ("torch-2.8", "12.6")),
        ("535.104.05", "8.6", ("torch-2.7", "11.8")),
    ],
)
def test_the_gpu_group_that_suits_the_machine(cudaenv, driver, gpu, wanted):
    pins = {"cpu": "2.9.0", "cu118": "2.7.1", "cu128": "2.8.0", "cu130": "2.9.0"}
    groups = "".join(f'{name} = ["torch=={pin}+{name}"]\n' for name, pin in pins.items())
    files = {"pyproject.toml": f'[project]\nname = "a"\n[project.optional-dependencies]\n{groups}'}
    cudaenv.use_machine(driver, gpus=[gpu], platform=LINUX)
    assert outline(plan(cudaenv, files)) == wanted
