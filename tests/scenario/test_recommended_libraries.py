"""JAX and TensorFlow get an NCCL when one can be had. test_python_real.py loads a real one."""

import pytest

from support.catalog import artifact
from support.pythons import Layout

JAX = ("--for", "jax[cuda12-local]==0.10.2")
JAX_13 = ("--for", "jax[cuda13-local]==0.10.2")
CONDA = ("--source", "conda")


def planner(cudaenv):
    def plan(*args, **machine):
        cudaenv.use_machine(**{"platform": "linux-x86_64", **machine})
        found = cudaenv.json("install", *args, "--dry-run", env={"CUDAENV_MIRROR": None})
        return found["libraries"].get("nccl"), " ".join(found["warnings"])

    return plan


def test_who_gets_one(cudaenv):
    plan = planner(cudaenv)
    for args in (JAX, JAX_13, ("--for", "tensorflow==2.15.0")):
        version, warnings = plan(*args)
        assert version >= "2.32" and "NCCL" not in warnings
    for target in ("tensorflow==2.14.0", "jax==0.4.17", "jax[cuda12]==0.10.2"):
        assert plan("--for", target)[0] is None
    assert plan(*JAX, "--without", "nccl") == (None, "")
    version, warnings = plan(*JAX, "--with", "nccl=2.16")
    assert version.startswith("2.16.") and "asks for NCCL 2.18.1 or later" in warnings


def test_a_build_that_needs_a_new_libstdcxx_is_avoided(cudaenv):
    plan = planner(cudaenv)
    assert plan(*JAX, *CONDA, glibc="2.39") == ("2.32.3", "")
    assert plan(*JAX, *CONDA, glibc="2.36") == plan(*JAX, *CONDA) == ("2.26.5", "")
    version, warnings = plan(*JAX_13, *CONDA, glibc="2.36")
    assert version is None and "NCCL is left out" in warnings and "GCC 14" in warnings
    version, warnings = plan(*JAX_13, *CONDA, "--with", "nccl", glibc="2.36")
    assert version == "2.29.3" and "GCC 14" in warnings


@pytest.mark.linux("NCCL is for Linux")
def test_one_that_cannot_be_downloaded_is_left_out(cudaenv, catalog):
    venv = Layout(cudaenv.root / "venv").add("jax-cuda12-plugin", "0.10.2")
    args = ("--for", venv.root, *CONDA)
    package = catalog.file(artifact(catalog.stock(*args), "nccl"))
    aside = package.rename(cudaenv.root / "aside")
    assert cudaenv.error("install", *args, "--with", "nccl", status=1)["code"] == "unreachable"
    first = cudaenv.json("install", *args)
    assert "nccl" not in first["libraries"] and "nccl:lib" not in first["parts"]
    assert "cudaenv add nccl --name jax-0.10" in first["warnings"][-1]
    assert not cudaenv.json("install", *args, "--offline")["changed"]
    assert "cudaenv add nccl" in cudaenv("link", "jax-0.10", "--python", venv.root).err

    aside.rename(package)
    cudaenv("add", "nccl", "--name", "jax-0.10")
    assert (cudaenv.prefix("jax-0.10") / "lib64/libnccl.so.2").exists()
    assert "nccl" not in cudaenv("link", "jax-0.10", "--python", venv.root).err
    table = (venv.site / "_cudaenv_link/libraries").read_text().splitlines()
    assert "nccl" in next(row for row in table if "\tjax\t" in row).split()
    cudaenv("drop", "nccl", "--name", "jax-0.10")
    assert not cudaenv.json("install", *args)["changed"]
