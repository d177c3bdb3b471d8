"""What `install` says about installed environments and the active Python, before it plans."""

import pytest

from support.pythons import Layout


@pytest.mark.linux("installs a Linux toolkit")
def test_an_environment_that_already_serves_is_named(cudaenv, catalog):
    venv = Layout(cudaenv.root / "a venv").add("ctranslate2", "4.4.0")
    args = ("install", "--for", venv.root, "--dry-run")
    catalog.install("12.9", "--profile", "runtime", "--without", "gcc")
    assert "already serves" not in cudaenv(*args).text, "it has cuDNN 9, and this needs 8"

    catalog.install("12.9", "--with", "cudnn=8")
    result = cudaenv(*args, "--json")
    assert f"`cudaenv link 12.9 --python '{venv.root}'`" in result.err
    assert (result.json["name"], result.json["toolkit"][:4]) == ("ctranslate2-4.4", "12.2")
    named = cudaenv("install", "--for", "ctranslate2==4.4.0", "--dry-run")
    assert "`cudaenv activate 12.9`" in named.err

    catalog.install("--for", venv.root)
    assert "already serves" not in cudaenv(*args).text


def test_the_automatic_choice_is_checked_against_the_active_python(cudaenv):
    cudaenv.use_machine()
    venv = Layout(cudaenv.root / "venv", windows=cudaenv.target.platform.startswith("windows"))
    venv.add("torch", "2.7.1", {"torch/version.py": "cuda = '12.6'\n"})
    cudaenv.env["VIRTUAL_ENV"] = venv.root
    result = cudaenv("install", "--dry-run", "--json")
    assert result.json["name"] == "13.0"
    assert "cannot build extensions with CUDA 13.0; `cudaenv install --for " in result.err
    assert "--for" not in cudaenv("install", "13.0", "--dry-run").err
    cudaenv.use_machine("560.35.03")
    assert "--for" not in cudaenv("install", "--dry-run").err
