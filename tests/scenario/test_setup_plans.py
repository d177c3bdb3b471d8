"""What `setup` plans, which needs no Python, and projects that have none."""

import pytest

from support import archives

CMAKE = """
project(Sample LANGUAGES CXX CUDA)
set(CMAKE_CUDA_ARCHITECTURES 70 86)
"""


@pytest.fixture
def plan(cudaenv):
    """Plans for the other system, where no Python of this machine counts."""
    other = "linux-x86_64" if cudaenv.target.platform.startswith("windows") else "windows-x86_64"
    cudaenv.use_machine(platform=other)

    def plan(files, *args, **options):
        archives.write_tree(cudaenv.cwd, files)
        return cudaenv.json("setup", "--dry-run", *args, **options)

    return plan


@pytest.mark.parametrize(
    ("files", "python"),
    [
        ({"requirements.txt": "tensorflow==2.4.1"}, "3.8"),
        ({"requirements.txt": "torch==2.4.0"}, "3.12"),
        ({"requirements.txt": "torch\nnumpy==1.21.5"}, "3.10"),
        ({"requirements.txt": "torch", ".python-version": "3.11.4\r\n"}, "3.11"),
        ({"environment.yml": "dependencies: [pytorch, cudatoolkit=11.3]"}, "3.10"),
        ({"requirements.txt": "torch", "Dockerfile": "FROM pytorch/pytorch:1.12.1"}, "3.10"),
        ({"environment.yml": "dependencies: [python=3.9.5, pytorch]"}, "3.9"),
    ],
)
def test_the_python_that_the_pins_allow(plan, files, python):
    assert plan(files)["python"] == python


def test_a_python_that_the_pins_rule_out(plan):
    error = plan({"requirements.txt": "tensorflow==2.4.1"}, "--python", "3.12", status=3)["error"]
    assert "Python 3.12 does not suit" in error["message"] and "3.6 to 3.8" in error["message"]


def test_windows_takes_torch_from_its_own_index(cudaenv):
    cudaenv.use_machine(platform="windows-x86_64")
    archives.write_tree(cudaenv.cwd, {"requirements.txt": "torch==2.7.1\ntorchvision\n"})
    made = cudaenv.json("setup", "--dry-run", "--python", "3.12", status=None)
    if cudaenv.target.platform.startswith("windows"):
        assert "install uv or micromamba" in made["error"]["hint"]
        return
    step = made["steps"][1]
    assert step[0].endswith("Scripts/python.exe")
    assert "/hosts/download.pytorch.org/whl/cu12" in step[step.index("--index-url") + 1]
    assert [word.split("==")[0] for word in step[-2:]] == ["torch", "torchvision"]
    assert "cannot be made here" in cudaenv("setup", "--yes", status=1).text


def test_a_project_with_no_python_gets_just_its_toolkit(cudaenv, catalog):
    archives.write_tree(cudaenv.cwd, {"CMakeLists.txt": CMAKE})
    catalog.stock(command="setup")
    done = cudaenv.json("setup", "--yes")
    assert (done["name"], done["python"]) == ("12.9", None)
    assert [path.name for path in cudaenv.cwd.iterdir()] == ["CMakeLists.txt"]
    assert cudaenv.json("setup")["changed"] is False
    cudaenv("lock")
    assert cudaenv.json("sync", "--dry-run")["toolkit"] == done["toolkit"]


def test_a_folder_with_nothing_known(cudaenv):
    said = cudaenv("setup", status=1).text
    assert all(name in said for name in ("requirements", "pyproject.toml", "CMakeLists.txt"))
    assert "does not exist" in cudaenv("setup", "absent", status=1).text
    archives.write_tree(cudaenv.cwd, {"requirements.txt": "tqdm", ".venv/notes.txt": "mine"})
    assert "is not a virtual environment" in cudaenv("setup", "--yes", status=1).text
    assert (cudaenv.cwd / ".venv/notes.txt").read_text() == "mine"


def test_an_old_images_cuda_gives_way_to_the_framework(plan):
    files = {"requirements.txt": "ctranslate2==4.5.0", "Dockerfile": "FROM nvidia/cuda:11.8.0-base"}
    assert plan(files)["toolkit"].startswith("12.")


def test_a_lock_decides_the_build_whatever_an_image_says(cudaenv):
    locked = f"torch==2.8.0 --hash=sha256:{'0' * 64}"
    files = {"requirements.in": locked, "Dockerfile": "FROM nvidia/cuda:12.6.3-base"}
    archives.write_tree(cudaenv.cwd, files)
    cudaenv.use_machine(platform="linux-x86_64")
    assert cudaenv.json("install", "--dry-run", "--for", ".")["toolkit"].startswith("12.8")
