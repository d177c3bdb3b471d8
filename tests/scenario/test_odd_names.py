"""Names of homes and environments that other tools read in their own way."""

import shlex
from pathlib import Path

import pytest

from support.environments import write_environment

pytestmark = pytest.mark.linux("pkg-config and modules")


@pytest.mark.parametrize("name", ["a b", "it's", 'a"b', "a\\b", "a\tb", "it's #1"])
def test_pkg_config_names_the_real_folders(cudaenv, catalog, name):
    cudaenv.env["CUDAENV_HOME"] = cudaenv.root / name
    catalog.install("12.6", "--profile", "minimal", "--without", "gcc")
    flags = shlex.split(cudaenv("run", "--", "pkg-config", "--cflags", "--libs", "cudart").out)
    folders = {flag[:2]: Path(flag[2:]) for flag in flags}
    assert list(folders) == ["-I", "-L", "-l"]
    assert (folders["-I"] / "cuda_runtime.h").is_file()
    assert (folders["-L"] / "libcudart.so").is_file()


def test_names_that_module_systems_keep_get_no_module(cudaenv):
    for name in ("x", "x.lua", "default"):
        write_environment(cudaenv, name, "12.6.3")
    cudaenv("default", "x")
    folder = cudaenv.root / "modules"
    result = cudaenv("--json", "modulefiles", folder)
    assert result.json["modules"] == ["cuda/x"]
    assert "default gets no module" in result.err and "x.lua gets no module" in result.err
    assert sorted(path.name for path in folder.glob("cuda/*")) == [".modulerc", "x", "x.lua"]
    assert (folder / "cuda/x.lua").read_text().startswith("--")
    assert cudaenv.json("modulefiles", folder)["changed"] is False
    for name in ("default", "x.lua"):
        assert cudaenv("run", name, "--", "printenv", "CUDA_HOME").out.endswith(f"/{name}\n")
