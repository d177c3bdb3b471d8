"""XLA_FLAGS may name a file of flags, which a flag put in front of the name would hide."""

import os
import subprocess

import pytest

from support.environments import write_environment
from support.pythons import Venv
from support.shells import find_program

pytestmark = pytest.mark.linux("needs a Python and the module tools")


@pytest.mark.parametrize("tool", ["lmod", "environment-modules"])
def test_a_module_leaves_the_name_alone(cudaenv, tool):
    write_environment(cudaenv, "11.0", "11.0.3", folders=["nvvm/libdevice"])
    cudaenv("modulefiles", cudaenv.root / "modules")
    lmod = os.environ.get("LMOD_CMD", "/usr/share/lmod/lmod/libexec/lmod")
    program = lmod if tool == "lmod" else find_program("modulecmd")
    script = 'eval "$("$0" bash load cuda/11.0)"; echo "$CUDAENV_ACTIVE $XLA_FLAGS"'
    variables = cudaenv.variables({"MODULEPATH": cudaenv.root / "modules", "XLA_FLAGS": "my.txt"})
    said = subprocess.check_output(["bash", "-c", script, program], env=variables, text=True)
    assert said == "11.0 my.txt\n"


def test_a_linked_python_leaves_the_name_alone(cudaenv, catalog):
    catalog.install("12.6", "--profile", "minimal", "--without", "gcc")
    venv = Venv(cudaenv.root / "venv", pip=False)
    cudaenv("link", "--python", venv.root)
    code = "import os; print(os.environ['XLA_FLAGS'])"
    assert venv.run("-c", code, env={"XLA_FLAGS": "my.txt"}) == "my.txt"
    assert "--xla_gpu_cuda_data_dir=" in venv.run("-c", code, env={"XLA_FLAGS": "--a"})
