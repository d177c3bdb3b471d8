"""`setup` on real packages, with no GPU. It needs uv, micromamba and an index."""

import shutil
import subprocess

import pytest
from test_python_real import CACHE, DRIVER, TENSORFLOW_LIBRARIES, real  # noqa: F401

from support import archives

pytestmark = [pytest.mark.real, pytest.mark.linux("real Linux packages")]
installers = pytest.mark.parametrize("installer", ["uv", "pip"])


@pytest.fixture
def set_up(real, installer):  # noqa: F811
    """Sets a project up with no Python but the system's, and gives a way to run code in it."""
    programs, folder = real.root / "programs", real.root / "project"
    programs.mkdir()
    for name in ("uv", "micromamba"):
        (programs / name).symlink_to(shutil.which(name))
    real.env |= {
        "PATH": f"{programs}:/usr/bin:/bin",
        "HOME": CACHE / "user",
        "PYENV_ROOT": None,
        "CUDAENV_MIRROR": real.root / "empty mirror",
        "UV_PYTHON_DOWNLOADS": "never",
    }

    def run(code, **variables):
        command = [folder / ".venv/bin/python", "-c", code]
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    def set_up(requirements):
        archives.write_tree(folder, {"requirements.txt": requirements})
        command = ("setup", folder, "--yes", "--installer", installer, "--name", "setup")
        done = real.json(*command, timeout=3600)
        assert real.json(*command)["steps"] == []
        return done, run

    return set_up


@installers
def test_tensorflow_2_4(set_up, root):
    done, run = set_up("tensorflow==2.4.1\n")
    assert (done["python"], done["toolkit"][:4]) == ("3.8", "11.0")
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", root / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER.encode(), check=True)
    code = "import tensorflow as tf; print(tf.config.list_physical_devices('GPU'))"
    said = run(code, LD_LIBRARY_PATH=root)
    assert "device_type='GPU'" in said
    assert all(f"opened dynamic library {name}" in said for name in TENSORFLOW_LIBRARIES)


@installers
def test_faster_whisper(set_up):
    done, run = set_up("faster-whisper\n")
    assert done["checks"][0] == "ctranslate2 and faster_whisper import with no activation"
    maps = run(
        "import faster_whisper, ctypes; ctypes.CDLL('libcublas.so.12');"
        "print(open('/proc/self/maps').read())"
    )
    libraries = [line for line in maps.splitlines() if "libcublas.so.12" in line]
    assert libraries and all(str(CACHE / "home") in line for line in libraries)
