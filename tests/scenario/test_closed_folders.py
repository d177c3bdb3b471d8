"""What lies in a folder that the user may not enter is not called missing."""

import pytest

from support.environments import write_environment
from support.server import refusing_url

pytestmark = pytest.mark.linux("Wine ignores a folder's permissions")
SMALL = ("12.6", "--source", "nvidia", "--profile", "minimal", "--without", "gcc")


@pytest.fixture
def closed(cudaenv, catalog):
    folder = cudaenv.root / "closed"
    (folder / "inside").mkdir(parents=True)
    write_environment(cudaenv, "theirs", "10.1.243", adopted=str(folder / "inside"))
    cudaenv.drop_root()
    folder.chmod(0)
    yield folder / "inside"
    folder.chmod(0o755)


def is_explained(error):
    return "Permission denied" in error["message"] and "every folder" in error["hint"]


def test_a_mirror(cudaenv, closed):
    error = cudaenv.error("install", *SMALL, env={"CUDAENV_MIRROR": closed}, status=1)
    assert error["code"] == "unreachable" and is_explained(error)
    absent = {"CUDAENV_MIRROR": cudaenv.root / "absent"}
    assert "there is no file" in cudaenv.error("install", *SMALL, env=absent, status=1)["message"]


def test_certificates(cudaenv, closed):
    with refusing_url() as url:
        env = {"CUDAENV_MIRROR": url, "CUDAENV_CA_FILE": closed}
        assert is_explained(cudaenv.error("install", *SMALL, env=env, status=1))


def test_a_python(cudaenv, closed):
    options = ("--with", "cupy", "--python", closed, "--dry-run")
    assert is_explained(cudaenv.error("install", *SMALL, *options, status=1))


def test_an_adopted_toolkit(cudaenv, closed):
    assert is_explained(cudaenv.error("activate", "theirs", status=1))


def test_cuda_home(cudaenv, closed):
    said = cudaenv("doctor", env={"CUDA_HOME": closed}, status=None).text
    assert "CUDA_HOME names a folder that you may not enter" in said


@pytest.mark.parametrize("inner", ["", "12.6/.cudaenv"])
def test_environments_out_of_sight_are_neither_collected_nor_replaced(cudaenv, catalog, inner):
    cudaenv.drop_root()
    catalog.install(*SMALL)
    folder = cudaenv.prefix("12.6").parent / inner
    folder.chmod(0)
    errors = [cudaenv.error("gc", status=1), cudaenv.error("install", *SMALL, status=1)]
    folder.chmod(0o755)
    assert [error["code"] for error in errors] == ["permission-denied"] * 2
    assert "which store entries are in use" in errors[0]["message"]
    assert "receipt.json" in errors[1]["message"] or not inner
    assert cudaenv.json("install", *SMALL, "--name", "twin")["download_bytes"] == 0
