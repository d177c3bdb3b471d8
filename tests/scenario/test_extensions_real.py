"""A real extension against a real PyTorch, with no GPU. It needs uv, micromamba and an index."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from test_python_real import real, venv  # noqa: F401

from support import archives
from support.server import Server

pytestmark = [pytest.mark.real, pytest.mark.linux("real Linux packages")]

PACKAGE = "torch-spline-conv"
PAGE = "hosts/data.pyg.org/whl/torch-2.7.0+cu126.html"
COMPUTE = """
import torch, torch_spline_conv as conv
sizes, is_open = torch.tensor([5]), torch.tensor([1], dtype=torch.uint8)
print(conv.spline_basis(torch.tensor([[0.0625]]), sizes, is_open, 1)[0].tolist())
print(torch.ops.torch_spline_conv.cuda_version())"""


@pytest.fixture
def clone(root):
    """Virtual environments that share PyTorch's files by hard links."""
    original = venv("torch27", "3.11", "torch==2.7.1", "numpy", "ninja", "setuptools")
    folder = original.with_name("torch27-clones")
    shutil.rmtree(folder, ignore_errors=True)
    yield lambda name: shutil.copytree(original, folder / name, True, copy_function=os.link)
    shutil.rmtree(folder, ignore_errors=True)


def computes(root):
    done = subprocess.run([root / "bin/python", "-c", COMPUTE], capture_output=True, env={})
    return done.stdout.split(b"\n")[:2] == [b"[[0.75, 0.25]]", b"12060"]


def test_a_real_extension_is_built_reused_and_served_as_prebuilt(real, clone):  # noqa: F811
    def add(root, installer, *more, **env):
        command = ("add", PACKAGE, "--python", root, "--installer", installer, *more)
        return real.json(*command, env=env, timeout=3600)

    mirror = real.root / "empty mirror"
    real.env |= {"CUDAENV_HOME": real.root / "home", "CUDAENV_MIRROR": mirror}
    first, second, third = clone("first"), clone("second"), clone("third")
    (built,) = add(first, "uv")["packages"]
    assert built["origin"] == "source" and computes(first)
    assert "SASS: sm_80 " in real("why", built["wheel"], status=None).text

    real("remove", "--all", "--yes")
    reused = add(second, "pip", "--offline")
    assert (reused["packages"][0]["origin"], reused["toolkit"]) == ("kept", None)
    assert computes(second)

    wheel = Path(built["wheel"])
    link = f'<a href="torch-2.7.0%2Bcu126/{wheel.name}">it</a>'
    files = {PAGE: link, f"{PAGE.removesuffix('.html')}/{wheel.name}": wheel.read_bytes()}
    archives.write_tree(mirror, files)
    home = {"CUDAENV_HOME": real.root / "other home"}
    turing = real.machine(gpus=["7.5"], file="turing.json")
    unfit = add(third, "uv", "--dry-run", "--machine", turing, **home)
    assert unfit["packages"][0]["origin"] == "source"
    assert "is older than every target" in " ".join(unfit["reasons"])
    with Server(mirror) as server:
        fetched = add(third, "uv", CUDAENV_MIRROR=server.url, **home)
    assert fetched["packages"][0]["origin"] == "prebuilt" and computes(third)
